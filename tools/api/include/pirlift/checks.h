// Writing small legacy programs and checking what becomes of them, for any test framework.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "pirlift/custom_op.h"
#include "pirlift/verify.h"

namespace pirlift::testing {

// A legacy program in a few lines:
//   LegacyModel().Input("x", ElementType::kFloat32, {-1, 4}).Op("relu", {{"X", {"x"}}}, {{"Out", {"y"}}}).Output("y")
class PIRLIFT_API LegacyModel {
 public:
  // The variables in each slot.
  using Slots = std::map<std::string, std::vector<std::string>>;

  // As that release of Paddle would stamp it: major * 1000000 + minor * 1000 + patch.
  explicit LegacyModel(int64_t version = 2006002);
  LegacyModel(const LegacyModel& other);
  LegacyModel& operator=(const LegacyModel& other);
  ~LegacyModel();

  // A size of -1 becomes a symbol: N, C, H and W for an image, numbered from the second input on.
  LegacyModel& Input(const std::string& name, ElementType type, const std::vector<int64_t>& shape, int lod_levels = 0);
  // Copies the elements.
  LegacyModel& Weight(const Array& weight);
  LegacyModel& Op(const std::string& type, const Slots& inputs, const Slots& outputs,
                  const Attributes& attributes = {});
  LegacyModel& Output(const std::string& name);

  // Translates it. A fault in any of the calls above is reported here.
  absl::StatusOr<Model> Build() const;

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

// Each of these is OK, or says what differs first and shows the IR.

// Some op has that name, with or without "pd_op.", and those arguments. An operand is given as the names of its
// variables, joined by commas, and an attribute as in the text IR: {{"x", "image"}, {"strides", "[2,2]"}}.
PIRLIFT_API absl::Status CheckTranslatesTo(const Model& model, std::string_view op,
                                           const std::map<std::string, std::string>& arguments = {});

// An output or a variable has that shape: "[N,3,(H+1)//2,?]", or "f32[N,3]" to check the element type too. Formulas
// are compared after simplifying, and "?" stands for any size.
PIRLIFT_API absl::Status CheckInfersShape(const Model& model, std::string_view name, std::string_view shape);

// The model has the ops of that text IR, in that order. The names of values, source locations, layout, inferred types
// and the first line, "pirlift 1", may be left out or differ.
PIRLIFT_API absl::Status CheckMatchesText(const Model& model, std::string_view text);

// Both give the same outputs. The inputs, tolerances and device are those of `options`.
PIRLIFT_API absl::Status CheckComputesSameAs(const Model& model, const Model& other, VerifyOptions options = {});

}  // namespace pirlift::testing
