#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <mutex>

#include "kernels/xpu/drivers/driver.h"
#include "kernels/xpu/drivers/shared_library.h"

namespace pirlift::xpu {
namespace {

#define PIRLIFT_OPENCL(name) decltype(cl##name)* name = library.Find<decltype(cl##name)>("cl" #name)
struct Api {
  SharedLibrary library{"libOpenCL.so.1"};
  PIRLIFT_OPENCL(GetPlatformIDs);
  PIRLIFT_OPENCL(GetDeviceIDs);
  PIRLIFT_OPENCL(GetDeviceInfo);
  PIRLIFT_OPENCL(CreateContext);
  PIRLIFT_OPENCL(CreateCommandQueue);
  PIRLIFT_OPENCL(CreateBuffer);
  PIRLIFT_OPENCL(ReleaseMemObject);
  PIRLIFT_OPENCL(EnqueueWriteBuffer);
  PIRLIFT_OPENCL(EnqueueReadBuffer);
  PIRLIFT_OPENCL(CreateProgramWithSource);
  PIRLIFT_OPENCL(CreateProgramWithBinary);
  PIRLIFT_OPENCL(BuildProgram);
  PIRLIFT_OPENCL(GetProgramBuildInfo);
  PIRLIFT_OPENCL(GetProgramInfo);
  PIRLIFT_OPENCL(ReleaseProgram);
  PIRLIFT_OPENCL(CreateKernel);
  PIRLIFT_OPENCL(SetKernelArg);
  PIRLIFT_OPENCL(EnqueueNDRangeKernel);
};

const Api& Cl() {
  static const Api api;
  return api;
}

void Check(cl_int status, std::string_view action) {
  if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_INVALID_BUFFER_SIZE || status == CL_OUT_OF_HOST_MEMORY)
    Exhausted("out of device memory to ", action);
  Require(status == CL_SUCCESS, "OpenCL failed to ", action, ", with error ", status);
}

// The text that one of OpenCL's clGet...Info functions gives.
template <class Query, class... Subject>
std::string TextFrom(Query query, Subject... subject) {
  size_t size = 0;
  query(subject..., 0, nullptr, &size);
  std::vector<char> text(size + 1);
  query(subject..., size, text.data(), nullptr);
  return text.data();
}

class OpenClDriver final : public Driver {
 public:
  explicit OpenClDriver(cl_device_id device) : device_(device) {}

  std::string Describe() const override {
    return Text("OpenCL: ", TextFrom(Cl().GetDeviceInfo, device_, CL_DEVICE_NAME), ", driver ",
                TextFrom(Cl().GetDeviceInfo, device_, CL_DRIVER_VERSION));
  }

  Capabilities capabilities() const override {
    cl_uint units = 1;
    cl_ulong shared_bytes = 0;
    Cl().GetDeviceInfo(device_, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, nullptr);
    Cl().GetDeviceInfo(device_, CL_DEVICE_LOCAL_MEM_SIZE, sizeof shared_bytes, &shared_bytes, nullptr);
    return {units, static_cast<int64_t>(shared_bytes)};
  }

  Buffer Allocate(int64_t bytes) override {
    cl_int status = CL_SUCCESS;
    cl_mem memory = Cl().CreateBuffer(Context(), CL_MEM_READ_WRITE, bytes, nullptr, &status);
    Check(status, Text("hold ", bytes, " bytes"));
    return {memory, Cl().ReleaseMemObject};
  }

  void Upload(const void* source, const Buffer& target, int64_t offset, int64_t bytes) override {
    Check(Cl().EnqueueWriteBuffer(queue_, Memory(target), CL_TRUE, offset, bytes, source, 0, nullptr, nullptr),
          "upload a tensor");
  }

  void Download(const Buffer& source, int64_t offset, void* target, int64_t bytes) override {
    Check(Cl().EnqueueReadBuffer(queue_, Memory(source), CL_TRUE, offset, bytes, target, 0, nullptr, nullptr),
          "download a tensor");
  }

  std::string Compile(const std::string& source) override {
    const char* text = source.c_str();
    cl_int status = CL_SUCCESS;
    const OwnedProgram program(Cl().CreateProgramWithSource(Context(), 1, &text, nullptr, &status),
                               Cl().ReleaseProgram);
    Check(status, "take a kernel's text");
    if (!Build(program)) {
      Unsupported("OpenCL cannot compile a kernel:\n",
                  TextFrom(Cl().GetProgramBuildInfo, program.get(), device_, CL_PROGRAM_BUILD_LOG));
    }
    size_t size = 0;
    Check(Cl().GetProgramInfo(program.get(), CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr), "size a binary");
    std::string binary(size, '\0');
    char* bytes = binary.data();
    Check(Cl().GetProgramInfo(program.get(), CL_PROGRAM_BINARIES, sizeof bytes, &bytes, nullptr), "give a binary");
    return binary;
  }

