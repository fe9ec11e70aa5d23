#include "translator/files/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "ir/core/error.h"
#include "ir/core/mapped_pages.h"

namespace pirlift {

MappedFile::MappedFile(std::filesystem::path name, std::string bytes) : path_(std::move(name)) {
  const auto kept = std::make_shared<std::string>(std::move(bytes));
  bytes_ = *kept;
  owner_ = kept;
}

MappedFile::MappedFile(const std::filesystem::path& path) : path_(path) {
  const auto fail = [&](int reason) {
    Fail("cannot read ", Quoted(path.string()), ": ", std::generic_category().message(reason));
  };
  // Without O_NONBLOCK, opening a pipe waits for a writer.
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) {
    const int reason = errno;
    std::error_code no_link;
    const std::filesystem::path target = std::filesystem::read_symlink(path, no_link);
    Require(no_link || reason != ENOENT, Quoted(path.string()), " is a link to ", Quoted(target.string()),
            ", which does not exist");
    fail(reason);
  }
  const absl::Cleanup close_it = [descriptor] { close(descriptor); };

  struct stat status{};
  if (fstat(descriptor, &status) != 0) fail(errno);
  Require(!S_ISDIR(status.st_mode), Quoted(path.string()), " is a folder, where a file was expected");
  Require(S_ISREG(status.st_mode), Quoted(path.string()), " is a pipe or a device; save it to a file first");
  const size_t size = status.st_size;
  if (size == 0) return;

  void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  if (start == MAP_FAILED) fail(errno);
  owner_ = {start, Unmap{size}};
  bytes_ = {static_cast<const char*>(start), size};
}

}  // namespace pirlift
