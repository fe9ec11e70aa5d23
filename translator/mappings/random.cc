#include "translator/legacy/legacy_op.h"

namespace pirlift {
namespace {

void ConvertDropout(LegacyOp& op) {
  OpDraft draft = op.Draft();
  if (!op.Bool("is_test")) {
    op.Emit(std::move(draft));
    return;
  }
  const Term x = op.In("X");
  const Argument& p = draft["p"];
  if (op.String("dropout_implementation") == "upscale_in_train") return op.Bind("Out", x);
  if (!p.values.empty()) return op.Bind("Out", x * (1.0 - ScalarOf(op.builder(), p, x.dtype())));
  op.Bind("Out", x.Op("scale", {static_cast<double>(1 - static_cast<float>(p.literal.AsReal()))}));
}

// Of PIR's ops only the one that takes its batch size from an operand still sets a diagonal.
void ConvertUniformRandom(LegacyOp& op) {
  op.Ignore("diag_step");
  op.Ignore("diag_val");
  if (op.Int("diag_num") <= 0) {
    op.Emit(op.Draft());
    return;
  }
  OpDraft draft = op.Draft("uniform_random_batch_size_like");
  draft["input"] = op.builder().Op("full", {op.IntList("shape").Slice(0, 1), 0});
  op.Emit(std::move(draft));
}

// Before it had bounds of its own, the op cut at two standard deviations.
void ConvertTruncatedGaussian(LegacyOp& op) {
  OpDraft draft = op.Draft();
  if (!op.HasAttr("a")) draft["a"] = op.Real("mean") - 2 * op.Real("std");
  if (!op.HasAttr("b")) draft["b"] = op.Real("mean") + 2 * op.Real("std");
  op.Emit(std::move(draft));
}

void ConvertGaussianBatchSizeLike(LegacyOp& op) {
  const Term rows = Reshape(SizeOf(op.In("Input"), op.Int("input_dim_idx")), Ints{1});
  const Ints shape = op.IntList("shape");
  Terms sizes;
  for (int64_t size : shape) sizes.push_back(IntVector(op.builder(), {size}));
  OpDraft draft = op.Draft("gaussian");
  draft["shape"] = Concat(sizes.Replaced(op.Int("output_dim_idx"), rows), 0);
  op.Bind("Out", op.builder().Create(std::move(draft))["out"]);
}

// Each row gives the first column at which its running sum passes a uniform number, or else the last.
void ConvertSamplingId(LegacyOp& op) {
  const Term x = op.In("X");
  Require(x.rank() == 2, "X must have rank 2, not ", x.rank());
  const Term draws =
      x.Op("uniform_random_batch_size_like", {Ints{1, 1}},
           {{"min", op.Real("min")}, {"max", op.Real("max")}, {"seed", op.Int("seed")}, {"dtype", x.dtype()}});
  op.Bind("Out", Sum(Slice(x, 1, 0, -1).Op("cumsum", {1}) <= draws, {1}));
}

Term SeedOf(LegacyOp& op) {
  const Term seed = op.In("Seed");
  return seed ? seed : IntVector(op.builder(), {op.Int("startup_seed")});
}

void ConvertShuffleBatch(LegacyOp& op) {
  OpDraft draft = op.Draft();
  draft["seed"] = SeedOf(op);
  op.Emit(std::move(draft));
}

void ConvertRandomCrop(LegacyOp& op) {
  op.Ignore("startup_seed");
  const Results results =
      op.builder().Create(OpDraft("legacy.random_crop", {op.In("X"), SeedOf(op), op.IntList("shape")}));
  op.Bind("Out", results["out"]);
  op.Bind("SeedOut", results["seed_out"]);
}

const ConverterTable kConverters = {
    {"dropout", ConvertDropout},
    {"uniform_random", ConvertUniformRandom},
    {"gaussian_random_batch_size_like", ConvertGaussianBatchSizeLike},
    {"truncated_gaussian_random", ConvertTruncatedGaussian},
    {"sampling_id", ConvertSamplingId},
    {"shuffle_batch", ConvertShuffleBatch},
    {"random_crop", ConvertRandomCrop},
};

}  // namespace
}  // namespace pirlift
