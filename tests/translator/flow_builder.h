// Legacy programs with control flow, in the forms that Paddle's Python saves.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "kernels/executor/compiled_model.h"
#include "tools/testing/legacy_builder.h"
#include "tools/testing/tensors.h"

namespace pirlift::testing {

class FlowBuilder : public LegacyBuilder {
 public:
  using Name = const std::string&;
  using Body = const std::function<void()>&;
  using Branch = const std::function<void(Name out)>&;
  using Inputs = std::map<std::string, std::string>;

  FlowBuilder& Input(Name name, DType dtype, const Ints& shape, int lod_levels = 0) {
    return Self(LegacyBuilder::Input(name, dtype, shape, lod_levels));
  }
  FlowBuilder& Declare(VarDesc var) { return Self(LegacyBuilder::Declare(std::move(var))); }
  FlowBuilder& Array(Name name, DType dtype) {
    return Declare({.name = name, .kind = VarDesc::Kind::kArray, .dtype = dtype});
  }

  FlowBuilder& Constant(Name out, DType dtype, double value) {
    return Self(Op("fill_constant", {}, {{"Out", {out}}}, {{"shape", Ints{1}}, {"dtype", dtype}, {"value", value}}));
  }
  FlowBuilder& Scale(Name x, double scale, double bias, Name out) {
    return Self(Op("scale", {{"X", {x}}}, {{"Out", {out}}}, {{"scale", scale}, {"bias", bias}}));
  }
  FlowBuilder& Add(Name x, Name y, Name out) {
    return Self(Op("elementwise_add", {{"X", {x}}, {"Y", {y}}}, {{"Out", {out}}}));
  }
  FlowBuilder& Concat(const Strings& parts, int axis, Name out) {
    return Self(Op("concat", {{"X", parts}}, {{"Out", {out}}}, {{"axis", axis}}));
  }

  FlowBuilder& Append(Name array, Name x) {
    Op("lod_array_length", {{"X", {array}}}, {{"Out", {"length"}}});
    return Self(Op("write_to_array", {{"X", {x}}, {"I", {"length"}}}, {{"Out", {array}}}));
  }
  FlowBuilder& Item(Name array, int index, Name out) {
    Constant("index", DType::kI64, index);
    return Self(Op("read_from_array", {{"X", {array}}, {"I", {"index"}}}, {{"Out", {out}}}));
  }
  FlowBuilder& Stack(Name array, Name out) {
    return Self(Op("tensor_array_to_tensor", {{"X", {array}}}, {{"Out", {out}}}, {{"use_stack", true}}));
  }

  FlowBuilder& If(Name condition, Body body) {
    return Self(Op("conditional_block", {{"Cond", {condition}}}, {},
                   {{"sub_block", Block(body)}, {"is_scalar_condition", true}}));
  }
  FlowBuilder& IfElse(Name condition, Name out, Branch if_true, Branch if_false) {
    Declare({.name = "if_true"}).Declare({.name = "if_false"});
    If(condition, [&] { if_true("if_true"); }).Op("logical_not", {{"X", {condition}}}, {{"Out", {"opposite"}}});
    If("opposite", [&] { if_false("if_false"); });
    Op("cast", {{"X", {condition}}}, {{"Out", {"mask"}}}, {{"out_dtype", DType::kI32}});
    return Self(Op("select_input", {{"X", {"if_false", "if_true"}}, {"Mask", {"mask"}}}, {{"Out", {out}}}));
  }
  FlowBuilder& While(Name condition, Body body) {
    return Self(Op("while", {{"Condition", {condition}}}, {}, {{"sub_block", Block(body)}}));
  }
  FlowBuilder& For(Name counter, Name end, DType dtype, Body body) {
    const auto compare = [&] { Op("less_than", {{"X", {counter}}, {"Y", {end}}}, {{"Out", {counter + "_goes_on"}}}); };
    Constant(counter, dtype, 0);
    compare();
    return While(counter + "_goes_on", [&] {
      body();
      Scale(counter, 1, 1, counter);
      compare();
    });
  }

  NamedTensors Run(const Inputs& inputs, Name device = "reference") const {
    NamedTensors tensors;
    for (const auto& [name, text] : inputs) tensors[name] = ParseTensor(text);
    return CompiledModel(Translate(), {.device = device, .threads = 1}).Run(tensors);
  }
  ::testing::AssertionResult Gives(const Inputs& inputs, Name output, Name expected) const {
    for (const char* device : {"reference", "cpu"}) {
      auto result = Near(Run(inputs, device).at(output), ParseTensor(expected));
      if (!result) return result << " on " << device;
    }
    return ::testing::AssertionSuccess();
  }

 private:
  FlowBuilder& Self(const LegacyBuilder& /*itself*/) { return *this; }
  int Block(Body body) {
    const int index = BeginBlock();
    body();
    EndBlock();
    return index;
  }
};

inline const Type& OutputType(const Program& program, int index) {
  return program.outputs().at(index)->operand("x")->type();
}

}  // namespace pirlift::testing
