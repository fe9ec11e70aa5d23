#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "ir/core/census.h"
#include "ir/core/parser.h"
#include "ir/core/verifier.h"
#include "ir/passes/common_subexpressions.h"
#include "ir/passes/cut.h"
#include "ir/passes/dead_code.h"
#include "ir/passes/fold_batch_norm.h"
#include "ir/passes/hoist_invariants.h"
#include "ir/passes/input_shapes.h"
#include "ir/passes/rename.h"
#include "ir/passes/slice_early.h"
#include "ir/shape/flops.h"
#include "kernels/executor/compiled_model.h"
#include "kernels/executor/memory_plan.h"
#include "kernels/executor/retyping.h"
#include "kernels/executor/seeded_inputs.h"
#include "kernels/executor/simplify.h"
#include "tools/testing/tensors.h"

namespace pirlift::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;
using ::testing::ThrowsMessage;

// Weights are seeded, and positive so that they can be variances.
Program Parse(std::string_view ops) {
  return ParseProgram(Text("pirlift 1\n", ops), [](Program& program) {
    for (const Operation* weight : program.Find("builtin.parameter")) {
      Tensor tensor = RandomTensor(ToSizes(weight->result()->type().shape), program.weights().size());
      for (float& element : std::span(tensor.data<float>(), tensor.size())) element += 1.5F;
      program.weights()[NameOf(*weight)] = tensor;
    }
  });
}

NamedTensors RunOn(const Program& program, const NamedTensors& inputs) {
  return CompiledModel(program.Clone(), {"reference"}).Run(inputs);
}

// Returns the edited program, which must be sound and give what the original gives.
Program Edited(std::string_view ops, const std::function<void(Program&)>& edit) {
  Program program = Parse(ops);
  edit(program);
  Verify(program);
  const NamedTensors inputs = SeededInputs(program);
  const NamedTensors outputs = RunOn(program, inputs);
  for (const auto& [name, want] : RunOn(Parse(ops), inputs)) EXPECT_TRUE(Near(outputs.at(name), want, 1e-4)) << name;
  return program;
}

std::string NormalizedAfter(std::string_view op, std::string_view weight, std::string_view then = "") {
  return Text(R"(%x = data(name="x") : f32[2,4,5,4]
    %w = builtin.parameter(name="w") : f32)",
              weight, R"(
    %s = builtin.parameter(name="s") : f32[6]
    %t = builtin.parameter(name="t") : f32[6]
    %c = )",
              op, R"(
    %y = batch_norm(x=%c, mean=%s, variance=%t, scale=%t, bias=%s, is_test=true, momentum=0.9, epsilon=0.01,
                    use_global_stats=false, trainable_statistics=false, data_format=)",
              op.starts_with("matmul") ? "\"NHWC\")" : "\"NCHW\")", R"(
    %z = scale(x=%y, scale=3.0, bias=2.0, bias_after_scale=false)
    fetch(x=%z, name="z"))",
              then);
}

TEST(FoldBatchNorm, FoldsIntoEachKindOfWeight) {
  const std::pair<std::string_view, const char*> sources[] = {
      {"conv2d(input=%x, filter=%w, groups=2)", "[6,2,3,3]"},
      {"conv2d_transpose(x=%x, filter=%w, groups=2)", "[4,3,2,2]"},
      {"matmul(x=%x, y=%w)", "[4,6]"},
      {"matmul(x=%x, y=%w, transpose_y=true)", "[6,4]"},
  };
  for (const auto& [op, weight] : sources) {
    const Census census(Edited(NormalizedAfter(op, weight), FoldBatchNorm));
    EXPECT_THAT(census.ops, ElementsAre(Pair("add", 1), Pair(op.substr(0, op.find('(')), 1)));
    EXPECT_EQ(census.weights, 2);
  }
}

TEST(FoldBatchNorm, LeavesAResultThatSomethingElseReads) {
  const std::string ops = NormalizedAfter("conv2d(input=%x, filter=%w)", "[6,4,1,1]", R"(fetch(x=%c, name="c"))");
  EXPECT_EQ(Census(Edited(ops, FoldBatchNorm)).ops["batch_norm"], 1);
}

