#include "kernels/xpu/accelerator.h"

#define XXH_INLINE_ALL
#include <unistd.h>
#include <xxhash.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "ir/core/error.h"

namespace pirlift::xpu {
namespace {

namespace fs = std::filesystem;

std::string Digest(const std::string& bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return Text(hash.high64, '-', hash.low64);
}

fs::path CacheFolder() {
  const std::pair<const char*, const char*> places[] = {
      {"PIRLIFT_CACHE", "kernels"}, {"XDG_CACHE_HOME", "pirlift/kernels"}, {"HOME", ".cache/pirlift/kernels"}};
  for (const auto& [variable, below] : places) {
    if (const char* root = std::getenv(variable); root != nullptr && *root != '\0') return fs::path(root) / below;
  }
  return {};
}

// An entry is a line with the digest of its name and the binary, then the binary. A damaged one reads as empty.
std::string ReadEntry(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::string digest;
  std::getline(file, digest);
  std::ostringstream binary;
  binary << file.rdbuf();
  return digest == Digest(path.filename().string() + binary.str()) ? binary.str() : "";
}

// A cache that cannot be written only costs time, so failures are dropped.
void WriteEntry(const fs::path& path, const std::string& binary) {
  std::error_code ignored;
  fs::create_directories(path.parent_path(), ignored);
  const fs::path temporary = Text(path.string(), '.', getpid());
  std::ofstream(temporary, std::ios::binary) << Digest(path.filename().string() + binary) << '\n' << binary;
  fs::rename(temporary, path, ignored);
  fs::remove(temporary, ignored);
}

// Never destroyed: a vendor's library may already have shut down by then.
template <auto kFindDevices>
const std::vector<Accelerator*>& Found() {
  static const auto* const found = [] {
    auto drivers = kFindDevices();
    auto* all = new std::vector<Accelerator*>;
    for (auto& driver : drivers) all->push_back(new Accelerator(std::move(driver), CacheFolder()));
    return all;
  }();
  return *found;
}

}  // namespace

void* Accelerator::Kernel(const std::string& source) {
  std::unique_lock lock(mutex_);
  Entry& entry = kernels_[source];
  lock.unlock();
  const std::lock_guard compiling(entry.mutex);
  if (entry.kernel == nullptr) entry.kernel = LoadOrCompile(source);
  return entry.kernel;
}

std::vector<std::string> Accelerator::Sources() {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> sources;
  for (auto& [source, entry] : kernels_) {
    const std::lock_guard compiling(entry.mutex);
    if (entry.kernel != nullptr) sources.push_back(source);
  }
  return sources;
}

void* Accelerator::LoadOrCompile(const std::string& source) {
  const fs::path entry = cache_ / Digest(driver_->Describe() + source);
  if (const std::string kept = cache_.empty() ? "" : ReadEntry(entry); !kept.empty()) {
    if (void* kernel = driver_->Load(kept)) return kernel;
  }
  const std::string binary = driver_->Compile(source);
  void* kernel = driver_->Load(binary);
  if (kernel == nullptr) Unsupported("the device refuses a kernel that its own compiler made");
  if (!cache_.empty()) WriteEntry(entry, binary);
  return kernel;
}

Accelerators FindAccelerators(size_t enough) {
  Accelerators all;
  for (const auto& [api, find] :
       {std::pair("OpenCL", &Found<FindOpenClDevices>), std::pair("CUDA", &Found<FindCudaDevices>)}) {
    try {
      if (all.found.size() < enough) all.found.append_range(find());
    } catch (const Error& error) {
      all.missing.push_back(Text(api, ": ", error.what()));
    }
  }
  return all;
}

Accelerator& GetAccelerator(std::string_view device) {
  const auto [found, missing] = FindAccelerators(device == "xpu" || device == "xpu:0" ? 1 : SIZE_MAX);
  if (found.empty()) Unsupported("there is no accelerator (", missing.at(0), "; ", missing.at(1), ')');
  if (device == "xpu") return *found[0];
  for (size_t i = 0; i < found.size(); ++i) {
    if (device == Text("xpu:", i)) return *found[i];
  }
  Fail("there is no device ", Quoted(device), "; the last is xpu:", found.size() - 1);
}

}  // namespace pirlift::xpu
