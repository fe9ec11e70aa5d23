#include "translator/targets/release.h"

#include "ir/core/error.h"

namespace pirlift {

Release ParseRelease(std::string_view text) {
  const std::string_view minor = text.substr(0, text.find('.', 2));
  if (minor == "2.6") return Release::kPaddle26;
  if (minor == "3.0" || minor == "3.1" || minor == "3.2") return Release::kPaddle30;
  Require(minor == "3.3", "pirlift writes for Paddle 2.6 (legacy) and 3.0 to 3.3 (PIR), not for ", Quoted(text));
  return Release::kPaddle33;
}

std::string_view NameOf(Release release) {
  if (release == Release::kPaddle26) return "Paddle 2.6";
  return release == Release::kPaddle30 ? "Paddle 3.0" : "Paddle 3.3";
}

}  // namespace pirlift
