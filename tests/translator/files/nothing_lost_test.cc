// Stops SaveProgram at every point where it changes the disk, and looks at what is left.
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "tests/translator/scratch_folder.h"
#include "tools/testing/legacy_builder.h"
#include "tools/testing/tensors.h"
#include "translator/load.h"
#include "translator/save.h"

namespace {

int renames_until_fault = -1;
bool fault_kills = false;

}  // namespace

// Takes the place of the C library's in this program.
extern "C" int rename(const char* from, const char* to) noexcept {
  if (renames_until_fault < 0 || renames_until_fault-- > 0) return renameat(AT_FDCWD, from, AT_FDCWD, to);
  if (fault_kills) raise(SIGKILL);
  errno = ENOSPC;
  return -1;
}

namespace pirlift::testing {
namespace {

using ::testing::Contains;
using ::testing::UnorderedElementsAre;

Program Model(const std::string& op, int seed) {
  return LegacyBuilder()
      .Input("x", DType::kF32, {512})
      .Weight("w", RandomTensor({512}, seed))
      .Op(op, {{"X", {"x"}}, {"Y", {"w"}}}, {{"Out", {"y"}}})
      .Output("y")
      .Translate();
}

class NothingLost : public ::testing::Test {
 protected:
  using Pair = std::pair<std::string, std::string>;

  NothingLost() {
    SaveProgram(new_model_, out_);
    new_ = Files();
    Reset();
    old_ = Files();
  }

  void Reset() {
    for (const std::string& name : folder_.Names()) std::filesystem::remove(folder_ / name);
    SaveProgram(Model("elementwise_add", 1), out_);
  }

  Pair Files() const { return {folder_.Get("m.json"), folder_.Get("m.pdiparams")}; }

  // Replaces the old pair in a child process, after `arrange`. Returns whether that ran to its end.
  bool Replace(const std::function<void()>& arrange) {
    Reset();
    if (fork() == 0) {
      arrange();
      try {
        SaveProgram(new_model_, out_, {.overwrite = true});
      } catch (const Error&) {
        _exit(1);
      }
      _exit(0);
    }
    int status = 0;
    wait(&status);
    if (status == 0) {
      EXPECT_EQ(Files(), new_);
    } else {
      ExpectOldPairSurvives(WIFSIGNALED(status));
    }
    return status == 0;
  }

  void ExpectOldPairSurvives(bool killed) const {
    if (!killed) {
      EXPECT_THAT(folder_.Names(), UnorderedElementsAre("m.json", "m.pdiparams"));
    }
    if (std::filesystem::exists(out_)) {
      EXPECT_EQ(Files(), old_);
    }
    std::vector<std::string> contents;
    for (const std::string& name : folder_.Names()) contents.push_back(folder_.Get(name));
    EXPECT_THAT(contents, ::testing::IsSupersetOf({old_.first, old_.second}));
  }

  const ScratchFolder folder_;
  const std::filesystem::path out_ = folder_ / "m.json";
  const Program new_model_ = Model("elementwise_mul", 2);
  Pair old_;
  Pair new_;
};

TEST_F(NothingLost, AtAnyRename) {
  for (const bool kills : {true, false}) {
    int stops = 0;
    while (!Replace([&] {
      renames_until_fault = stops;
      fault_kills = kills;
    }))
      ASSERT_LT(++stops, 10);
    EXPECT_EQ(stops, 4);
  }
}

TEST_F(NothingLost, WhenTheDiskFillsAtAnyPoint) {
  for (const bool kills : {true, false}) {
    for (const size_t bytes : {size_t{0}, new_.first.size() / 2, new_.first.size(), new_.second.size() - 1}) {
      EXPECT_FALSE(Replace([&] {
        const rlimit none{0, 0};
        const rlimit room{bytes, bytes};
        setrlimit(RLIMIT_CORE, &none);
        setrlimit(RLIMIT_FSIZE, &room);
        signal(SIGXFSZ, kills ? SIG_DFL : SIG_IGN);
      }));
    }
  }
}

TEST_F(NothingLost, WithoutForce) {
  EXPECT_THAT([&] { SaveProgram(new_model_, out_); }, FailsSaying("--force"));
  std::filesystem::remove(out_);
  EXPECT_THAT([&] { SaveProgram(new_model_, out_); }, FailsSaying("--force"));
  EXPECT_EQ(folder_.Get("m.pdiparams"), old_.second);
}

TEST_F(NothingLost, AndNoProgramGetsAnothersWeights) {
  EXPECT_THAT([&] { SaveProgram(new_model_, folder_ / "m.pdmodel", {.overwrite = true}); },
              FailsSaying("both would read"));
  EXPECT_THAT([&] { SaveProgram(new_model_, out_, {.overwrite = true, .weights = false}); },
              FailsSaying("taken for the output's weights"));
  ExpectOldPairSurvives(false);
  SaveProgram(LoadProgram(out_), folder_ / "m.pdmodel");
  EXPECT_THAT(folder_.Names(), Contains("m.pdmodel"));
}

TEST(ConvertBesideAModelWithoutWeights, MayAddAWeightsFile) {
  const ScratchFolder folder;
  SaveProgram(LegacyBuilder().Input("x", DType::kF32, {1}).Output("x").Translate(), folder / "m.pir");
  SaveProgram(Model("elementwise_add", 1), folder / "m.json");
  EXPECT_THAT(LoadProgram(folder / "m.pir").weights(), ::testing::IsEmpty());
}

TEST(ConvertBesideAFluidModel, LeavesItItsOwnWeights) {
  const ScratchFolder folder;
  SaveProgram(Model("elementwise_add", 1), folder / "saved.pdmodel");
  std::filesystem::rename(folder / "saved.pdmodel", folder / "model");
  std::filesystem::rename(folder / "saved.pdiparams", folder / "params");
  Program edited = LoadProgram(folder / "model");
  edited.weights()["w"] = RandomTensor({512}, 2);
  SaveProgram(edited, folder / "model.json");
  EXPECT_TRUE(Near(LoadProgram(folder / "model").weights().at("w").Aligned(), RandomTensor({512}, 1), 0));
  EXPECT_TRUE(Near(LoadProgram(folder / "model.json").weights().at("w").Aligned(), RandomTensor({512}, 2), 0));
}

}  // namespace
}  // namespace pirlift::testing
