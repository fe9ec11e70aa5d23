// The few entry points of CUDA's driver API and of NVRTC are declared here, so that the build needs no CUDA toolkit.
#include <mutex>

#include "kernels/xpu/drivers/driver.h"
#include "kernels/xpu/drivers/shared_library.h"

namespace pirlift::xpu {
namespace {

using Handle = void*;
using Address = uint64_t;

// CUlaunchAttribute and CUlaunchConfig.
struct LaunchAttribute {
  int id;
  alignas(8) std::array<unsigned, 16> value;
};
struct LaunchConfig {
  std::array<unsigned, 3> groups;
  std::array<unsigned, 3> lanes;
  unsigned shared_bytes;
  Handle stream;
  LaunchAttribute* attributes;
  unsigned attribute_count;
};

#define PIRLIFT_ENTRY(name, ...) int (*name)(__VA_ARGS__) = library.Find<int(__VA_ARGS__)>(#name)
struct CudaApi {
  SharedLibrary library{"libcuda.so.1"};
  PIRLIFT_ENTRY(cuInit, unsigned);
  PIRLIFT_ENTRY(cuDeviceGetCount, int*);
  PIRLIFT_ENTRY(cuDeviceGet, int*, int);
  PIRLIFT_ENTRY(cuDeviceGetName, char*, int, int);
  PIRLIFT_ENTRY(cuDeviceGetAttribute, int*, int, int);
  PIRLIFT_ENTRY(cuDevicePrimaryCtxRetain, Handle*, int);
  PIRLIFT_ENTRY(cuCtxSetCurrent, Handle);
  PIRLIFT_ENTRY(cuMemAlloc_v2, Address*, size_t);
  PIRLIFT_ENTRY(cuMemFree_v2, Address);
  PIRLIFT_ENTRY(cuMemcpyHtoD_v2, Address, const void*, size_t);
  PIRLIFT_ENTRY(cuMemcpyDtoH_v2, void*, Address, size_t);
  PIRLIFT_ENTRY(cuModuleLoadData, Handle*, const void*);
  PIRLIFT_ENTRY(cuModuleGetFunction, Handle*, Handle, const char*);
  PIRLIFT_ENTRY(cuFuncGetAttribute, int*, int, Handle);
  PIRLIFT_ENTRY(cuFuncSetAttribute, Handle, int, int);
  PIRLIFT_ENTRY(cuLaunchKernelEx, const LaunchConfig*, Handle, void**, void**);
  PIRLIFT_ENTRY(cuStreamCreate, Handle*, unsigned);
  PIRLIFT_ENTRY(cuStreamDestroy_v2, Handle);
  PIRLIFT_ENTRY(cuStreamBeginCapture_v2, Handle, int);
  PIRLIFT_ENTRY(cuStreamEndCapture, Handle, Handle*);
  PIRLIFT_ENTRY(cuGraphInstantiateWithFlags, Handle*, Handle, uint64_t);
  PIRLIFT_ENTRY(cuGraphDestroy, Handle);
  PIRLIFT_ENTRY(cuGraphLaunch, Handle, Handle);
  PIRLIFT_ENTRY(cuGraphExecDestroy, Handle);
};

struct NvrtcApi {
  SharedLibrary library{"libnvrtc.so", "libnvrtc.so.13", "libnvrtc.so.12"};
  PIRLIFT_ENTRY(nvrtcVersion, int*, int*);
  PIRLIFT_ENTRY(nvrtcCreateProgram, Handle*, const char*, const char*, int, const char* const*, const char* const*);
  PIRLIFT_ENTRY(nvrtcCompileProgram, Handle, int, const char* const*);
  PIRLIFT_ENTRY(nvrtcGetProgramLogSize, Handle, size_t*);
  PIRLIFT_ENTRY(nvrtcGetProgramLog, Handle, char*);
  PIRLIFT_ENTRY(nvrtcGetCUBINSize, Handle, size_t*);
  PIRLIFT_ENTRY(nvrtcGetCUBIN, Handle, char*);
  PIRLIFT_ENTRY(nvrtcDestroyProgram, Handle*);
};

constexpr int kOutOfMemory = 2;
constexpr int kCapabilityMajor = 75;
constexpr int kCapabilityMinor = 76;
constexpr int kMultiprocessors = 16;
constexpr int kMostSharedBytes = 97;
constexpr int kLaunchesClusters = 120;
constexpr int kStaticSharedBytes = 1;
constexpr int kMostDynamicSharedBytes = 8;
constexpr int kClusterDimension = 4;
constexpr int kPortableCluster = 8;
constexpr int kAmpere = 80;
constexpr unsigned kNonBlockingStream = 1;
constexpr int kThreadLocalCapture = 1;

const CudaApi& Cuda() {
  static const CudaApi api;
  return api;
}

const NvrtcApi& Nvrtc() {
  static const NvrtcApi api;
  return api;
}

void Check(int status, std::string_view action) {
  if (status == kOutOfMemory) Exhausted("out of device memory to ", action);
  Require(status == 0, "CUDA failed to ", action, ", with error ", status);
}

// Copies and graphs all go to the default stream, which keeps them in order.
class CudaDriver final : public Driver {
 public:
  explicit CudaDriver(int ordinal) {
    Check(Cuda().cuDeviceGet(&device_, ordinal), "find a device");
    architecture_ = 10 * Attribute(kCapabilityMajor) + Attribute(kCapabilityMinor);
    std::array<char, 256> name{};
    Check(Cuda().cuDeviceGetName(name.data(), name.size() - 1, device_), "name a device");
    int major = 0;
    int minor = 0;
    Nvrtc().nvrtcVersion(&major, &minor);
    description_ = Text("CUDA: ", name.data(), ", sm_", architecture_, ", NVRTC ", major, '.', minor);
  }

