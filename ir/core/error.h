// Failures that a file or a caller can cause. They are thrown inside the library, and the public API turns them into
// absl::Status.
#pragma once

#include <exception>
#include <string>
#include <utility>

#include "ir/core/text.h"

namespace pirlift {

class Error : public std::exception {
 public:
  enum class Kind {
    kInvalid,    // bad usage, a bad file or a bad input
    kBlocked,    // a sound model that needs something pirlift or the target lacks
    kExhausted,  // past a limit of size, memory or time
  };

  Error(Kind kind, std::string message) : kind_(kind), message_(std::move(message)) {}

  Kind kind() const { return kind_; }
  const char* what() const noexcept override { return message_.c_str(); }

  // The same failure, with where it happened in front.
  Error At(std::string_view place) const { return {kind_, Text(place, ": ", message_)}; }

 private:
  Kind kind_;
  std::string message_;
};

template <class... Parts>
[[noreturn, gnu::noinline, gnu::cold]] void Fail(const Parts&... parts) {
  throw Error(Error::Kind::kInvalid, Text(parts...));
}

template <class... Parts>
[[noreturn, gnu::noinline, gnu::cold]] void Unsupported(const Parts&... parts) {
  throw Error(Error::Kind::kBlocked, Text(parts...));
}

template <class... Parts>
[[noreturn, gnu::noinline, gnu::cold]] void Exhausted(const Parts&... parts) {
  throw Error(Error::Kind::kExhausted, Text(parts...));
}

template <class... Parts>
void Require(bool holds, const Parts&... otherwise) {
  if (!holds) Fail(otherwise...);
}

}  // namespace pirlift
