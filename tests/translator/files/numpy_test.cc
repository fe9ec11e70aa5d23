#include "translator/files/numpy.h"

#include "ir/core/budget.h"
#include "tests/translator/scratch_folder.h"
#include "translator/files/npy_encoding.h"

namespace pirlift {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;

std::string Npy(const std::string& dict, const std::string& elements) {
  return Text("\x93NUMPY\x02\0"s, static_cast<char>(dict.size()), "\0\0\0"s, dict, elements);
}

TEST(Npy, ReadsBigEndianFortranOrder) {
  const Tensor tensor =
      DecodeNpy(Npy("{'descr': '>i2', 'fortran_order': True, 'shape': (2L, 3L), }", "\0\1\0\4\0\2\0\5\0\3\1\0"s));
  EXPECT_THAT(tensor.shape(), ElementsAre(2, 3));
  EXPECT_THAT(tensor.ToInts(), ElementsAre(1, 2, 3, 4, 5, 256));
}

TEST(Npy, ReadsUnsignedTypes) {
  EXPECT_THAT(DecodeNpy(Npy("{'descr': '<u4', 'fortran_order': False, 'shape': ()}", "\xff\xff\xff\xff")).ToInts(),
              ElementsAre(4294967295));
  EXPECT_THAT(DecodeNpy(Npy("{'descr': '<u2', 'fortran_order': False, 'shape': (1,)}", "\xc0\x3f")).ToReals(),
              ElementsAre(1.5));
}

TEST(Npy, ReadsAnyByteButZeroAsTrue) {
  EXPECT_THAT(DecodeNpy(Npy("{'descr': '|b1', 'fortran_order': False, 'shape': (2,)}", "\x93\x01")).ToInts(),
              ElementsAre(1, 1));
}

TEST(Npy, RefusesObjectsAndShortFiles) {
  EXPECT_THAT([] { DecodeNpy(Npy("{'descr': '|O', 'fortran_order': False, 'shape': ()}", "")); },
              FailsSaying("Python objects"));
  EXPECT_THAT([] { DecodeNpy(Npy("{'descr': '<f4', 'fortran_order': False, 'shape': (9,)}", "abcd")); },
              FailsSaying("ends early"));
}

TEST(Npz, KeepsNamesAndLod) {
  const ScratchFolder folder;
  Tensor words = Tensor::FromInts(DType::kI32, {3, 1}, {7, 8, 9});
  words.set_lod({{0, 2}, {0, 1, 3}});
  WriteNpz({{"输入/words", words}, {"none", Tensor(DType::kF16, {0, 2})}}, folder / "t.npz");
  const NamedTensors read = ReadNpz(folder / "t.npz");
  ASSERT_EQ(read.size(), 2);
  EXPECT_EQ(read.at("none").ToString(), "f16[0,2]");
  EXPECT_EQ(read.at("输入/words").lod(), words.lod());
  EXPECT_THAT(read.at("输入/words").ToInts(), ElementsAre(7, 8, 9));
}

TEST(Npz, RefusesBadOffsetsAndDamage) {
  const ScratchFolder folder;
  WriteNpz({{"x", Tensor::Zeros(DType::kF32, {300})}, {"x.lod0", Tensor::FromInts(DType::kI64, {2}, {0, 4})}},
           folder / "t.npz");
  EXPECT_THAT([&] { ReadNpz(folder / "t.npz"); }, FailsSaying("must rise from 0 to 300"));
  std::string bytes = folder.Get("t.npz");
  bytes[500] = 1;
  EXPECT_THAT([&] { ReadNpz(folder.Put("flipped.npz", bytes)); }, FailsSaying("damaged"));
  EXPECT_THAT([&] { ReadNpz(folder.Put("short.npz", bytes.substr(0, 500))); }, FailsSaying("cut short"));
}

TEST(Npz, RefusesASizeThatTheFileCannotHoldBeforeReservingIt) {
  const ScratchFolder folder;
  WriteNpz({{"x", Tensor::Zeros(DType::kF32, {300})}}, folder / "t.npz");
  std::string bytes = folder.Get("t.npz");
  constexpr size_t kTopByteOfSize = 27;
  bytes[bytes.rfind("PK\1\2") + kTopByteOfSize] = 0x7f;
  const Budget budget(1 << 20, 0);
  const Budget::Scope limited(&budget);
  EXPECT_THAT([&] { ReadNpz(folder.Put("huge.npz", bytes)); }, FailsSaying("damaged"));
}

}  // namespace
}  // namespace pirlift
