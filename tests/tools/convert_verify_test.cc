#include <sys/wait.h>

#include "tests/translator/round_trip.h"
#include "tools/testing/legacy_builder.h"
#include "translator/files/npy_encoding.h"
#include "translator/files/numpy.h"

namespace pirlift::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::UnorderedElementsAre;

// Twelve layers. Op 17 is the leaky_relu of the sixth, and takes `slope`.
LegacyBuilder Layers(double slope) {
  LegacyBuilder model;
  model.Input("h0", DType::kF32, {-1, 8});
  for (int layer = 0; layer < 12; ++layer) {
    const auto name = [&](char letter, int offset = 0) { return Text(letter, layer + offset); };
    model.Weight(name('w'), RandomTensor({8, 8}, layer))
        .Op("matmul_v2", {{"X", {name('h')}}, {"Y", {name('w')}}}, {{"Out", {name('p')}}})
        .Op("leaky_relu", {{"X", {name('p')}}}, {{"Out", {name('a')}}}, {{"alpha", layer == 5 ? slope : 0.1}})
        .Op("tanh", {{"X", {name('a')}}}, {{"Out", {name('h', 1)}}});
  }
  return model.Output("h12");
}

class Cli : public ::testing::Test {
 protected:
  Cli() { SaveProgram(Layers(0.1).Translate(), folder_ / "zoo/a/model.pdmodel"); }

  // The exit status; what it printed is then in output_.
  int Pirlift(const std::string& arguments) {
    const int status = std::system(
        Text("cd '", (folder_ / "").string(), "' && '" PIRLIFT_BINARY "' ", arguments, " >log 2>&1").c_str());
    output_ = folder_.Get("log");
    return WEXITSTATUS(status);
  }

  ScratchFolder folder_;
  std::string output_;
};

TEST_F(Cli, VerifyNamesAWrongAttributeDeepInAModel) {
  SaveProgram(Layers(0.3).Translate(), folder_ / "wrong.json");
  EXPECT_EQ(Pirlift("verify zoo/a wrong.json"), 1);
  EXPECT_THAT(output_, HasSubstr(R"(differs in "zoo/a": block 0, op 17 (leaky_relu))"));
}

TEST_F(Cli, RunDoesNotOverwriteAnInputArray) {
  const Tensor x = Tensor::Zeros(DType::kF32, {1, 8});
  const std::string bytes = NpyHeader(x) + std::string(x.byte_size(), '\0');
  folder_.Put("x.npy", bytes);
  for (const char* input : {"x.npy", "h0=x.npy"}) {
    EXPECT_EQ(Pirlift(Text("run zoo/a --input ", input, " -o x.npy")), 2);
    EXPECT_THAT(output_, HasSubstr("is an input of this command"));
  }
  EXPECT_EQ(folder_.Get("x.npy"), bytes);
}

TEST_F(Cli, VerifyAcceptsAConversionAndAnotherDevice) {
  EXPECT_EQ(Pirlift("convert zoo/a -o right.json --verify"), 0) << output_;
  EXPECT_EQ(Pirlift("verify zoo/a right.json"), 0) << output_;
  EXPECT_EQ(Pirlift("verify right.json --json"), 0) << output_;
  EXPECT_THAT(output_, HasSubstr(R"("agrees": true)"));
}

TEST_F(Cli, VerifyComparesWithSavedOutputs) {
  // With no biases, zeros stay zeros.
  WriteNpz({{"h0", Tensor::Zeros(DType::kF32, {1, 8})}}, folder_ / "in.npz");
  WriteNpz({{"h12", Tensor::Zeros(DType::kF32, {1, 8})}}, folder_ / "zeros.npz");
  WriteNpz({{"h12", ParseTensor("f32[1,8] 0 0 0 1 0 0 0 0")}}, folder_ / "other.npz");
  EXPECT_EQ(Pirlift("verify zoo/a --inputs in.npz --expected zeros.npz"), 0) << output_;
  EXPECT_EQ(Pirlift("verify zoo/a --inputs in.npz --expected other.npz"), 1);
  EXPECT_THAT(output_, HasSubstr("1 of 8 differ; at 3"));
}

TEST_F(Cli, ConvertsATreePastAFailure) {
  folder_.Put("zoo/a/infer_cfg.yml", "mode: paddle");
  folder_.Put("zoo/0-empty.pdmodel", "");
  EXPECT_EQ(Pirlift("convert zoo -o out --to pir --name inference"), 2);
  EXPECT_THAT(output_, AllOf(HasSubstr("is empty"), HasSubstr("Converted 1 of 2 models")));
  Strings files;
  for (const auto& entry : std::filesystem::directory_iterator(folder_ / "out/a"))
    files.push_back(entry.path().filename());
  EXPECT_THAT(files, UnorderedElementsAre("inference.json", "inference.pdiparams", "infer_cfg.yml"));
}

}  // namespace
}  // namespace pirlift::testing
