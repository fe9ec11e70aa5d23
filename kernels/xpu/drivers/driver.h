// What the xpu device needs of an accelerator's API. docs/devices.md says how to add a driver.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace pirlift::xpu {

// Every kernel is launched in groups of this many lanes.
inline constexpr int64_t kGroupSize = 128;

// Device memory, which is freed with its last owner.
using Buffer = std::shared_ptr<void>;

struct Grid {
  Grid(int64_t groups, int64_t cluster = 1, int64_t pool_bytes = 0)
      : groups(groups), cluster(cluster), pool_bytes(pool_bytes) {}

  int64_t groups;
  int64_t cluster;     // how many neighbouring groups can read each other's shared memory
  int64_t pool_bytes;  // of the kernel's SHARED_POOL
};

// A kernel's parameters are the three buffers of its list and then `arguments`.
struct Launch {
  void* kernel;
  Grid grid;
  int64_t arguments;
};

struct Capabilities {
  int64_t units = 1;  // that run groups side by side
  int64_t shared_bytes = 0;
  int64_t largest_cluster = 1;
  bool async_copies = false;
  bool tf32 = false;
};

// One device. Any number of threads may call it, and the device does what they ask in the order that they ask it.
class Driver {
 public:
  virtual ~Driver() = default;

  // The API, the device and the versions that a compiled kernel depends on.
  virtual std::string Describe() const = 0;
  virtual Capabilities capabilities() const = 0;
  // Fails as Exhausted if the device has no room.
  virtual Buffer Allocate(int64_t bytes) = 0;
  // Both return once the host's memory is free to use.
  virtual void Upload(const void* source, const Buffer& target, int64_t offset, int64_t bytes) = 0;
  virtual void Download(const Buffer& source, int64_t offset, void* target, int64_t bytes) = 0;
  // The binary of a text that defines the kernel `run`. Fails with the compiler's log.
  virtual std::string Compile(const std::string& source) = 0;
  // That kernel, for the life of the process, or null if the device refuses the binary.
  virtual void* Load(const std::string& binary) = 0;
  // A function that starts the launches, without waiting for them.
  virtual std::function<void()> Record(std::array<Buffer, 3> buffers, std::vector<Launch> launches) = 0;
};

// Each fails with what is missing if it finds no device.
std::vector<std::unique_ptr<Driver>> FindOpenClDevices();
std::vector<std::unique_ptr<Driver>> FindCudaDevices();

// Needs NVRTC, but no GPU. `architecture` is 90 for compute capability 9.0.
std::string CompileWithNvrtc(const std::string& source, int architecture);

}  // namespace pirlift::xpu
