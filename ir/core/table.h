#pragma once

#include <initializer_list>
#include <string_view>
#include <vector>

namespace pirlift {

// One file's share of a program-wide list, added at start-up, so that a new family edits no central file:
//   const RuleTable kRules = {{"concat", InferConcat}, {"split", InferSplit}};
template <class Entry>
class Table {
 public:
  Table(std::initializer_list<Entry> entries) { Storage().insert(Storage().end(), entries); }

  static const std::vector<Entry>& All() { return Storage(); }
  static const Entry* Find(std::string_view name) {
    for (const Entry& entry : Storage()) {
      if (entry.name == name) return &entry;
    }
    return nullptr;
  }

 private:
  static std::vector<Entry>& Storage() {
    static std::vector<Entry> entries;
    return entries;
  }
};

}  // namespace pirlift
