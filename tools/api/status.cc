#include "tools/api/internals.h"

namespace pirlift {
namespace {

constexpr std::pair<Error::Kind, absl::StatusCode> kCodes[] = {
    {Error::Kind::kInvalid, absl::StatusCode::kInvalidArgument},
    {Error::Kind::kBlocked, absl::StatusCode::kUnimplemented},
    {Error::Kind::kExhausted, absl::StatusCode::kResourceExhausted}};

}  // namespace

absl::Status CurrentStatus() {
  try {
    throw;
  } catch (const Error& error) {
    const auto* entry = std::ranges::find_if(kCodes, [&](const auto& pair) { return pair.first == error.kind(); });
    return {entry->second, error.what()};
  } catch (const std::bad_alloc&) {
    return absl::ResourceExhaustedError("out of memory");
  } catch (const std::filesystem::filesystem_error& error) {
    return absl::InvalidArgumentError(error.what());
  } catch (const std::exception& error) {
    return absl::InternalError(error.what());
  }
}

void Check(const absl::Status& status) {
  if (status.ok()) return;
  const auto* entry = std::ranges::find_if(kCodes, [&](const auto& pair) { return pair.second == status.code(); });
  throw Error(entry == std::end(kCodes) ? Error::Kind::kInvalid : entry->first, std::string{status.message()});
}

}  // namespace pirlift
