#include "kernels/cpu/dense/conv.h"

#include <deque>

#include "tests/kernels/dense_fixture.h"

namespace pirlift::cpu {
namespace {

// Dense pixels, channels last.
struct Picture {
  int64_t batch;
  int64_t height;
  int64_t width;
  std::vector<double> values;
};

// The input position that tap `k` brings to output `out`, or -1.
int64_t Source(const Window& window, bool transposed, int64_t pad, int64_t out, int64_t k, int64_t size) {
  const int64_t spread = out + pad - k * window.dilation;
  if (transposed && spread % window.stride != 0) return -1;
  const int64_t at = transposed ? spread / window.stride : out * window.stride + k * window.dilation - pad;
  return at >= 0 && at < size ? at : -1;
}

void AddTap(const ConvSpec& spec, const float* tap, const double* pixel, double* sums) {
  const int64_t inputs = spec.group_inputs();
  const int64_t outputs = spec.group_outputs();
  const int64_t step = spec.taps() * (spec.transposed ? outputs : 1);
  for (int64_t out = 0; out < spec.out_channels; ++out) {
    const int64_t first = out / outputs * inputs;
    const float* weights = tap + (spec.transposed ? first * outputs + out % outputs : out * inputs) * spec.taps();
    for (int64_t in = 0; in < inputs; ++in) sums[out] += pixel[first + in] * weights[in * step];
  }
}

Picture Convolve(const ConvSpec& spec, const float* weights, const float* scale, const Picture& in,
                 const Placement& at) {
  const int64_t pixels = in.batch * at.out_height * at.out_width;
  Picture out = {in.batch, at.out_height, at.out_width, std::vector<double>(pixels * spec.out_channels)};
  for (int64_t pixel = 0; pixel < pixels; ++pixel) {
    const int64_t row = pixel / out.width;
    double* sums = &out.values[pixel * spec.out_channels];
    for (int64_t tap = 0; tap < spec.taps(); ++tap) {
      const int64_t y = Source(spec.y, spec.transposed, at.pad_top, row % out.height, tap / spec.x.size, in.height);
      const int64_t x = Source(spec.x, spec.transposed, at.pad_left, pixel % out.width, tap % spec.x.size, in.width);
      if (y < 0 || x < 0) continue;
      AddTap(spec, weights + tap, &in.values[((row / out.height * in.height + y) * in.width + x) * spec.in_channels],
             sums);
    }
    for (int64_t c = 0; scale && c < spec.out_channels; ++c) sums[c] *= scale[c];
  }
  return out;
}

class ConvTest : public DenseTest {
 protected:
  Window AnyWindow() { return {Between(1, 5), OneOf({1, 1, 2, 3}), OneOf({1, 1, 2, 3})}; }

  ConvSpec AnySpec(bool transposed) {
    const int64_t groups = OneOf({1, 1, 1, 2, 5});
    return {groups * Between(1, 40 / groups),
            groups * Between(1, OneOf({2, 40 / groups})),
            groups,
            AnyWindow(),
            AnyWindow(),
            transposed};
  }

  ConvSpec DepthwiseSpec(int64_t channels) {
    const Window usual = {OneOf({3, 5}), Between(1, 2)};
    return {channels, channels * OneOf({1, 1, 1, 2, 6}), channels, Sometimes() ? AnyWindow() : usual,
            Sometimes() ? AnyWindow() : usual};
  }

  // Runs the convolutions as one chain on a random input, and compares the result with the definition.
  testing::AssertionResult Agrees(const std::vector<ConvSpec>& specs, int64_t batch, int64_t height, int64_t width) {
    Picture picture = {batch, height, width};
    const Images input = RandomInput(specs.front().in_channels, picture);
    std::deque<Conv> convs;
    std::vector<ConvStage> stages;
    Output output;
    for (const ConvSpec& spec : specs) {
      const int64_t depth = spec.group_inputs() * spec.taps();
      const float* weights = Random(depth * spec.out_channels, 1 / std::sqrt(static_cast<float>(depth)));
      const float* scale = Sometimes() ? Random(spec.out_channels) : nullptr;
      convs.emplace_back(spec, Misaligned(weights, depth * spec.out_channels), scale, AnyPool());
      Placement placement;
      PlaceAxis(spec.y, spec.transposed, picture.height, placement.pad_top, placement.out_height);
      PlaceAxis(spec.x, spec.transposed, picture.width, placement.pad_left, placement.out_width);
      picture = Convolve(spec, weights, scale, picture, placement);
      output = RandomOutput(batch * picture.height * picture.width, spec.out_channels);
      ApplyEpilogue(output.epilogue, spec.out_channels, picture.values);
      stages.push_back({&convs.back(), placement, output.epilogue});
    }
    RunConvChain(input, stages, output.data, output.stride, AnyPool());
    return Holds(output, specs.back().out_channels, picture.values);
  }

