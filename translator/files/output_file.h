#pragma once

#include <cstdio>
#include <filesystem>
#include <string_view>
#include <vector>

namespace pirlift {

// A file that appears whole or not at all: it is written under a temporary name beside its target, and removed, with
// any folders made for it, unless it is committed.
class OutputFile {
 public:
  explicit OutputFile(std::filesystem::path target);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void Write(std::string_view bytes);
  // Ends the writing, after which temporary() can be read.
  void Close();
  void Commit();
  // Commits both so that, whenever the process stops, no program stands beside weights that are not its own, and an
  // earlier pair is not lost. Empty `weights` leave no file, as Paddle refuses an empty one.
  static void CommitPair(OutputFile& program, OutputFile& weights);

  const std::filesystem::path& temporary() const { return temporary_; }

 private:
  void Discard();
  [[noreturn]] void FailWith(int error_number) const;

  std::filesystem::path target_;
  std::filesystem::path temporary_;
  std::vector<std::filesystem::path> new_folders_;  // innermost first
  std::FILE* stream_ = nullptr;
  bool empty_ = true;
};

// False if either is missing.
bool IsSameFile(const std::filesystem::path& a, const std::filesystem::path& b);
// A dangling link counts.
bool Exists(const std::filesystem::path& path);

}  // namespace pirlift
