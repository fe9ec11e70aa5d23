#include "tests/kernels/random_graph.h"

#include <random>

#include "ir/ops/terms.h"
#include "ir/shape/inference.h"
#include "ir/shape/input_symbols.h"
#include "tools/testing/tensors.h"

namespace pirlift::testing {
namespace {

class Generator {
 public:
  Generator(Program& program, uint64_t seed) : builder_(program), random_(seed) {}

  void Generate() {
    Term x = builder_.Input("x", SymbolicInput(DType::kF32, {-1, Pick(3, 20), -1, -1}, 0, 0));
    const List<Term (Generator::*)(Term)> layers = {
        &Generator::Conv,   &Generator::Conv,     &Generator::Depthwise, &Generator::Activation, &Generator::Activation,
        &Generator::Affine, &Generator::Affine,   &Generator::Residual,  &Generator::Gate,       &Generator::Branches,
        &Generator::Pool,   &Generator::Upsample, &Generator::Deconv,    &Generator::Shuffle,    &Generator::Normalize,
        &Generator::Attend, &Generator::Merge,    &Generator::Pyramid,   &Generator::Project};
    for (int64_t i = Pick(2, 9); i > 0; --i) {
      x = (this->*OneOf(layers))(x);
      if (Pick(0, 7) == 0) builder_.Output(Text("tap", i), x);
    }
    builder_.Output("y", x);
  }

 private:
  int64_t Pick(int64_t low, int64_t high) { return std::uniform_int_distribution<int64_t>(low, high)(random_); }
  template <class T>
  T OneOf(const List<T>& items) {
    return items[Pick(0, items.count() - 1)];
  }
  static int64_t Channels(Term x) { return x.dim(1).value(); }

  Term Weight(const Ints& shape, double scale = 1, double shift = 0) {
    Reals values = RandomTensor(shape, random_()).ToReals();
    for (double& value : values) value = value * scale + shift;
    return builder_.Constant(Tensor::FromReals(DType::kF32, shape, values));
  }

  Term Convolve(Term x, int64_t channels, int64_t size, int64_t groups = 1, int64_t stride = 1, int64_t dilation = 1) {
    const int64_t inputs = Channels(x) / groups;
    const Term filter = Weight({channels, inputs, size, size}, 1.5 / std::sqrt(inputs * size * size));
    return x.Op("conv2d", {filter},
                {{"strides", Ints(2, stride)},
                 {"paddings", Ints(2, size / 2 * dilation)},
                 {"dilations", Ints(2, dilation)},
                 {"groups", groups}});
  }

  Term Conv(Term x) {
    return Convolve(x, Pick(1, 40), OneOf<int64_t>({1, 1, 3, 3, 5}), 1, OneOf<int64_t>({1, 1, 2}),
                    OneOf<int64_t>({1, 1, 1, 2}));
  }
  Term Depthwise(Term x) {
    return Convolve(x, Channels(x) * OneOf<int64_t>({1, 1, 2}), OneOf<int64_t>({3, 5}), Channels(x), Pick(1, 2));
  }

  Term Deconv(Term x) {
    const int64_t size = Pick(2, 4);
    return x.Op("conv2d_transpose", {Weight({Channels(x), Pick(1, 12), size, size}, 0.3)},
                {{"strides", Ints(2, Grow() ? 2 : 1)}, {"paddings", Ints(2, size / 2 - 1)}});
  }

  Term Activation(Term x) {
    const std::string name =
        OneOf<std::string>({"relu", "relu6", "hardswish", "hardsigmoid", "sigmoid", "swish", "tanh", "gelu",
                            "leaky_relu", "abs", "prelu", "x*sigmoid", "clip", "masks"});
    if (name == "prelu") return x.Op(name, {Weight({Channels(x)})}, {{"mode", "channel"}});
    if (name == "masks") {
      const Term kept = (x > 0).Op("logical_and", {Weight({Channels(x), 1, 1}) < 0.5});
      return Where(kept.Op("logical_not"), x * 0.25, x.Op("sin")) + Cast(x >= 1, DType::kF32) * (x - 1);
    }
    if (name == "clip") return x * (x + 3).Op(name, {0, 6}) / 6;
    return name == "x*sigmoid" ? x * x.Op("sigmoid") : x.Op(name);
  }

  Term Affine(Term x) {
    const Ints channels = {Channels(x)};
    if (Pick(0, 2) == 0) {
      return x.Op("batch_norm", {Weight(channels), Weight(channels, 0.4, 1), Weight(channels), Weight(channels), true,
                                 0.9, 1e-5, "NCHW", true, false});
    }
    const Term factor = Weight(OneOf<Ints>({{}, {1}, {Channels(x), 1, 1}, {1, Channels(x), 1, 1}}), 0.4, 1);
    const std::string op = OneOf<std::string>({"add", "subtract", "multiply", "divide", "maximum"});
    return op != "divide" && Pick(0, 1) == 0 ? Binary(op, factor, x) : Binary(op, x, factor);
  }

  Term Residual(Term x) {
    const Term branch = Convolve(Activation(Convolve(x, Pick(4, 24), 1)), Channels(x), 3);
    return Pick(0, 1) == 0 ? x + Activation(branch) : Activation(branch + x);
  }

  Term Gate(Term x) {
    const Term pooled = Pick(0, 1) == 0 ? Mean(x, {2, 3}, true) : PoolOf(x, 1, 1, "avg", true);
    const Term gated = x * Convolve(Convolve(pooled, 4, 1).Op("relu"), Channels(x), 1).Op("hardsigmoid");
    return Pick(0, 1) == 0 ? gated : x + gated;
  }

