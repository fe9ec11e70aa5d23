#include "translator/weights/records.h"

#include "proto/framework.pb.h"
#include "translator/files/byte_reader.h"
#include "translator/files/file_kind.h"

namespace pirlift {
namespace {

constexpr uint32_t kRecordVersion = 0;
constexpr uint64_t kMostLodLevels = 64;

void RequireSound(bool holds) { Require(holds, "this is not a dense tensor's record; the file is damaged"); }

Lod ReadLod(ByteReader& reader) {
  const auto levels = reader.Read<uint64_t>("a record's header");
  RequireSound(levels <= kMostLodLevels);
  Lod lod(levels);
  for (Ints& offsets : lod) {
    const std::string_view bytes = reader.Take(reader.Read<uint64_t>("a LoD level"), "a LoD level");
    RequireSound(bytes.size() % sizeof(int64_t) == 0);
    offsets.resize(bytes.size() / sizeof(int64_t));
    std::copy(bytes.begin(), bytes.end(), reinterpret_cast<char*>(offsets.data()));
  }
  return lod;
}

Tensor ReadRecord(ByteReader& reader, const MappedFile& file) {
  RequireSound(reader.Read<uint32_t>("a record's header") == kRecordVersion);
  Lod lod = ReadLod(reader);
  RequireSound(reader.Read<uint32_t>("a record's header") == kRecordVersion);
  const std::string_view encoded = reader.Take(reader.Read<uint32_t>("a record's header"), "a tensor's type");
  wire::TensorDesc desc;
  RequireSound(encoded.size() <= INT32_MAX && desc.ParseFromArray(encoded.data(), static_cast<int>(encoded.size())) &&
               desc.has_data_type() && desc.data_type() >= 0);

  const DType dtype = DTypeOfCode(desc.data_type());
  const Ints shape(desc.dims().begin(), desc.dims().end());
  const std::string_view elements = reader.Take(ByteSize(dtype, shape), Text(ShortNameOf(dtype), shape));
  Require(dtype != DType::kBool || std::ranges::all_of(elements, [](char byte) { return byte == 0 || byte == 1; }),
          "a boolean is neither 0 nor 1; the file is damaged");
  Tensor tensor(dtype, shape, {file.owner(), const_cast<char*>(elements.data())});
  if (!lod.empty()) CheckLod(lod, shape.empty() ? 0 : shape[0]);
  tensor.set_lod(std::move(lod));
  return tensor;
}

void RequireRecords(const std::filesystem::path& path, std::string_view bytes) {
  const std::string name = Quoted(path.string());
  if (const auto foreign = DescribeForeignFile(bytes)) Fail(name, " is ", *foreign);
  const bool json_program = bytes.substr(0, 256).contains("\"base_code\"");
  if (const auto text = DescribeText(bytes); text && !json_program) Fail(name, " is not weights, but ", *text);
  Require(bytes[0] != '\n' && !json_program, name,
          " looks like a program, not like weights; the program comes first, and its weights after --params");
  Require(bytes[0] == 0, name,
          " is not a Paddle weights file; give the .pdiparams file that was exported with the model");
}

}  // namespace

std::vector<Tensor> ReadTensorRecords(const MappedFile& file) {
  RequireRecords(file.path(), file.bytes());
  std::vector<Tensor> tensors;
  try {
    for (ByteReader reader(file.bytes()); !reader.done();) tensors.push_back(ReadRecord(reader, file));
  } catch (const Error& error) {
    throw error.At(Text(Quoted(file.path().string()), ", weight ", tensors.size() + 1));
  }
  return tensors;
}

std::string RecordHeader(const Tensor& tensor) {
  std::string header = BytesOf(kRecordVersion) + BytesOf<uint64_t>(tensor.lod().size());
  for (const Ints& offsets : tensor.lod()) {
    header += BytesOf<uint64_t>(offsets.size() * sizeof(int64_t));
    for (const int64_t offset : offsets) header += BytesOf(offset);
  }
  wire::TensorDesc desc;
  desc.set_data_type(CodeOf(tensor.dtype()));
  desc.mutable_dims()->Add(tensor.shape().begin(), tensor.shape().end());
  const std::string encoded = desc.SerializeAsString();
  return header + BytesOf(kRecordVersion) + BytesOf<uint32_t>(encoded.size()) + encoded;
}

void WriteTensorRecord(const Tensor& tensor, OutputFile& file) {
  file.Write(RecordHeader(tensor));
  file.Write({reinterpret_cast<const char*>(tensor.bytes()), static_cast<size_t>(tensor.byte_size())});
}

}  // namespace pirlift