  std::string Describe() const override { return description_; }

  Capabilities capabilities() const override {
    return {.units = Attribute(kMultiprocessors),
            .shared_bytes = Attribute(kMostSharedBytes),
            .largest_cluster = Attribute(kLaunchesClusters) != 0 ? kPortableCluster : 1,
            .async_copies = architecture_ >= kAmpere,
            .tf32 = architecture_ >= kAmpere};
  }

  Buffer Allocate(int64_t bytes) override {
    Enter();
    Address address = 0;
    Check(Cuda().cuMemAlloc_v2(&address, bytes), Text("hold ", bytes, " bytes"));
    return Owned(reinterpret_cast<Handle>(address),
                 [](Handle memory) { return Cuda().cuMemFree_v2(reinterpret_cast<Address>(memory)); });
  }

  void Upload(const void* source, const Buffer& target, int64_t offset, int64_t bytes) override {
    Enter();
    Check(Cuda().cuMemcpyHtoD_v2(AddressOf(target) + offset, source, bytes), "upload a tensor");
  }

  void Download(const Buffer& source, int64_t offset, void* target, int64_t bytes) override {
    Enter();
    Check(Cuda().cuMemcpyDtoH_v2(target, AddressOf(source) + offset, bytes), "download a tensor");
  }

  std::string Compile(const std::string& source) override { return CompileWithNvrtc(source, architecture_); }

  void* Load(const std::string& binary) override {
    Enter();
    Handle module = nullptr;
    Handle kernel = nullptr;
    if (Cuda().cuModuleLoadData(&module, binary.data()) != 0) return nullptr;
    if (Cuda().cuModuleGetFunction(&kernel, module, "run") != 0) return nullptr;
    int taken = 0;
    Check(Cuda().cuFuncGetAttribute(&taken, kStaticSharedBytes, kernel), "describe a kernel");
    Check(Cuda().cuFuncSetAttribute(kernel, kMostDynamicSharedBytes, Attribute(kMostSharedBytes) - taken),
          "give a kernel shared memory");
    return kernel;
  }

  std::function<void()> Record(std::array<Buffer, 3> buffers, std::vector<Launch> launches) override {
    Enter();
    const std::shared_ptr<void> graph = Capture(buffers, launches);
    Handle executable = nullptr;
    Check(Cuda().cuGraphInstantiateWithFlags(&executable, graph.get(), 0), "build a graph");
    return [this, buffers = std::move(buffers), owned = Owned(executable, Cuda().cuGraphExecDestroy)] {
      Enter();
      Check(Cuda().cuGraphLaunch(owned.get(), nullptr), "run a graph");
    };
  }