 private:
  Images RandomInput(int64_t channels, Picture& picture) {
    const int64_t plane = picture.height * picture.width;
    Images input = {nullptr, picture.batch, picture.height, picture.width, RandomStride(channels), Sometimes()};
    input.data = Random(Span(input.batch * plane, input.planar ? channels : input.stride, channels));
    if (Sometimes()) input.scale = Random(input.batch * channels);
    for (int64_t pixel = 0; pixel < input.batch * plane; ++pixel) {
      for (int64_t c = 0; c < channels; ++c) {
        const int64_t map = pixel / plane * channels + c;
        const double value = input.data[input.planar ? map * plane + pixel % plane : pixel * input.stride + c];
        picture.values.push_back(input.scale ? value * input.scale[map] : value);
      }
    }
    return input;
  }

  void PlaceAxis(const Window& window, bool transposed, int64_t size, int64_t& pad, int64_t& out_size) {
    const auto any_pad = [&] { return Sometimes() ? Between(0, window.extent()) : window.extent() / 2; };
    pad = any_pad();
    out_size = transposed
                   ? (size - 1) * window.stride + window.extent() - pad - any_pad() + Between(0, window.stride - 1)
                   : (size + pad + any_pad() - window.extent()) / window.stride + 1;
    out_size = std::max<int64_t>(out_size, 1);
  }
};

TEST_F(ConvTest, AnyKernelStrideDilationAndGroups) {
  for (int trial = 0; trial < 200; ++trial) {
    StartTrial(trial);
    ASSERT_TRUE(Agrees({AnySpec(false)}, Between(0, 3), Between(1, 12), Between(1, 16))) << trial;
  }
}

TEST_F(ConvTest, Transposed) {
  for (int trial = 0; trial < 120; ++trial) {
    StartTrial(trial);
    ConvSpec spec = Sometimes() ? DepthwiseSpec(Between(2, 20)) : AnySpec(true);
    spec.transposed = true;
    ASSERT_TRUE(Agrees({spec}, Between(1, 2), Between(1, 9), Between(1, 9))) << trial;
  }
}

TEST_F(ConvTest, Depthwise) {
  for (int trial = 0; trial < 200; ++trial) {
    StartTrial(trial);
    ASSERT_TRUE(Agrees({DepthwiseSpec(Between(2, 40))}, Between(1, 2), Between(1, 9), Between(1, 26))) << trial;
  }
}

TEST_F(ConvTest, ThreeByThree) {
  for (int trial = 0; trial < 60; ++trial) {
    StartTrial(trial);
    const Window window = {3, OneOf({1, 1, 2})};
    const int64_t least = window.stride == 1 ? 1 : 32;
    const ConvSpec spec = {least + Between(2, 40), least + Between(0, 40), 1, window, window};
    ASSERT_TRUE(Agrees({spec}, Between(1, 2), Between(1, 26), Between(1, 26))) << trial;
  }
}

// Large filters choose a tile, or none, by the size of the image.
TEST_F(ConvTest, ThreeByThreeWithManyChannels) {
  for (const auto& [stride, side] : {std::pair{1, 2}, {1, 7}, {1, 18}, {2, 3}, {2, 19}}) {
    StartTrial(side);
    const ConvSpec spec = {Between(130, 160), Between(130, 160), 1, {3, stride}, {3, stride}};
    ASSERT_TRUE(Agrees({spec}, 1, side, side)) << side;
  }
}

TEST_F(ConvTest, LargeAndDilatedKernelsOfUnitStride) {
  for (int trial = 0; trial < 24; ++trial) {
    StartTrial(trial);
    const auto window = [&] { return Window{OneOf({3, 3, 5, 6, 9}), 1, OneOf({1, 1, 2, 5})}; };
    const ConvSpec spec = {Between(16, 20), Between(8, 20), 1, window(), window()};
    ASSERT_TRUE(Agrees({spec}, 1, Between(12, 30), Between(12, 30))) << trial;
  }
}

// Deep enough to be summed in stages, and to skip the taps that meet only padding.
TEST_F(ConvTest, VeryDeepKernels) {
  for (const int64_t dilation : {1, 40}) {
    StartTrial(1);
    const Window window = {3, 1, dilation};
    ASSERT_TRUE(Agrees({{1100, 12, 1, window, window}}, 1, 24, 24)) << dilation;
  }
}

TEST_F(ConvTest, ChainsOverTallImages) {
  for (int trial = 0; trial < 30; ++trial) {
    StartTrial(trial);
    std::vector<ConvSpec> specs;
    int64_t channels = OneOf({3, 16, 20});
    for (int64_t stages = Between(2, 4); stages > 0; --stages) {
      const int64_t outputs = OneOf({8, 11, 16, 20, channels < 12 ? 128 : 8});
      const ConvSpec choices[] = {DepthwiseSpec(channels),
                                  {channels, outputs},
                                  {channels, outputs, 1, {3}, {3}},
                                  {channels, 4, 1, {Between(2, 3), 2}, {}, true}};
      specs.push_back(choices[Between(0, 3)]);
      channels = specs.back().out_channels;
    }
    ASSERT_TRUE(Agrees(specs, Between(1, 2), Between(20, 150), Between(8, 24))) << trial;
  }
}

}  // namespace
}  // namespace pirlift::cpu
