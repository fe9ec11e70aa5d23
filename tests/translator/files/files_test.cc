#include "tests/translator/scratch_folder.h"
#include "translator/files/file_kind.h"
#include "translator/files/output_file.h"

namespace pirlift {
namespace {

using namespace std::string_literals;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Optional;
using testing::UnorderedElementsAre;

TEST(MappedFile, SaysWhyItCannotRead) {
  const ScratchFolder folder;
  EXPECT_THAT([&] { MappedFile(folder / "absent"); }, FailsSaying("No such file"));
  EXPECT_THAT([&] { MappedFile(folder / "."); }, FailsSaying("is a folder"));
  EXPECT_THAT(MappedFile(folder.Put("empty", "")).bytes(), IsEmpty());
}

TEST(OutputFile, LeavesNothingUnlessCommitted) {
  const ScratchFolder folder;
  folder.Put("old", "before");
  OutputFile(folder / "old").Write("after");
  OutputFile(folder / "new/folder/file").Write("after");
  EXPECT_THAT(folder.Names(), UnorderedElementsAre("old"));
  EXPECT_EQ(folder.Get("old"), "before");
}

TEST(OutputFile, ReplacesAPairAndDropsStaleWeights) {
  const ScratchFolder folder;
  for (const std::string content : {"first", "second", ""}) {
    {
      OutputFile program(folder / "m.json");
      OutputFile weights(folder / "m.pdiparams");
      program.Write("program " + content);
      weights.Write(content);
      OutputFile::CommitPair(program, weights);
    }
    EXPECT_EQ(folder.Get("m.json"), "program " + content);
    EXPECT_EQ(folder.Names().size(), content.empty() ? 1 : 2);
  }
}

TEST(OutputFile, RestoresTheOldPairWhenTheNewProgramCannotBePlaced) {
  const ScratchFolder folder;
  OutputFile program(folder.Put("m.json", "old program"));
  OutputFile weights(folder.Put("m.pdiparams", "old weights"));
  weights.Write("new weights");
  std::filesystem::remove(program.temporary());
  EXPECT_THAT([&] { OutputFile::CommitPair(program, weights); }, FailsSaying("cannot write"));
  EXPECT_EQ(folder.Get("m.json"), "old program");
  EXPECT_EQ(folder.Get("m.pdiparams"), "old weights");
}

TEST(FileKind, NamesWhatPeopleHaveInPlaceOfAModel) {
  const std::pair<std::string, std::string> files[] = {
      {"", "empty"},
      {"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"},
      {"\r\n<!DOCTYPE html>", "HTML"},
      {"17 gid=672505530\n", "PaxHeader"},
      {std::string(257, 'a') + "ustar  \0"s, "tar archive"},
      {"\x80\x04\x95", "pickle"},
      {"\x08\x07\x12\x07pytorch", "ONNX"},
      {"\n\x18\n\x16__@kernel_type_attr@__", "Paddle-Lite"},
  };
  for (const auto& [bytes, words] : files) EXPECT_THAT(DescribeForeignFile(bytes), Optional(HasSubstr(words)));
  for (const std::string& bytes : {"\n\x04\x08\0\x10\0"s, "{\"base_code\":"s, std::string(20, '\0')}) {
    EXPECT_EQ(DescribeForeignFile(bytes), std::nullopt);
  }
}

}  // namespace
}  // namespace pirlift