 private:
  static Address AddressOf(const Buffer& buffer) { return reinterpret_cast<Address>(buffer.get()); }

  int Attribute(int attribute) const {
    int value = 0;
    Check(Cuda().cuDeviceGetAttribute(&value, attribute, device_), "describe a device");
    return value;
  }

  // Makes the device the calling thread's.
  void Enter() {
    const std::lock_guard lock(context_mutex_);
    if (context_ == nullptr) Check(Cuda().cuDevicePrimaryCtxRetain(&context_, device_), "open the device");
    Check(Cuda().cuCtxSetCurrent(context_), "select the device");
  }

  std::shared_ptr<void> Owned(Handle handle, int (*destroy)(Handle)) const {
    return {handle, [context = context_, destroy](Handle owned) {
              if (Cuda().cuCtxSetCurrent(context) == 0) destroy(owned);
            }};
  }

  std::shared_ptr<void> Capture(const std::array<Buffer, 3>& buffers, const std::vector<Launch>& launches) const {
    Handle stream = nullptr;
    Check(Cuda().cuStreamCreate(&stream, kNonBlockingStream), "make a stream");
    const std::shared_ptr<void> owned_stream = Owned(stream, Cuda().cuStreamDestroy_v2);
    Check(Cuda().cuStreamBeginCapture_v2(stream, kThreadLocalCapture), "begin a graph");
    std::array addresses = {AddressOf(buffers[0]), AddressOf(buffers[1]), AddressOf(buffers[2])};
    int status = 0;
    for (auto [kernel, grid, arguments] : launches) {
      LaunchAttribute cluster = {kClusterDimension, {static_cast<unsigned>(grid.cluster), 1, 1}};
      const LaunchConfig config = {{static_cast<unsigned>(grid.groups), 1, 1},
                                   {kGroupSize, 1, 1},
                                   static_cast<unsigned>(grid.pool_bytes),
                                   stream,
                                   &cluster,
                                   grid.cluster > 1 ? 1U : 0U};
      void* parameters[] = {&addresses[0], &addresses[1], &addresses[2], &arguments};
      status = Cuda().cuLaunchKernelEx(&config, kernel, parameters, nullptr);
      if (status != 0) break;
    }
    Handle graph = nullptr;
    Check(Cuda().cuStreamEndCapture(stream, &graph), "end a graph");
    std::shared_ptr<void> owned_graph = Owned(graph, Cuda().cuGraphDestroy);
    Check(status, "add a kernel to a graph");
    return owned_graph;
  }

  int device_ = 0;
  int architecture_ = 0;
  std::string description_;
  std::mutex context_mutex_;
  Handle context_ = nullptr;
};

}  // namespace

std::string CompileWithNvrtc(const std::string& source, int architecture) {
  const NvrtcApi& api = Nvrtc();
  Handle program = nullptr;
  Require(api.nvrtcCreateProgram(&program, source.c_str(), "kernel.cu", 0, nullptr, nullptr) == 0,
          "NVRTC failed to take a kernel's text");
  const std::string target = Text("--gpu-architecture=sm_", architecture);
  const std::array options = {target.c_str(), "--fmad=false", "--disable-warnings"};
  const bool compiled = api.nvrtcCompileProgram(program, options.size(), options.data()) == 0;
  size_t size = 0;
  (compiled ? api.nvrtcGetCUBINSize : api.nvrtcGetProgramLogSize)(program, &size);
  std::string output(size, '\0');
  (compiled ? api.nvrtcGetCUBIN : api.nvrtcGetProgramLog)(program, output.data());
  api.nvrtcDestroyProgram(&program);
  if (!compiled) Unsupported("NVRTC cannot compile a kernel:\n", output.c_str());
  return output;
}

std::vector<std::unique_ptr<Driver>> FindCudaDevices() {
  int count = 0;
  if (Cuda().cuInit(0) != 0 || Cuda().cuDeviceGetCount(&count) != 0 || count == 0) Unsupported("there is no GPU");
  std::vector<std::unique_ptr<Driver>> drivers;
  for (int ordinal = 0; ordinal < count; ++ordinal) drivers.push_back(std::make_unique<CudaDriver>(ordinal));
  return drivers;
}

}  // namespace pirlift::xpu
