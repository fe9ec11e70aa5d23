#include "translator/weights/records.h"

#include "tests/translator/scratch_folder.h"

namespace pirlift {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;

// int16 [2,1] holding 5 and 6, as the format defines it.
const std::string kRecord = std::string(16, '\0') + "\6\0\0\0\x08\1\x10\2\x10\1\5\0\6\0"s;

TEST(Records, ReadAndWritePaddlesBytes) {
  const ScratchFolder folder;
  std::vector<Tensor> tensors = ReadTensorRecords(folder.Put("w", kRecord + kRecord));
  ASSERT_EQ(tensors.size(), 2);
  EXPECT_EQ(tensors[1].ToString(), "i16[2,1]");
  EXPECT_THAT(tensors[1].ToInts(), ElementsAre(5, 6));

  tensors[1].set_lod({{0, 1, 2}});
  OutputFile file(folder / "copy");
  for (const Tensor& tensor : tensors) WriteTensorRecord(tensor, file);
  file.Commit();
  EXPECT_THAT(folder.Get("copy"), testing::StartsWith(kRecord));
  EXPECT_EQ(ReadTensorRecords(folder / "copy")[1].lod(), tensors[1].lod());
}

TEST(Records, RefuseABooleanThatIsNeitherTrueNorFalse) {
  const ScratchFolder folder;
  const std::string header = RecordHeader(Tensor::Zeros(DType::kBool, {2}));
  EXPECT_THAT([&] { ReadTensorRecords(folder.Put("w", header + "\1\2")); }, FailsSaying("neither 0 nor 1"));
}

TEST(Records, NameEveryTruncationAndWrongFile) {
  const ScratchFolder folder;
  for (size_t size = 1; size < kRecord.size(); ++size) {
    EXPECT_THAT([&] { ReadTensorRecords(folder.Put("w", kRecord + kRecord.substr(0, size))); },
                FailsSaying("weight 2: the file ends early"));
  }
  EXPECT_THAT([&] { ReadTensorRecords(folder.Put("w", "\x80\x02}q")); }, FailsSaying("pickle"));
  EXPECT_THAT([&] { ReadTensorRecords(folder.Put("w", "\n\4\x08\1")); }, FailsSaying("looks like a program"));
}

}  // namespace
}  // namespace pirlift