TEST(CommonSubexpressions, MergesOnlyWhatIsTheSame) {
  Census census(Edited(R"(%x = data(name="x") : f32[N]
    %a = nonzero(condition=%x)   %b = nonzero(condition=%x)   %c = concat(x=[%a, %b], axis=0)
    %d = scale(x=%x, scale=0.0)  %e = scale(x=%x, scale=-0.0)
    fetch(x=%c, name="c")  fetch(x=%d, name="d")  fetch(x=%e, name="e"))",
                       MergeCommonSubexpressions));
  EXPECT_THAT(census.ops, ElementsAre(Pair("concat", 1), Pair("nonzero", 1), Pair("scale", 2)));
}

constexpr std::string_view kReshapesByShape = R"(%x = data(name="x") : f32[1,6]
  %sizes = shape(input=%x)
  %rows = slice(input=%sizes, axes=[0], starts=[0], ends=[1], infer_flags=[1], decrease_axis=[])
  %columns = slice(input=%sizes, axes=[0], starts=[1], ends=[2], infer_flags=[1], decrease_axis=[])
  %y = reshape(x=%x, shape=[%columns, %rows])
  fetch(x=%y, name="y")  fetch(x=%rows, name="rows"))";

TEST(InputShapes, FixingThemFoldsShapeArithmetic) {
  const Program program = Edited(kReshapesByShape, [](Program& edited) {
    SetInputShapes(edited, {ShapeRequest::Parse("8,6")});
    FoldRequestedShapes(edited, {ShapeRequest::Parse("8,6")});
  });
  EXPECT_THAT(Census(program).ops, ElementsAre(Pair("assign_value", 1), Pair("reshape", 1)));
  EXPECT_EQ(program.outputs()[0]->operand("x")->type().ToString(), "f32[6,8]");
}

TEST(InputShapes, ADeclaredSizeIsNotFolded) {
  Program program = Parse(kReshapesByShape);
  FoldRequestedShapes(program, {});
  Simplify(program);
  EXPECT_EQ(program.inputs()[0]->result()->type().ToString(), "f32[1,6]");
  EXPECT_THAT(RunOn(program, {{"x", RandomTensor({3, 5}, 1)}}).at("y").shape(), ElementsAre(5, 3));
}

TEST(InputShapes, FixingThemChoosesABranch) {
  const Program program = Edited(R"(%x = data(name="x") : f32[N]
    %n = shape(input=%x)   %two = full(shape=[1], value=2, dtype=int32)   %few = less_than(x=%n, y=%two)
    [%y] = if(cond=%few) { %a = exp(x=%x) cf.yield(x=[%a]) } { %b = relu(x=%x) cf.yield(x=[%b]) }
    fetch(x=%y, name="y"))",
                                 [](Program& edited) {
                                   SetInputShapes(edited, {ShapeRequest::Parse("3")});
                                   FoldRequestedShapes(edited, {ShapeRequest::Parse("3")});
                                 });
  EXPECT_THAT(Census(program).ops, ElementsAre(Pair("relu", 1)));
}

constexpr std::string_view kTwoLayers = R"(%x = data(name="x") : f32[N,4]
  %w1 = builtin.parameter(name="w1") : f32[4,3]
  %w2 = builtin.parameter(name="w2") : f32[3,2]
  %twice = concat(x=[%x, %x], axis=0)
  %hidden = matmul(x=%twice, y=%w1)
  %logits = matmul(x=%hidden, y=%w2)
  [%loss] = builtin.opaque(x=[%logits], type="custom_loss", reason="unknown") : f32[]
  builtin.set_parameter(x=%w2, name="w2")
  fetch(x=%loss, name="loss"))";

