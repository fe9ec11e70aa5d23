#pragma once

#include <algorithm>
#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

#include "ir/core/embedded.h"

namespace pirlift {

// One record of a compiled table (proto/tables.proto), still in its wire form.
struct TableRecord {
  std::string_view name;  // its first field
  std::string_view family;
  std::string_view bytes;
};

// The records of `files`, sorted by name.
std::vector<TableRecord> IndexRecords(const std::vector<EmbeddedFile>& files);

// Parses a record on first use, since a model needs a few dozen of some thousand.
template <class Parsed>
class TableIndex {
 public:
  using Parser = Parsed (*)(const TableRecord&);

  TableIndex(const std::vector<EmbeddedFile>& files, Parser parse)
      : records_(IndexRecords(files)), slots_(records_.size()), parse_(parse) {}

  const Parsed* Find(std::string_view name) {
    const auto found =
        std::lower_bound(records_.begin(), records_.end(), name,
                         [](const TableRecord& record, std::string_view key) { return record.name < key; });
    return found == records_.end() || found->name != name ? nullptr : At(found - records_.begin());
  }

  std::vector<const Parsed*> All() {
    std::vector<const Parsed*> all;
    for (size_t i = 0; i < records_.size(); ++i) all.push_back(At(i));
    return all;
  }

 private:
  struct Slot {
    std::once_flag once;
    std::unique_ptr<Parsed> parsed;
  };

  const Parsed* At(size_t index) {
    Slot& slot = slots_[index];
    std::call_once(slot.once, [&] { slot.parsed = std::make_unique<Parsed>(parse_(records_[index])); });
    return slot.parsed.get();
  }

  std::vector<TableRecord> records_;
  std::vector<Slot> slots_;
  Parser parse_;
};

}  // namespace pirlift
