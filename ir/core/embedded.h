#pragma once

#include <string_view>
#include <vector>

namespace pirlift {

// A file that the build compiled into the binary (pirlift_embed in cmake/helpers.cmake).
struct EmbeddedFile {
  std::string_view name;
  std::string_view bytes;
};

}  // namespace pirlift