TEST(InputShapes, SaysWhyASizeCannotBeFreed) {
  Program program = Parse(kTwoLayers);
  const std::vector<ShapeRequest> requests = {ShapeRequest::Parse("B,K")};
  SetInputShapes(program, requests);
  EXPECT_THAT([&] { RequireFreeAsRequested(program, requests); }, ThrowsMessage<Error>(HasSubstr("only if it is 4")));
}

TEST(InputShapes, ARequestThatBreaksARuleGetsTheNearestSizes) {
  const Program program = Parse(R"(%x = data(name="x") : f32[L]  [%a, %b] = split_with_num(x=%x, num=2, axis=0))");
  EXPECT_THAT([&] { CheckRequestedSizes(program, {ShapeRequest::Parse("7")}); },
              ThrowsMessage<Error>(HasSubstr("L % 2 == 0; the nearest sizes that work are 6 and 8")));
}

TEST(InputShapes, ASizeThatDecidesARankCannotBeFreed) {
  const Program declared = Parse(R"(%x = data(name="x") : f32[2,3]  %y = squeeze(x=%x, axis=[1]))");
  const Program freed = Parse(R"(%x = data(name="x") : f32[N,L]  %y = squeeze(x=%x, axis=[1]))");
  EXPECT_THAT([&] { RequireDeclaredSizesFit(freed, declared); }, ThrowsMessage<Error>(HasSubstr("left free")));
}

