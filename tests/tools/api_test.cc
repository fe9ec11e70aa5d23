#include <thread>

#include "pirlift/c_api.h"
#include "pirlift/pirlift.h"
#include "pirlift/testing.h"

namespace pirlift::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StrEq;

constexpr ElementType kF32 = ElementType::kFloat32;

MATCHER_P2(Fails, code, words, "") {
  *result_listener << arg;
  return arg.code() == code && ExplainMatchResult(HasSubstr(words), std::string{arg.message()}, result_listener);
}

auto IsInvalid(const std::string& words) { return Fails(absl::StatusCode::kInvalidArgument, words); }

std::vector<float> Floats(const Array& array) {
  const std::span<float> elements = array.Elements<float>().value();
  return {elements.begin(), elements.end()};
}

// y = x + [10, 20]
Model Shift() {
  return LegacyModel()
      .Input("x", kF32, {-1, 2})
      .Weight(Array::Borrow("b", std::vector<float>{10, 20}, {2}))
      .Op("elementwise_add", {{"X", {"x"}}, {"Y", {"b"}}}, {{"Out", {"y"}}})
      .Output("y")
      .Build()
      .value();
}

TEST(Api, RunsWhatItWroteToMemoryInEachFormat) {
  const std::vector<float> x = {1, 2, 3, 4};
  for (const Format format : {Format::kPir, Format::kLegacy, Format::kText}) {
    const Model model = Model::FromBytes(Shift().ToBytes(format).value()).value();
    EXPECT_THAT(Floats(model.Compile().value().Run({Array::Borrow("x", x, {2, 2})}).value().at(0)),
                ElementsAre(11, 22, 13, 24));
  }
}

TEST(Api, RefusesAnArrayThatDoesNotHoldItsShape) {
  const Predictor predictor = Shift().Compile().value();
  const std::vector<float> x(4);
  EXPECT_THAT(predictor.Run({Array::Borrow("x", x, {3, 2})}).status(), IsInvalid("4 elements for the shape [3,2]"));
  Array strided = Array::Borrow("x", x, {2, 2});
  strided.strides = {3, 1};
  EXPECT_THAT(predictor.Run({strided}).status(), IsInvalid("outside its 4 elements"));
  EXPECT_THAT(predictor.Run({{.name = "x", .type = kF32, .shape = {1, 2}}}).status(), IsInvalid("no data"));
  EXPECT_THAT(strided.Elements<float>().status(), IsInvalid("not row-major"));
  EXPECT_THAT(strided.Elements<double>().status(), IsInvalid("float32, not of float64"));
}

TEST(Api, SharesAPredictorBetweenThreads) {
  const Predictor predictor = Shift().Compile({.threads = 2}).value();
  std::vector<std::jthread> threads;
  for (int rows = 1; rows <= 4; ++rows) {
    threads.emplace_back([&, rows] {
      const std::vector<float> x(2 * static_cast<size_t>(rows), static_cast<float>(rows));
      for (int call = 0; call < 200; ++call) {
        const std::vector<float> y = Floats(predictor.Run({Array::Borrow("", x, {rows, 2})}).value().at(0));
        ASSERT_EQ(y.size(), x.size());
        ASSERT_EQ(y.back(), 20 + rows);
      }
    });
  }
}

// Out = `times` copies of the vector X, each multiplied by `gain`.
CustomOp Repeat(const std::string& type) {
  const auto rule = [](const std::vector<ArrayType>& in,
                       const Attributes& attrs) -> absl::StatusOr<std::vector<ArrayType>> {
    if (in[0].shape.size() != 1) return absl::InvalidArgumentError("X must be a vector");
    return std::vector<ArrayType>{{kF32, {in[0].shape[0] * std::get<int>(attrs.at("times"))}}};
  };
  const auto kernel = [](const std::vector<Array>& in, const Attributes& attrs, const std::vector<Array>& out) {
    const std::span<const float> x = in[0].Elements<const float>().value();
    const std::span<float> y = out[0].Elements<float>().value();
    if (x[0] < 0) return absl::InvalidArgumentError("X must be positive");
    for (size_t i = 0; i < y.size(); ++i) y[i] = x[i % x.size()] * std::get<float>(attrs.at("gain"));
    return absl::OkStatus();
  };
  return {type, {"X"}, {"Out"}, {{"times", 1}, {"gain", 0.5F}}, rule, kernel};
}

LegacyModel Using(const std::string& type, const Attributes& attributes, const std::vector<int64_t>& shape = {-1}) {
  return LegacyModel().Input("x", kF32, shape).Op(type, {{"X", {"x"}}}, {{"Out", {"y"}}}, attributes).Output("y");
}

TEST(CustomOp, IsTranslatedInferredWrittenAndRun) {
  const LegacyModel legacy = Using("repeat", {{"times", 2}, {"op_role", 0}});
  EXPECT_THAT(legacy.Build()->Compile().status(), Fails(absl::StatusCode::kUnimplemented, "op 1 (repeat)"));
  ASSERT_EQ(RegisterOp(Repeat("repeat")), absl::OkStatus());
  EXPECT_THAT(legacy, AllOf(TranslatesTo("custom_op.repeat", {{"times", "2"}}), InfersShape("y", "f32[2*N]")));
  for (const Format format : {Format::kLegacy, Format::kText}) {
    const Predictor predictor = Model::FromBytes(legacy.Build()->ToBytes(format).value())->Compile().value();
    EXPECT_THAT(Floats(predictor.Run({Array::Borrow("x", std::vector<float>{2, 6}, {2})}).value().at(0)),
                ElementsAre(1, 3, 1, 3));
  }
  EXPECT_THAT(legacy.Build()->ToBytes(Format::kPir).status(), Fails(absl::StatusCode::kUnimplemented, "(repeat)"));
}

