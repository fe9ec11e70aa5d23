#pragma once

#include <cstring>
#include <string_view>

#include "ir/core/error.h"

namespace pirlift {

// Takes little-endian fields off the front of a file's bytes, and fails where they run out.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  bool done() const { return rest_.empty(); }

  std::string_view Take(uint64_t count, std::string_view what) {
    Require(count <= rest_.size(), "the file ends early: ", count, " bytes are needed for ", what, ", and ",
            rest_.size(), " are left; it was probably cut short, so download or export it again");
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  template <class T>
  T Read(std::string_view what) {
    T number;
    std::memcpy(&number, Take(sizeof(T), what).data(), sizeof(T));
    return number;
  }

 private:
  std::string_view rest_;
};

// The bytes of a number, as ByteReader::Read takes them.
template <class T>
std::string BytesOf(T number) {
  return {reinterpret_cast<const char*>(&number), sizeof(T)};
}

}  // namespace pirlift
