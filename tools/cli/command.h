// A subcommand: its flags as data, and what it does. Only main.cc includes the flag parser, which is slow to compile.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "ir/core/table.h"

namespace pirlift {

struct Flag {
  std::string names;  // "-o,--output", or a bare word for a positional argument
  std::string help;
  // An int64_t is a size in bytes, which may have a unit.
  std::variant<bool*, int*, int64_t*, double*, std::string*, std::vector<std::string>*> target;
  bool required = false;
};

class Command {
 public:
  virtual ~Command() = default;
  virtual std::vector<Flag> Flags() = 0;
  // Returns the exit status.
  virtual int Run() = 0;
};

struct CommandEntry {
  std::string_view name;
  std::string_view summary;
  std::string_view example;
  std::unique_ptr<Command> (*make)();
};
using CommandTable = Table<CommandEntry>;

template <class T>
std::unique_ptr<Command> MakeCommand() {
  return std::make_unique<T>();
}

inline std::vector<Flag> operator+(std::vector<Flag> head, const std::vector<Flag>& tail) {
  head.insert(head.end(), tail.begin(), tail.end());
  return head;
}

// To standard output.
void Print(std::string_view text);

}  // namespace pirlift
