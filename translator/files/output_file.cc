#include "translator/files/output_file.h"

#include <unistd.h>

#include <cerrno>
#include <random>
#include <system_error>
#include <utility>

#include "ir/core/error.h"

namespace pirlift {
namespace {

namespace fs = std::filesystem;

// An unused name in the folder of `path`.
fs::path Sibling(const fs::path& path, std::string_view ending) {
  return path.parent_path() / Text(path.filename().string().substr(0, 200), ".", std::random_device()(), ending);
}

// Moves a file out of the way, and back unless it is dropped.
class SetAside {
 public:
  explicit SetAside(fs::path path) : path_(std::move(path)), aside_(Sibling(path_, ".old")) {
    if (std::rename(path_.c_str(), aside_.c_str()) == 0 || errno == ENOENT) return;
    const std::string reason = std::generic_category().message(errno);
    Fail("cannot replace ", Quoted(path_.string()), ": ", reason);
  }
  SetAside(const SetAside&) = delete;
  SetAside& operator=(const SetAside&) = delete;
  ~SetAside() {
    if (!dropped_) std::rename(aside_.c_str(), path_.c_str());
  }

  void Drop() {
    dropped_ = true;
    std::remove(aside_.c_str());
  }

 private:
  fs::path path_;
  fs::path aside_;
  bool dropped_ = false;
};

}  // namespace

OutputFile::OutputFile(fs::path target) : target_(std::move(target)), temporary_(Sibling(target_, ".part")) {
  std::error_code error;
  const fs::file_status status = fs::status(target_, error);
  Require(target_.has_filename() && (!fs::exists(status) || fs::is_regular_file(status)), "cannot write ",
          Quoted(target_.string()), ": it is a folder or a device, not a file");
  for (fs::path folder = target_.parent_path();
       !folder.empty() && fs::symlink_status(folder, error).type() == fs::file_type::not_found;
       folder = folder.parent_path()) {
    new_folders_.push_back(folder);
  }
  error.clear();
  if (!new_folders_.empty()) fs::create_directories(new_folders_.front(), error);
  if (!error) stream_ = std::fopen(temporary_.c_str(), "wxe");
  if (stream_ == nullptr) {
    const int error_number = error ? error.value() : errno;
    Discard();
    FailWith(error_number);
  }
}

OutputFile::~OutputFile() { Discard(); }

void OutputFile::Discard() {
  if (stream_ != nullptr) std::fclose(stream_);
  std::remove(temporary_.c_str());
  // A folder that holds anything stays.
  for (const fs::path& folder : new_folders_) std::remove(folder.c_str());
}

void OutputFile::Write(std::string_view bytes) {
  if (bytes.empty()) return;
  empty_ = false;
  if (std::fwrite(bytes.data(), 1, bytes.size(), stream_) != bytes.size()) FailWith(errno);
}

void OutputFile::Close() {
  if (stream_ == nullptr) return;
  // What replaces a file must be on the disk before that file goes. A new one is not worth the wait.
  if (Exists(target_) && (std::fflush(stream_) != 0 || (fsync(fileno(stream_)) != 0 && errno != EINVAL)))
    FailWith(errno);
  if (std::fclose(std::exchange(stream_, nullptr)) != 0) FailWith(errno);
}

void OutputFile::Commit() {
  Close();
  if (std::rename(temporary_.c_str(), target_.c_str()) != 0) FailWith(errno);
}

void OutputFile::CommitPair(OutputFile& program, OutputFile& weights) {
  program.Close();
  weights.Close();
  // The program leaves first and comes last, on the way back too.
  SetAside old_program(program.target_);
  SetAside old_weights(weights.target_);
  if (!weights.empty_) weights.Commit();
  try {
    program.Commit();
  } catch (const Error&) {
    std::remove(weights.target_.c_str());
    throw;
  }
  old_program.Drop();
  old_weights.Drop();
}

void OutputFile::FailWith(int error_number) const {
  Fail("cannot write ", Quoted(target_.string()), ": ", std::generic_category().message(error_number));
}

bool IsSameFile(const fs::path& a, const fs::path& b) {
  std::error_code ignored;
  return fs::equivalent(a, b, ignored);
}

bool Exists(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(path, ignored));
}

}  // namespace pirlift
