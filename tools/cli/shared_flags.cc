#include "tools/cli/shared_flags.h"

#include "kernels/executor/seeded_inputs.h"
#include "tools/tasks/edits.h"
#include "translator/files/numpy.h"

namespace pirlift {

std::vector<Flag> ModelFlags::Flags() {
  return {
      {"model", "A model file of any format, a prefix, or a folder that holds one model", &model, true},
      {"--params", "The weights file or folder, if it is not beside the model", &params},
      {"--shape", "[NAME=]1,3,224,224: an input's shape; a word in place of a number leaves that size free", &shapes}};
}

LoadOptions ModelFlags::Options(LoadOptions::Weights weights) const {
  return {.weights = weights, .params = params, .shapes = ParseShapes(shapes)};
}

Program ModelFlags::Load(LoadOptions::Weights weights) const { return LoadProgram(model, Options(weights)); }

std::vector<Flag> DeviceFlags::Flags() {
  return {{"--device", "cpu (the default), xpu or xpu:N for an accelerator, or reference for the plain interpreter",
           &options.device},
          {"--no-fallback", "Fail rather than run an op on the CPU because the accelerator has no kernel for it",
           &options.no_fallback},
          {"--precision", "f32 (the default), or tf32 to let a GPU round the operands of products to 11 bits",
           &options.precision},
          {"--threads", "How many threads to use; all cores by default", &options.threads},
          {"--max-memory", "Fail rather than hold more than this in tensors, such as 512M or 4G", &options.max_memory},
          {"--timeout", "Fail if one run of the model takes more than this many seconds", &options.timeout}};
}

std::vector<Flag> InputFlags::Flags() {
  return {{"--inputs", "An .npz file with each input under its name; without any inputs, seeded random ones", &archive},
          {"--input", "[NAME=]FILE.npy: one input", &files}};
}

namespace {

// Where the = of NAME=FILE is, or npos if all of it is a file.
size_t EndOfName(const std::string& input) {
  return std::filesystem::exists(input) ? std::string::npos : input.find('=');
}

}  // namespace

Strings InputFlags::Paths() const {
  Strings paths = {archive};
  for (const std::string& file : files) paths.push_back(file.substr(EndOfName(file) + 1));
  return paths;
}

NamedTensors InputFlags::Read(const Program& program) const {
  if (!given()) return SeededInputs(program);
  NamedTensors tensors = archive.empty() ? NamedTensors() : ReadNpz(archive);
  for (const std::string& file : files) {
    const size_t equals = EndOfName(file);
    const std::vector<Operation*> inputs = program.inputs();
    Require(equals != std::string::npos || inputs.size() == 1, "the model has ", inputs.size(),
            " inputs, so --input must name one: NAME=FILE.npy");
    tensors[equals == std::string::npos ? NameOf(*inputs[0]) : file.substr(0, equals)] =
        ReadNpy(file.substr(equals + 1));
  }
  return tensors;
}

}  // namespace pirlift
