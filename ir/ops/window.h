// The geometry of convolutions and pools, for any spatial rank and data format. Each function states what it requires
// of the operands, and serves every op with the same names for them, gradients included.
#pragma once

#include "ir/shape/rule.h"

namespace pirlift {

// Whether the op has a data_format and it is NHWC or the like. AnyLayout means channels first.
bool IsChannelsLast(const OpArguments& op);

// The shape of a batch of images, by role.
struct ImageShape {
  ImageShape() = default;
  ImageShape(const Shape& shape, bool channels_last);
  ImageShape With(Dim new_channels, Shape new_spatial) const;

  Shape shape() const;
  int64_t channel_axis() const { return channels_last ? spatial.count() + 1 : 1; }
  int64_t spatial_axis(int64_t index) const { return index + (channels_last ? 1 : 2); }

  Dim batch;
  Dim channels;
  Shape spatial;
  bool channels_last = false;
};

// Along spatial axis i, tap t of output position p reads input p * strides[i] + t * dilations[i] - pad_begin[i].
// In a transposed convolution input and output swap places in that formula.
struct WindowGeometry {
  int64_t rank() const { return input.spatial.count(); }
  // The convolution that a transposed one is the gradient of, and back.
  WindowGeometry Reversed() const;

  ImageShape input;
  ImageShape output;
  Shape kernel;
  Ints strides;
  Ints dilations;
  // With SAME and VALID resolved. The last window may reach past pad_end, with ceil_mode or on a very small input.
  Shape pad_begin;
  Shape pad_end;
  int64_t groups = 1;
  // The windows divide the input evenly among the outputs, and kernel, strides and paddings mean nothing.
  bool adaptive = false;
};

// Of the operand `input` (or `x`) and a filter [out channels, in channels / groups, kernel...].
WindowGeometry ConvGeometry(RuleContext& c);
// Of the operand `x` and a filter [in channels, out channels / groups, kernel...].
WindowGeometry TransposedConvGeometry(RuleContext& c);
// Of the operand `x`. Global pooling comes out as one window of the input's size.
WindowGeometry PoolGeometry(RuleContext& c);
// Of unfold and fold, whose image has the shape `image`.
WindowGeometry PatchGeometry(RuleContext& c, const Shape& image);

}  // namespace pirlift