TEST(InputShapes, AnUpperBoundThatOnlyAssumesARankCanBePassed) {
  const std::optional<Program> larger = PastUpperBounds(Parse(R"(%x = data(name="x") : f32[L]
    %odd = strided_slice(x=%x, axes=[0], starts=[0], ends=[2147483647], strides=[2])
    %y = squeeze(x=%odd, axis=[0])  fetch(x=%y, name="y"))"));
  EXPECT_THAT(larger.value().constraints().Rules(), ElementsAre("L >= 3"));
  EXPECT_EQ(larger.value().outputs()[0]->operand("x")->type().ToString(), "f32[(L+1)//2]");
}

TEST(MemoryPlan, ReusesWhatIsDeadAndCountsNothingForAView) {
  // Weights that are not loaded keep the program as it is written.
  const MemoryPlan plan = PlanMemory(ParseProgram(R"(pirlift 1
    %x = data(name="x") : f32[256]   %w = builtin.parameter(name="w") : f32[256]
    %a = add(x=%x, y=%w)   %b = exp(x=%a)   %c = reshape(x=%b, shape=[16,16])   %d = relu(x=%c)   %e = tanh(x=%d)
    fetch(x=%e, name="e"))"));
  EXPECT_EQ(plan.weights, 1024);
  EXPECT_EQ(plan.tensors, 4 * 1024);  // the input, the output, and two at a time between them
}

TEST(Cut, KeepsOnlyWhatLiesBetween) {
  Program head = Parse(kTwoLayers);
  Program tail = Parse(kTwoLayers);
  Program whole = Parse(kTwoLayers);
  Cut(head, {}, {"hidden"});
  Cut(tail, {"hidden"}, {"logits"});
  Cut(whole, {}, {"logits"});
  Verify(tail);
  ASSERT_THAT(NamesOf(tail.inputs()), ElementsAre("hidden"));
  EXPECT_EQ(tail.inputs()[0]->result()->type().ToString(), "f32[S0,3]");
  EXPECT_THAT(tail.weights(), ElementsAre(::testing::Key("w2")));
  const NamedTensors inputs = SeededInputs(whole);
  EXPECT_TRUE(Near(RunOn(tail, RunOn(head, inputs)).at("logits"), RunOn(whole, inputs).at("logits")));
}

TEST(Cut, RefusesNamesThatMakeNoModel) {
  const auto cut = [](const Strings& inputs, const Strings& outputs) {
    return [=] {
      Program program = Parse(kTwoLayers);
      Cut(program, inputs, outputs);
    };
  };
  EXPECT_THAT(cut({}, {"hiden"}), ThrowsMessage<Error>(HasSubstr(R"(did you mean "hidden")")));
  EXPECT_THAT(cut({"logits"}, {"hidden"}), ThrowsMessage<Error>(HasSubstr(R"(no output depends on "logits")")));
}

// A residual layer, of which only the first token is read unless `also` reads more.
Shape RowsMultiplied(std::string_view also) {
  const Program program = Edited(Text(R"(
    %x = data(name="x") : f32[2,5,4]
    %w = builtin.parameter(name="w") : f32[4,4]
    %positions = builtin.parameter(name="positions") : f32[5,1]
    %sum = add(x=%x, y=%positions)
    %normal, %mean, %variance = layer_norm(x=%sum, begin_norm_axis=2)
    %product = matmul(x=%normal, y=%w)
    %tokens = add(x=%product, y=%sum)
    %first = slice(input=%tokens, axes=[1], starts=[0], ends=[1], infer_flags=[1], decrease_axis=[1])
    fetch(x=%first, name="first"))",
                                      also),
                                 [](Program& edited) {
                                   SliceEarly(edited);
                                   RemoveDeadCode(edited);
                                 });
  return program.Find("matmul").at(0)->result()->type().shape.Slice(0, 2);
}

TEST(SliceEarly, ComputesOnlyThePositionThatIsRead) {
  EXPECT_THAT(ToSizes(RowsMultiplied("")), ElementsAre(2, 1));
  EXPECT_THAT(ToSizes(RowsMultiplied(R"( fetch(x=%mean, name="mean"))")), ElementsAre(2, 1));
  EXPECT_THAT(ToSizes(RowsMultiplied(R"( fetch(x=%product, name="all"))")), ElementsAre(2, 5));
}

TEST(HoistInvariants, DoesNotFailForALoopThatMakesNoTrip) {
  Program program = Parse(R"(
    %x = data(name="x") : f32[N]
    %go = data(name="go") : bool[1]
    %start = full(shape=[2], value=1, dtype=float32)
    [%y] = while(cond=%go, inputs=[%start]) { |%sum : f32[2]|
      %pair = reshape(x=%x, shape=[2])
      %next = add(x=%sum, y=%pair)
      %stop = logical_not(x=%go)
      cf.yield(x=[%stop, %next])
    }
    fetch(x=%y, name="y"))");
  HoistInvariants(program);
  const auto run = [&](const char* x, const char* go) {
    return RunOn(program, {{"x", ParseTensor(x)}, {"go", ParseTensor(go)}}).at("y");
  };
  EXPECT_TRUE(Near(run("f32[2] 3 4", "bool[1] 1"), ParseTensor("f32[2] 4 5")));
  EXPECT_TRUE(Near(run("f32[3] 3 4 5", "bool[1] 0"), ParseTensor("f32[2] 1 1")));
}

TEST(Rename, SwapsNamesAndRefusesTakenOnes) {
  Program program = Parse(kTwoLayers);
  Rename(program, {{"x", "loss"}, {"loss", "x"}});
  EXPECT_THAT(NamesOf(program.inputs()) + NamesOf(program.outputs()), ElementsAre("loss", "x"));
  EXPECT_THAT([&] { Rename(program, {{"x", "w1"}}); }, ThrowsMessage<Error>(HasSubstr("taken")));
  EXPECT_THAT([&] { Rename(program, {{"los", "y"}}); }, ThrowsMessage<Error>(HasSubstr(R"(did you mean "loss")")));
}

TEST(Flops, CountAMultiplyAddAsTwo) {
  const Program program = Parse(NormalizedAfter("conv2d(input=%x, filter=%w, groups=2)", "[6,2,3,3]"));
  const int outputs = 2 * 6 * 3 * 2;
  EXPECT_EQ(CountFlops(*program.Find("conv2d")[0]).flops, outputs * 2 * (2 * 3 * 3));
  EXPECT_TRUE(CountFlops(program.body()).complete);
  EXPECT_FALSE(CountFlops(Parse(kTwoLayers).body()).complete);
}

}  // namespace
}  // namespace pirlift::testing