  void* Load(const std::string& binary) override {
    const size_t size = binary.size();
    const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
    const OwnedProgram program(Cl().CreateProgramWithBinary(Context(), 1, &device_, &size, &bytes, nullptr, nullptr),
                               Cl().ReleaseProgram);
    return program && Build(program) ? Cl().CreateKernel(program.get(), "run", nullptr) : nullptr;
  }

  std::function<void()> Record(std::array<Buffer, 3> buffers, std::vector<Launch> launches) override {
    return [this, buffers = std::move(buffers), launches = std::move(launches)] {
      const std::lock_guard lock(arguments_mutex_);
      for (const Launch& launch : launches) Enqueue(buffers, launch);
    };
  }

 private:
  using OwnedProgram = std::unique_ptr<_cl_program, decltype(clReleaseProgram)*>;

  static cl_mem Memory(const Buffer& buffer) { return static_cast<cl_mem>(buffer.get()); }

  // Made on first use, so that listing devices opens none.
  cl_context Context() {
    const std::lock_guard lock(context_mutex_);
    if (queue_ != nullptr) return context_;
    cl_int status = CL_SUCCESS;
    context_ = Cl().CreateContext(nullptr, 1, &device_, nullptr, nullptr, &status);
    Check(status, "open the device");
    queue_ = Cl().CreateCommandQueue(context_, device_, 0, &status);
    Check(status, "make a queue");
    return context_;
  }

  bool Build(const OwnedProgram& program) const {
    cl_device_fp_config floats = 0;
    Cl().GetDeviceInfo(device_, CL_DEVICE_SINGLE_FP_CONFIG, sizeof floats, &floats, nullptr);
    const bool exact = (floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0;
    const char* options = exact ? "-w -cl-fp32-correctly-rounded-divide-sqrt" : "-w";
    return Cl().BuildProgram(program.get(), 1, &device_, options, nullptr, nullptr) == CL_SUCCESS;
  }

  void Enqueue(const std::array<Buffer, 3>& buffers, const Launch& launch) {
    auto* kernel = static_cast<cl_kernel>(launch.kernel);
    for (cl_uint i = 0; i < buffers.size(); ++i) {
      cl_mem memory = Memory(buffers[i]);
      Check(Cl().SetKernelArg(kernel, i, sizeof(cl_mem), &memory), "pass a buffer");
    }
    Check(Cl().SetKernelArg(kernel, buffers.size(), sizeof launch.arguments, &launch.arguments), "pass arguments");
    const size_t lanes = kGroupSize;
    const size_t items = launch.grid.groups * lanes;
    Check(Cl().EnqueueNDRangeKernel(queue_, kernel, 1, nullptr, &items, &lanes, 0, nullptr, nullptr), "run a kernel");
  }

  cl_device_id device_;
  std::mutex context_mutex_;
  cl_context context_ = nullptr;
  cl_command_queue queue_ = nullptr;
  std::mutex arguments_mutex_;  // a kernel object holds its arguments, and threads share it
};

}  // namespace

std::vector<std::unique_ptr<Driver>> FindOpenClDevices() {
  cl_uint count = 0;
  Cl().GetPlatformIDs(0, nullptr, &count);
  std::vector<cl_platform_id> platforms(count);
  Cl().GetPlatformIDs(count, platforms.data(), nullptr);
  std::vector<std::unique_ptr<Driver>> drivers;
  for (const cl_device_type kind : {CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_ACCELERATOR, CL_DEVICE_TYPE_CPU}) {
    for (cl_platform_id platform : platforms) {
      if (Cl().GetDeviceIDs(platform, kind, 0, nullptr, &count) != CL_SUCCESS) continue;
      std::vector<cl_device_id> devices(count);
      Check(Cl().GetDeviceIDs(platform, kind, count, devices.data(), nullptr), "list its devices");
      for (cl_device_id device : devices) drivers.push_back(std::make_unique<OpenClDriver>(device));
    }
  }
  if (drivers.empty()) Unsupported("no platform has a device; install your GPU's OpenCL driver, or pocl-opencl-icd");
  return drivers;
}

}  // namespace pirlift::xpu
