// Runs one model as a service does: for long, at changing sizes, from several threads. Prints the resident memory as it
// goes, and fails if any input ever gives other bits than it did alone.
//
//   soak MODEL 1,3,48,32:640 RUNS [CALLERS]     LOW:HIGH or LOW:HIGH:STEP is a size drawn anew for each run
#include <atomic>
#include <cstdio>
#include <fstream>
#include <random>
#include <thread>

#include "absl/strings/str_split.h"
#include "kernels/executor/compiled_model.h"
#include "translator/load.h"

namespace pirlift {
namespace {

Ints DrawShape(const std::string& pattern, std::mt19937_64& random) {
  Ints shape;
  for (const absl::string_view size : absl::StrSplit(pattern, ',')) {
    Ints range;
    const std::vector<std::string> numbers = absl::StrSplit(size, ':');
    for (const std::string& number : numbers) range.push_back(std::stoll(number));
    const int64_t step = range.count() > 2 ? range[2] : 1;
    const int64_t choices = range.count() > 1 ? (range[1] - range[0]) / step + 1 : 1;
    shape.push_back(range[0] + step * static_cast<int64_t>(random() % choices));
  }
  return shape;
}

size_t HashOfOutputs(const CompiledModel& model, const Ints& shape) {
  Tensor input(DType::kF32, shape);
  for (int64_t i = 0; i < input.size(); ++i) input.data<float>()[i] = static_cast<float>(i * 37 % 255) / 128 - 1;
  size_t hash = 0;
  for (const auto& [name, output] : model.Run({{NameOf(*model.program().inputs().at(0)), input}})) {
    hash = hash * 31 + std::hash<std::string_view>()(
                           {reinterpret_cast<const char*>(output.bytes()), static_cast<size_t>(output.byte_size())});
  }
  return hash;
}

void PrintResidentMemory(int64_t runs) {
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with("VmRSS")) std::puts(Text("after ", runs, " runs: ", line).c_str());
  }
}

int Soak(const std::string& path, const std::string& pattern, int64_t runs, int callers) {
  const CompiledModel model(LoadProgram(path), {});
  std::mt19937_64 random(1);
  List<Ints> shapes;
  std::map<Ints, size_t> hashes;
  std::atomic<int64_t> differences = 0;
  while (shapes.count() < runs) {
    const Ints& shape = shapes.emplace_back(DrawShape(pattern, random));
    const size_t hash = HashOfOutputs(model, shape);
    if (hashes.emplace(shape, hash).first->second != hash) ++differences;
    if (shapes.count() == 200 || shapes.count() % 1000 == 0) PrintResidentMemory(shapes.count());
  }
  std::atomic<int64_t> next = 0;
  std::vector<std::thread> threads;
  for (int caller = 0; caller < callers; ++caller) {
    threads.emplace_back([&] {
      for (int64_t run = next++; run < runs; run = next++) {
        if (HashOfOutputs(model, shapes[run]) != hashes.at(shapes[run])) ++differences;
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  std::puts(Text(hashes.size(), " sizes, ", differences.load(), " runs with other bits").c_str());
  return differences == 0 ? 0 : 1;
}

}  // namespace
}  // namespace pirlift

int main(int argc, char** argv) try {
  pirlift::Require(argc == 4 || argc == 5, "usage: soak MODEL 1,3,48,32:640 RUNS [CALLERS]");
  return pirlift::Soak(argv[1], argv[2], std::stoll(argv[3]), argc == 5 ? std::stoi(argv[4]) : 0);
} catch (const std::exception& error) {
  std::fprintf(stderr, "soak: %s\n", error.what());
  return 2;
}
