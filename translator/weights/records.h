// Paddle's tensor records: the content of .pdiparams files, and of the file per variable that Fluid wrote.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "ir/core/tensor.h"
#include "translator/files/mapped_file.h"
#include "translator/files/output_file.h"

namespace pirlift {

// Every record of a file, in order. The tensors point into a read-only mapping, and may be unaligned.
std::vector<Tensor> ReadTensorRecords(const MappedFile& file);
inline std::vector<Tensor> ReadTensorRecords(const std::filesystem::path& path) {
  return ReadTensorRecords(MappedFile(path));
}

// What stands in front of the elements.
std::string RecordHeader(const Tensor& tensor);
void WriteTensorRecord(const Tensor& tensor, OutputFile& file);

}  // namespace pirlift
