// The accelerators of this machine, with their compiled kernels.
#pragma once

#include <atomic>
#include <filesystem>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "kernels/xpu/drivers/driver.h"

namespace pirlift::xpu {

class Accelerator {
 public:
  // What calls have asked of the device so far. Weights and launch lists, which go up once, are not counted.
  struct Traffic {
    std::atomic<int64_t> launches;
    std::atomic<int64_t> uploads;
    std::atomic<int64_t> downloads;
  };

  // Binaries are kept in the folder `cache`, unless it is empty or cannot be written.
  Accelerator(std::unique_ptr<Driver> driver, std::filesystem::path cache)
      : driver_(std::move(driver)), cache_(std::move(cache)) {}

  Driver& driver() { return *driver_; }
  Traffic& traffic() { return traffic_; }
  // Compiled on first use.
  void* Kernel(const std::string& source);
  // The text of each kernel that has been used.
  std::vector<std::string> Sources();

 private:
  // Threads compile different kernels side by side.
  struct Entry {
    std::mutex mutex;
    void* kernel = nullptr;
  };

  void* LoadOrCompile(const std::string& source);

  std::unique_ptr<Driver> driver_;
  std::filesystem::path cache_;
  Traffic traffic_;
  std::mutex mutex_;
  std::map<std::string, Entry> kernels_;
};

struct Accelerators {
  std::vector<Accelerator*> found;   // OpenCL's, with GPUs first, and then CUDA's
  std::vector<std::string> missing;  // why a driver found none
};
// Starting a driver is slow, so it stops once it has `enough`.
Accelerators FindAccelerators(size_t enough = SIZE_MAX);

inline bool NamesAccelerator(std::string_view device) { return device == "xpu" || device.starts_with("xpu:"); }
// "xpu:N", or "xpu" for the first. Fails with what is missing.
Accelerator& GetAccelerator(std::string_view device);

}  // namespace pirlift::xpu
