#include "translator/files/numpy.h"

#include <zip.h>

#include <deque>

#include "translator/files/file_kind.h"
#include "translator/files/mapped_file.h"
#include "translator/files/npy_encoding.h"
#include "translator/files/output_file.h"

namespace pirlift {
namespace {

using Archive = std::unique_ptr<zip_t, decltype(&zip_discard)>;
constexpr std::string_view kExtension = ".npy";

std::string LodKey(const std::string& name, int64_t level) { return Text(name, ".lod", level); }

Tensor ReadEntry(zip_t* archive, const zip_stat_t& entry, uint64_t archive_bytes) {
  // NumPy stores or deflates, and deflating shrinks nothing by more than this.
  constexpr uint64_t kBestDeflation = 1032;
  Require(entry.size / (entry.comp_method == ZIP_CM_STORE ? 1 : kBestDeflation) <= archive_bytes,
          "the archive is damaged");
  const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(zip_fopen_index(archive, entry.index, 0), zip_fclose);
  Require(file != nullptr, zip_strerror(archive));
  const auto size = static_cast<int64_t>(entry.size);
  Tensor buffer(DType::kU8, {size});
  // Reading past the end makes libzip check the CRC.
  char extra = 0;
  Require(zip_fread(file.get(), buffer.bytes(), size) == size && zip_fread(file.get(), &extra, 1) == 0,
          "the archive is damaged");
  return DecodeNpy({reinterpret_cast<const char*>(buffer.bytes()), entry.size});
}

// Moves the arrays NAME.lod0, NAME.lod1, ... into the tensor NAME.
void AttachLod(const std::string& name, Tensor& tensor, NamedTensors& tensors) {
  Lod lod;
  while (const auto level = tensors.extract(LodKey(name, lod.count()))) {
    const Tensor& offsets = level.mapped();
    Require(IsInteger(offsets.dtype()) && offsets.rank() == 1, Quoted(level.key()),
            " must be a list of integer offsets, but is ", offsets);
    lod.push_back(offsets.ToInts());
  }
  CheckLod(lod, tensor.rank() > 0 ? tensor.dim(0) : 0);
  tensor.set_lod(std::move(lod));
}

Archive OpenToRead(const std::filesystem::path& path) {
  const MappedFile file(path);
  const std::string name = Quoted(path.string());
  if (!file.bytes().starts_with("PK")) {
    Fail(name, " is ", DescribeForeignFile(file.bytes()).value_or("not an .npz archive; save one with numpy.savez"));
  }
  Archive archive(zip_open(path.c_str(), ZIP_RDONLY, nullptr), zip_discard);
  Require(archive != nullptr, name, " is a damaged .npz archive; it was probably cut short");
  return archive;
}

}  // namespace

Tensor ReadNpy(const std::filesystem::path& path) {
  const MappedFile file(path);
  try {
    return DecodeNpy(file.bytes());
  } catch (const Error& error) {
    throw error.At(Quoted(path.string()));
  }
}

NamedTensors ReadNpz(const std::filesystem::path& path) {
  const Archive archive = OpenToRead(path);
  NamedTensors tensors;
  std::string current;
  try {
    for (int64_t index = 0; index < zip_get_num_entries(archive.get(), 0); ++index) {
      zip_stat_t entry;
      Require(zip_stat_index(archive.get(), index, ZIP_FL_ENC_RAW, &entry) == 0, "the archive is damaged");
      current = entry.name;
      if (current.ends_with(kExtension)) current.resize(current.size() - kExtension.size());
      tensors[current] = ReadEntry(archive.get(), entry, std::filesystem::file_size(path));
    }
    for (auto& [name, tensor] : tensors) {
      current = name;
      AttachLod(name, tensor, tensors);
    }
  } catch (const Error& error) {
    throw error.At(Text(Quoted(path.string()), ", array ", Quoted(current)));
  }
  return tensors;
}

void WriteNpz(const NamedTensors& tensors, const std::filesystem::path& path) {
  NamedTensors arrays = tensors;
  for (const auto& [name, tensor] : tensors) {
    for (int64_t level = 0; level < tensor.lod().count(); ++level) {
      const Ints& offsets = tensor.lod()[level];
      arrays[LodKey(name, level)] = Tensor::FromInts(DType::kI64, {offsets.count()}, offsets);
    }
  }
  Require(!arrays.empty(), "there is nothing to write to ", Quoted(path.string()));

  OutputFile file(path);
  std::deque<std::string> headers;  // libzip reads them on closing
  Archive archive(zip_open(file.temporary().c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr), zip_discard);
  Require(archive != nullptr, "cannot write ", Quoted(path.string()));
  const auto check = [&](bool done) {
    if (!done) Fail("cannot write ", Quoted(path.string()), ": ", zip_strerror(archive.get()));
  };
  for (auto& [name, tensor] : arrays) {
    std::string& header = headers.emplace_back(NpyHeader(tensor));
    const zip_buffer_fragment_t parts[] = {
        {reinterpret_cast<uint8_t*>(header.data()), header.size()},
        {reinterpret_cast<uint8_t*>(tensor.bytes()), static_cast<uint64_t>(tensor.byte_size())}};
    zip_source_t* source = zip_source_buffer_fragment(archive.get(), parts, tensor.size() > 0 ? 2 : 1, 0);
    const int64_t index = zip_file_add(archive.get(), Text(name, kExtension).c_str(), source, ZIP_FL_ENC_GUESS);
    if (index < 0) zip_source_free(source);
    check(index >= 0 && zip_set_file_compression(archive.get(), index, ZIP_CM_STORE, 0) == 0);
  }
  check(zip_close(archive.get()) == 0);
  std::ignore = archive.release();
  file.Commit();
}

}  // namespace pirlift
