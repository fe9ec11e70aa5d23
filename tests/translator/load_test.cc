// Files as people have them, and files that go past a stated limit.
#include "translator/load.h"

#include "absl/strings/str_replace.h"
#include "ir/core/limits.h"
#include "ir/core/parser.h"
#include "ir/core/printer.h"
#include "tests/translator/scratch_folder.h"
#include "tools/testing/legacy_builder.h"
#include "tools/testing/tensors.h"
#include "translator/save.h"

namespace pirlift::testing {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;

Program Model(const std::string& weight = "w") {
  return LegacyBuilder()
      .Input("x", DType::kF32, {-1, 4})
      .Weight(weight, RandomTensor({4}, 1))
      .Op("elementwise_add", {{"X", {"x"}}, {"Y", {weight}}}, {{"Out", {"y"}}})
      .Output("y")
      .Translate();
}

class Load : public ::testing::Test {
 protected:
  Load() { SaveProgram(Model(), folder_ / "a/m.pdmodel"); }

  auto Loading(const std::string& model, const std::string& params = "") const {
    return [=, this] { return LoadProgram(folder_ / model, {.params = params.empty() ? "" : folder_ / params}); };
  }

  const ScratchFolder folder_;
};

TEST_F(Load, SaysWhatAFileIsWhetherItIsGivenAsProgramOrAsWeights) {
  const std::pair<std::string, std::string> files[] = {
      {"\xEF\xBB\xBF<head><title>404", "HTML"},    {"404: Not Found\n", "starts \"404: Not Found"},
      {R"({"code":"NoSuchKey"})", "NoSuchKey"},    {"(dp0\nVw\n", "pickle"},
      {std::string(5000, '\0'), "never finished"},
  };
  for (const auto& [bytes, words] : files) {
    folder_.Put("file", bytes);
    EXPECT_THAT(Loading("file"), FailsSaying(words));
    EXPECT_THAT(Loading("a", "file"), FailsSaying(words));
  }
}

TEST_F(Load, RecognisesSwappedArguments) {
  EXPECT_THAT(Loading("a/m.pdiparams", "a/m.pdmodel"), FailsSaying("holds weights, not a program"));
  EXPECT_THAT(Loading("a", "a/m.pdmodel"), FailsSaying("looks like a program"));
}

TEST_F(Load, SaysWhatAFolderHasInstead) {
  EXPECT_THAT(Loading(""), FailsSaying("There is a model in"));
  fs::remove(folder_ / "a/m.pdiparams");
  folder_.Put("a/m.pdparams", "\x80\x04\x95");
  EXPECT_THAT(Loading("a"), FailsSaying("training checkpoint"));
  fs::remove(folder_ / "a/m.pdmodel");
  EXPECT_THAT(Loading("a"), FailsSaying("training checkpoint"));
  EXPECT_THAT(Loading("a/m"), FailsSaying("training checkpoint"));
}

TEST_F(Load, FindsTheWeightsThroughLinksAndFolders) {
  folder_.Put("a/._m.pdmodel", "\0\x05\x16\x07"s);
  fs::create_symlink("a/m.pdmodel", folder_ / "link.pdmodel");
  folder_.Put("m.pdmodel", folder_.Get("a/m.pdmodel"));
  for (const auto& load : {Loading("a"), Loading("link.pdmodel"), Loading("m.pdmodel", "a")}) {
    EXPECT_TRUE(load().weights().contains("w"));
  }
  fs::create_symlink("gone", folder_ / "m.pdiparams");
  EXPECT_THAT(Loading("m.pdmodel"), FailsSaying("is a link to \"gone\""));
}

TEST_F(Load, ReadsTextAsWindowsSavesIt) {
  for (const std::string name : {"m.json", "m.pir"}) {
    SaveProgram(Model(), folder_ / name);
    const std::string plain = PrintProgram(Loading(name)());
    folder_.Put(name, "\xEF\xBB\xBF\r\n" +
                          absl::StrReplaceAll(folder_.Get(name), {{"\n", "\r\n\t"}, {" ", "\t "}, {",", ",\r\n  "}}));
    EXPECT_EQ(PrintProgram(Loading(name)()), plain);
  }
  EXPECT_EQ(ParseProgram("pirlift 1\r// a comment\r%x = data(name=\"x\") : f32[1]").inputs().size(), 1);
}

TEST_F(Load, TakesNoWeightFromOutsideTheFolder) {
  for (const std::string& name :
       {"../a/m.pdiparams"s, "x/../../a/m.pdiparams"s, (folder_ / "a/m.pdiparams").string()}) {
    SaveProgram(Model(name), folder_ / "b/m.pdmodel", {.overwrite = true, .weights = false});
    EXPECT_THAT(Loading("b"), FailsSaying("are missing"));
  }
}

std::string Repeated(const std::string& text, int64_t times) {
  std::string all;
  for (int64_t i = 0; i < times; ++i)
    all += text.find('#') == std::string::npos ? text : absl::StrReplaceAll(text, {{"#", Text(i)}});
  return all;
}

std::string NestedLoops(int depth) {
  std::string body = "%out = concat(x=[%in, %in], axis=0)";
  for (int level = 0; level < depth; ++level) {
    const std::string own = Text("%v", level);
    body =
        Text("[%out] = while(cond=%c, inputs=[%in]) { |", own, " : f32[M]| ",
             absl::StrReplaceAll(body, {{"%in", own}, {"%out", own + "_next"}}), " cf.yield(x=[%c, ", own, "_next]) }");
  }
  return R"(pirlift 1 %in = data(name="x") : f32[N] %c = data(name="c") : bool[1] )" + body;
}

TEST(StatedLimits, AreRefusedByName) {
  const auto sized = [](const std::string& dims) { return Text("pirlift 1 %x = data(name=\"x\") : f32[", dims, ']'); };
  const std::pair<std::string, std::string> files[] = {
      {sized(Repeated("1,", 9) + "1"), "more than 9 dims"},
      {sized(Repeated("(", 1000) + "N" + Repeated(")", 1000)), "nested more than 200"},
      {sized(Repeated("a#+", 2000) + "1"), "more than 1024 terms"},
      {sized(Repeated("(a#+1)*", 100) + "1"), "more than 1024 terms"},
      {sized("max(" + Repeated("a,", 300) + "1)"), "more than 256 operands"},
      {NestedLoops(65), "nested more than 64"},
      {NestedLoops(40), "nested too deep"},
      {"pirlift 1 " + Repeated("abs(x=%x)", kMaxOpsInFile + 1), "more than 500000 ops"},
      {"\n\x80\x80\x80\x01" + Repeated("\x22\0"s, 1 << 20), "more than 500000 ops"},
      {R"({"base_code":{"version":1},"program":{"regions":[{"blocks":[{"args":[],"ops":[)" +
           Repeated("0,", kMaxOpsInFile) + "0]}]}]}}",
       "more than 500000 ops"},
      {"{\"a\":" + Repeated("[", 2000) + "0" + Repeated("]", 2000) + "}", "nested more than 1024"},
  };
  for (const auto& [bytes, words] : files) {
    const MappedFile file("model", bytes);
    EXPECT_THAT([&] { LoadProgram(file, {}); }, FailsSaying(words));
  }
}

}  // namespace
}  // namespace pirlift::testing