TEST(CustomOp, ReportsWhatItsRuleAndKernelRefuse) {
  ASSERT_EQ(RegisterOp(Repeat("picky")), absl::OkStatus());
  EXPECT_THAT(Using("picky", {}, {2, 2}).Build().status(), IsInvalid("op 1 (picky)"));
  EXPECT_THAT(Using("picky", {}).Build()->Compile()->Run({Array::Borrow("x", std::vector<float>{-1}, {1})}).status(),
              IsInvalid("X must be positive"));
  EXPECT_THAT(Using("picky", {{"mode", 3}}).Build()->Inspect()->blockers, ElementsAre(HasSubstr(R"("mode" = 3)")));
  EXPECT_THAT(RegisterOp(Repeat("picky")), IsInvalid("known already"));
  EXPECT_THAT(RegisterOp(Repeat("relu")), IsInvalid("known already"));
  EXPECT_THAT(RegisterOp(Repeat("two words")), IsInvalid("not a valid name"));
}

TEST(Matchers, ShowTheFirstDifferenceAndTheIr) {
  const auto explanation = [](const ::testing::Matcher<Model>& matcher) {
    ::testing::StringMatchResultListener listener;
    EXPECT_FALSE(matcher.MatchAndExplain(Shift(), &listener));
    return listener.str();
  };
  EXPECT_THAT(explanation(InfersShape("y", "[N,3]")), AllOf(HasSubstr("in axis 1"), HasSubstr("%y = pd_op.add(")));
  EXPECT_THAT(explanation(TranslatesTo("add", {{"y", "x"}})), HasSubstr("has y = b, not x"));
  EXPECT_THAT(Using("unknown", {}), Not(TranslatesTo("relu")));
}

class CApi : public ::testing::Test {
 protected:
  CApi() {
    const auto [program, weights] = Shift().ToBytes(Format::kLegacy).value();
    EXPECT_EQ(Message(pirlift_model_load_bytes(program.data(), program.size(), weights.data(), weights.size(), nullptr,
                                               &model_)),
              "");
  }
  ~CApi() override { pirlift_model_free(model_); }

  static std::string Message(pirlift_error* error) {
    const std::unique_ptr<pirlift_error, decltype(&pirlift_error_free)> owner(error, pirlift_error_free);
    return error == nullptr ? ""
                            : std::to_string(pirlift_error_get_kind(error)) + ' ' + pirlift_error_get_message(error);
  }

  pirlift_model* model_ = nullptr;
};

TEST_F(CApi, EditsDescribesAndRunsOnStridedMemory) {
  pirlift_model* renamed = nullptr;
  const char* const edits[] = {"rename=y=sum", "simplify", nullptr};
  ASSERT_EQ(Message(pirlift_model_edit(model_, edits, &renamed)), "");
  const pirlift_array* port = pirlift_model_get_output(renamed, 0);
  EXPECT_THAT(port->name, StrEq("sum"));
  EXPECT_THAT(std::vector(port->shape, port->shape + port->rank), ElementsAre(-1, 2));
  EXPECT_EQ(pirlift_model_get_input(renamed, 1), nullptr);
  char* json = nullptr;
  ASSERT_EQ(Message(pirlift_model_inspect(renamed, nullptr, &json)), "");
  EXPECT_THAT(json, HasSubstr(R"("name": "sum")"));
  pirlift_string_free(json);

  pirlift_predictor* predictor = nullptr;
  ASSERT_EQ(Message(pirlift_model_compile(renamed, nullptr, &predictor)), "");
  pirlift_model_free(renamed);
  const float x[] = {1, 2, 3, 4};
  const int64_t shape[] = {2, 2};
  const int64_t transposed[] = {1, 2};
  const pirlift_array input{nullptr, PIRLIFT_FLOAT32, 2, shape, x, transposed};
  pirlift_outputs* outputs = nullptr;
  ASSERT_EQ(Message(pirlift_predictor_run(predictor, &input, 1, &outputs)), "");
  pirlift_predictor_free(predictor);
  const auto* y = static_cast<const float*>(pirlift_outputs_get(outputs, 0)->data);
  EXPECT_THAT(std::vector(y, y + 4), ElementsAre(11, 23, 12, 24));
  pirlift_outputs_free(outputs);
}

TEST_F(CApi, ReturnsErrorsAndLeavesResultsAlone) {
  pirlift_predictor* predictor = nullptr;
  const auto compile = [&](const char* option) {
    const char* const options[] = {option, nullptr};
    return Message(pirlift_model_compile(model_, options, &predictor));
  };
  EXPECT_THAT(compile("thread=2"), HasSubstr(R"(1 there is no option "thread" here, only device)"));
  EXPECT_THAT(compile("threads=two"), HasSubstr(R"(cannot be "two")"));
  EXPECT_THAT(compile("device=tpu"), HasSubstr("no device"));
  EXPECT_EQ(Message(pirlift_model_compile(nullptr, nullptr, &predictor)), "1 the model is NULL");
  EXPECT_EQ(predictor, nullptr);
}

}  // namespace
}  // namespace pirlift::testing
