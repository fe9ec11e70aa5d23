#include "tests/ops/op_case.h"

#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>

#include "kernels/executor/compiled_model.h"
#include "tools/testing/tensors.h"

namespace pirlift::testing {
namespace {

using Json = nlohmann::json;

Attribute ReadAttribute(const Json& value) {
  if (value.is_string()) return value.get<std::string>();
  if (value.is_array() && !value.empty() && value[0].is_string()) return Strings(value.get<std::vector<std::string>>());
  return Attribute::Parse(value.is_array() ? AttrKind::kScalars : AttrKind::kScalar, value.dump());
}

int64_t ReadVersion(const std::string& release) {
  int64_t version = 0;
  std::istringstream parts(release);
  for (std::string part; std::getline(parts, part, '.');) version = version * 1000 + std::stoi(part);
  return version;
}

// Calls `define` with a variable name and the text of each tensor. "=X" is the input variable of slot X.
template <class Define>
std::vector<SlotDesc> ReadSlots(const Json& slots, const std::string& prefix, const Define& define) {
  std::vector<SlotDesc> wired;
  for (const auto& [slot, value] : slots.items()) {
    wired.push_back({slot});
    for (const Json& item : value.is_array() ? value : Json::array({value})) {
      std::string text = item;
      std::string name = Text(prefix, slot, wired.back().variables.size());
      if (text.starts_with('=')) {
        const size_t space = std::min(text.find(' '), text.size());
        name = Text("in_", text.substr(1, space - 1), wired.back().variables.size());
        text.erase(0, space + 1);
      }
      define(name, text);
      wired.back().variables.push_back(name);
    }
  }
  return wired;
}

OpCase ReadCase(const Json& json, const std::string& family, int line) {
  OpCase test{.name = Text(family, '_', json.at("op").get<std::string>(), '_', line),
              .op = json.at("op"),
              .program = LegacyBuilder(ReadVersion(json.value("paddle", "2.6.2"))),
              .error = json.value("error", ""),
              .tolerance = json.value("tolerance", 1e-5)};
  const auto inputs =
      ReadSlots(json.value("in", Json::object()), "in_", [&](const std::string& name, const std::string& text) {
        const Tensor& tensor = test.inputs[name] = ParseTensor(text);
        test.program.Input(name, tensor.dtype(), tensor.shape(), static_cast<int>(tensor.lod().size()));
      });
  const auto outputs = ReadSlots(json.at("out"), "out_", [&](const std::string& name, const std::string& text) {
    if (text.empty() || text == "-") return;
    Require(text != "?", test.name, " is not recorded yet");
    const Tensor& tensor = test.expected[name] = ParseTensor(text);
    if (text.ends_with(']')) test.shape_only.push_back(name);
    if (!test.inputs.contains(name))
      test.program.Declare({.name = name, .dtype = tensor.dtype(), .shape = tensor.shape()});
  });
  LegacyBuilder::Attrs attrs;
  const Json given = json.value("attrs", Json::object());
  for (const auto& [name, value] : given.items()) attrs.emplace_back(name, ReadAttribute(value));
  test.program.Op(test.op, inputs, outputs, attrs);
  for (const auto& [name, tensor] : test.expected) test.program.Output(name);
  if (test.expected.empty()) test.program.Output(outputs.at(0).variables[0]);
  return test;
}

void ExpectOutputs(const OpCase& test, const NamedTensors& outputs) {
  for (const auto& [name, want] : test.expected) {
    if (test.shape_only.Contains(name)) {
      EXPECT_EQ(outputs.at(name).ToString(), want.ToString()) << name;
    } else {
      EXPECT_TRUE(Near(outputs.at(name), want, test.tolerance)) << name;
    }
  }
}

}  // namespace

const std::vector<OpCase>& OpCases() {
  static const std::vector<OpCase> cases = [] {
    std::vector<OpCase> all;
    for (const auto& file : std::filesystem::directory_iterator("ops")) {
      if (file.path().extension() != ".jsonl") continue;
      std::ifstream stream(file.path());
      int line = 1;
      for (std::string text; std::getline(stream, text); ++line)
        all.push_back(ReadCase(Json::parse(text), file.path().stem(), line));
    }
    return all;
  }();
  return cases;
}

void ExpectCaseHolds(const OpCase& test, const std::string& device) {
  SCOPED_TRACE(device);
  const auto run = [&] { return CompiledModel(test.program.Translate(), {device}).Run(test.inputs); };
  if (test.error.empty()) {
    ExpectOutputs(test, run());
  } else {
    EXPECT_THAT(run, ::testing::ThrowsMessage<Error>(::testing::HasSubstr(test.error)));
  }
}

}  // namespace pirlift::testing
