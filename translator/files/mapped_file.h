#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

namespace pirlift {

// A file's bytes, mapped read-only. Copies share the mapping.
class MappedFile {
 public:
  explicit MappedFile(const std::filesystem::path& path);
  // Bytes that came from no file. `name` stands for the path in messages.
  MappedFile(std::filesystem::path name, std::string bytes);

  const std::filesystem::path& path() const { return path_; }
  std::string_view bytes() const { return bytes_; }
  // Keeps the bytes alive.
  const std::shared_ptr<void>& owner() const { return owner_; }

 private:
  std::filesystem::path path_;
  std::string_view bytes_;
  std::shared_ptr<void> owner_;
};

}  // namespace pirlift