  Term Branches(Term x) {
    Terms parts;
    for (int64_t i = Pick(2, 3); i > 0; --i)
      parts.push_back(OneOf<Term>({x, Activation(x), Convolve(x, Pick(1, 12), 3)}));
    const Term joined = Concat(parts, 1);
    return Pick(0, 2) == 0 ? Slice(joined, 1, 1, 30) : joined;
  }

  // As in a feature pyramid: a widened and gated map, plus one that is enlarged or broadcast, under a convolution.
  Term Merge(Term x) {
    const Term coarse = Pick(0, 1) == 0 ? x : Mean(x, {Pick(2, 3)}, true);
    const Term wide = Convolve(coarse, OneOf<int64_t>({Channels(x) + 3, 32, 128}), 1);
    const Term gated = wide + wide * PoolOf(wide, 1, 1, "avg", true).Op("hardsigmoid");
    const Term merged = gated + Convolve(x, Channels(wide), 1).Op("tanh") * 0.5;
    return Convolve(Pick(0, 1) == 0 ? merged : Concat({merged, Activation(x)}, 1), Pick(1, 24), 3);
  }

  // A coarse map, enlarged to the size of the fine one and joined to it, under one or two 1x1 convolutions.
  Term Pyramid(Term x) {
    const std::string method = Pick(0, 1) == 0 ? "nearest" : "bilinear";
    const Terms sizes = {Cast(SizeOf(x, 2), DType::kI32), Cast(SizeOf(x, 3), DType::kI32)};
    const Term enlarged = Convolve(x, Pick(30, 40), 3, 1, 2)
                              .Op(method + "_interp", {}, {{"size_tensor", sizes}, {"interp_method", method}});
    const Term joined = Pick(0, 1) == 0 ? Concat({enlarged, x}, 1) : Concat({x, enlarged}, 1);
    const Term first = Activation(Affine(Convolve(joined, Pick(1, 24), 1)));
    return Pick(0, 1) == 0 ? first : Concat({first, Convolve(joined, Pick(1, 24), 1)}, 1);
  }

  // Through many channels, with or without the zeros of a ReLU.
  Term Project(Term x) {
    const Term wide = Affine(Convolve(x, Pick(32, 48), 1));
    return Convolve(Pick(0, 1) == 0 ? wide : (wide - 1).Op("relu"), OneOf<int64_t>({5, 64, 72}), 1);
  }

  Term PoolOf(Term x, int64_t size, int64_t stride, const char* kind, bool adaptive) {
    return x.Op("pool2d", {Ints(2, size), Ints(2, stride), Ints(2, adaptive ? 0 : size / 2), false, Pick(0, 1) == 0,
                           "NCHW", kind, false, adaptive, "EXPLICIT"});
  }
  Term Pool(Term x) { return PoolOf(x, Pick(2, 3), Pick(1, 2), Pick(0, 1) == 0 ? "max" : "avg", Pick(0, 3) == 0); }

  Term Upsample(Term x) {
    const std::string method = Pick(0, 1) == 0 ? "nearest" : "bilinear";
    const double scale = Grow() ? OneOf<double>({2, 2, 1.5}) : 1;
    return x.Op(method + "_interp", {},
                {{"scale", Reals(2, scale)},
                 {"interp_method", method},
                 {"align_corners", Pick(0, 3) == 0},
                 {"align_mode", Pick(0, 1)}});
  }

  Term Shuffle(Term x) {
    const Term even = Concat({x, Activation(x)}, 1);
    const Term height = SizeOf(x, 2);
    const Term width = SizeOf(x, 3);
    const auto size = [&](int64_t value) { return Scalar(builder_, value, DType::kI64); };
    const Term groups = Reshape(even, Terms{size(0), size(2), size(Channels(x)), height, width});
    return Reshape(Transpose(groups, {0, 2, 1, 3, 4}), Terms{size(0), size(2 * Channels(x)), height, width});
  }

  Term Normalize(Term x) {
    if (Pick(0, 1) == 0) return x.Op("softmax", {Pick(1, 3)});
    const Term rows =
        Transpose(x, {0, 2, 3, 1}).Op("layer_norm", {Weight({Channels(x)}), Weight({Channels(x)}), 1e-2, 3});
    return Transpose(MatMul(rows, Weight({Channels(x), Pick(1, 20)}, 0.3)).Op("gelu"), {0, 3, 1, 2});
  }

  // Along each row of the image, with the rows as heads.
  Term Attend(Term x) {
    const int64_t depth = Pick(1, 9);
    const Term packed = MatMul(Transpose(x, {0, 3, 2, 1}), Weight({3 * depth, Channels(x)}, 0.3), false, true);
    const Term heads = Transpose(Reshape(packed, Ints{0, 0, 0, 3, depth}), {3, 0, 2, 1, 4});
    const auto part = [&](int64_t index) {
      return heads.Op("slice", {Ints{0}, Ints{index}, Ints{index + 1}, Ints{1}, Ints{0}});
    };
    const Term scores = MatMul(part(0).Op("scale", {0.5}), Transpose(part(1), {0, 1, 3, 2}));
    return Transpose(MatMul(scores.Op("softmax", {-1}), part(2)), {0, 3, 1, 2});
  }

  // Images stay small, so that the test stays quick.
  bool Grow() { return growths_++ < 2; }

  Builder builder_;
  std::mt19937_64 random_;
  int growths_ = 0;
};

}  // namespace

Program RandomGraph(uint64_t seed) {
  Program program;
  Generator(program, seed).Generate();
  ResolveTypes(program);
  return program;
}

}  // namespace pirlift::testing
