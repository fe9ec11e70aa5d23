// GoogleTest matchers for a Model, a StatusOr<Model> or a LegacyModel. pirlift/checks.h says what each one checks.
//   EXPECT_THAT(model, InfersShape("y", "f32[N,4]"));
#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <ostream>
#include <utility>

#include "pirlift/checks.h"

namespace pirlift {

// In place of a dump of bytes. A matcher that fails shows the IR itself.
inline void PrintTo(const Model& /*model*/, std::ostream* out) { *out << "a model"; }

namespace testing {

inline void PrintTo(const LegacyModel& /*model*/, std::ostream* out) { *out << "a legacy model"; }

class ModelMatcher {
 public:
  using is_gtest_matcher = void;

  ModelMatcher(std::string claim, std::function<absl::Status(const Model&)> check)
      : claim_(std::move(claim)), check_(std::move(check)) {}

  static absl::StatusOr<Model> Built(const absl::StatusOr<Model>& model) { return model; }
  static absl::StatusOr<Model> Built(const LegacyModel& model) { return model.Build(); }

  template <class Subject>
  bool MatchAndExplain(const Subject& subject, std::ostream* out) const {
    const absl::StatusOr<Model> model = Built(subject);
    const absl::Status status = model.ok() ? check_(*model) : model.status();
    if (!status.ok() && out != nullptr) *out << (model.ok() ? "where " : "which does not load: ") << status.message();
    return status.ok();
  }
  void DescribeTo(std::ostream* out) const { *out << "is a model that " << claim_; }
  void DescribeNegationTo(std::ostream* out) const { *out << "is not a model that " << claim_; }

 private:
  std::string claim_;
  std::function<absl::Status(const Model&)> check_;
};

inline ModelMatcher TranslatesTo(const std::string& op, const std::map<std::string, std::string>& arguments = {}) {
  return {"translates to " + op + (arguments.empty() ? "" : " with " + ::testing::PrintToString(arguments)),
          [=](const Model& model) { return CheckTranslatesTo(model, op, arguments); }};
}

inline ModelMatcher InfersShape(const std::string& name, const std::string& shape) {
  return {"infers " + shape + " for " + name, [=](const Model& model) { return CheckInfersShape(model, name, shape); }};
}

inline ModelMatcher MatchesText(const std::string& text) {
  return {"matches\n" + text, [=](const Model& model) { return CheckMatchesText(model, text); }};
}

template <class Subject>
ModelMatcher ComputesSameAs(const Subject& other, const VerifyOptions& options = {}) {
  return {"computes the same as the other", [other = ModelMatcher::Built(other), options](const Model& model) {
            return other.ok() ? CheckComputesSameAs(model, *other, options) : other.status();
          }};
}

}  // namespace testing
}  // namespace pirlift
