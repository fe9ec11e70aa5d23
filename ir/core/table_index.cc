#include "ir/core/table_index.h"

#include <google/protobuf/io/coded_stream.h>

namespace pirlift {
namespace {

// The values of field 1 in a message whose fields are all length-delimited, up to `limit` of them.
std::vector<std::string_view> FirstFields(std::string_view message, size_t limit) {
  constexpr uint32_t kFirstFieldTag = 0x0a;
  google::protobuf::io::CodedInputStream stream(reinterpret_cast<const uint8_t*>(message.data()),
                                                static_cast<int>(message.size()));
  std::vector<std::string_view> fields;
  int size = 0;
  while (fields.size() < limit && stream.ReadTag() == kFirstFieldTag && stream.ReadVarintSizeAsInt(&size)) {
    fields.push_back(message.substr(stream.CurrentPosition(), size));
    stream.Skip(size);
  }
  return fields;
}

}  // namespace

std::vector<TableRecord> IndexRecords(const std::vector<EmbeddedFile>& files) {
  std::vector<TableRecord> records;
  for (const EmbeddedFile& file : files) {
    for (std::string_view bytes : FirstFields(file.bytes, SIZE_MAX)) {
      records.push_back({FirstFields(bytes, 1).at(0), file.name, bytes});
    }
  }
  std::stable_sort(records.begin(), records.end(), [](const auto& a, const auto& b) { return a.name < b.name; });
  return records;
}

}  // namespace pirlift
