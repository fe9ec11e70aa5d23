// Turns ops at known sizes into a list of launches, laying out device memory and merging elementwise ops as it goes.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "kernels/executor/arena.h"
#include "kernels/reference/support/strided.h"
#include "kernels/xpu/drivers/driver.h"

namespace pirlift::xpu {

// The three buffers that every kernel sees.
enum class Space : uint8_t { kArena, kWeights, kTable };

// Where elements are. A place in the arena is free again once nothing refers to it.
struct Place {
  Space space = Space::kArena;
  int64_t offset = -1;  // -1 while the elements exist only as `variable` of the open chain
  int variable = -1;
  bool taps_first = false;  // a filter that is stored with its last two axes first
};

struct DeviceTensor {
  int64_t size() const { return Product(shape); }
  int64_t byte_size() const { return ByteSize(dtype, shape); }
  DeviceTensor Reshaped(Ints new_shape) const { return {dtype, std::move(new_shape), place}; }

  DType dtype = DType::kUndefined;
  Ints shape;
  std::shared_ptr<Place> place;  // null for an absent operand
};

// One field of a kernel's `Arguments`.
struct Word {
  Word(int64_t number) : number(number) {}
  Word(DeviceTensor tensor) : tensor(std::move(tensor)) {}

  int64_t number = 0;
  DeviceTensor tensor;
};
using Words = std::vector<Word>;

// float32 for the narrower reals, and int64 for integers and bool.
DType ComputeType(DType dtype);
// The groups that give each of `items` a lane.
int64_t GroupsFor(int64_t items);

// Of a window that Recorder::WindowOf made.
inline int64_t RankOfWindow(const DeviceTensor& window) { return window.size() / 2 - 1; }

// A line of kernel text that defines a macro.
template <class... Parts>
std::string Define(std::string_view name, const Parts&... value) {
  return Text("#define ", name, ' ', value..., '\n');
}

// What kernels may use.
struct Target {
  Capabilities device;
  bool tf32 = false;
};

// The first words of the table, as source/prelude.cl has them.
enum TableHeader : uint8_t { kFailedCheck, kRefusedNumber, kSeed, kHeaderWords };

struct Recording {
  struct Step {
    std::string source;
    Grid grid;
    int64_t arguments;  // an offset in the table
  };
  // Throws the error for a number that a kernel refused.
  using Check = std::function<void(int64_t)>;

  std::vector<Step> steps;
  Ints table = Ints(kHeaderWords, 0);  // arguments, windows and small constants
  std::vector<Check> checks;           // numbered from 1
  int64_t arena_bytes = 0;
  bool seeded = false;
};

// It must outlive its tensors.
class Recorder {
 public:
  struct Kernel {
    std::vector<std::string_view> files;  // of source/
    DType dtype;                          // T is what this is computed in
    Grid grid;
    std::string defines;
    int items = 1;  // how many results a lane hands to `finish` at a time
  };

  explicit Recorder(const Target& target) : target_(target) {}
  const Target& target() const { return target_; }

  DeviceTensor Allocate(DType dtype, const Ints& shape);
  // These live in the table.
  DeviceTensor Constant(const Tensor& tensor);
  DeviceTensor Table(const Ints& numbers);
  DeviceTensor WindowOf(const Ints& shape, const Window& window);

  // The number for a kernel to report if it meets something wrong.
  int64_t AddCheck(Recording::Check check);
  // A number that sets an op's random draws apart from other ops'.
  int64_t NewRandomStream();

  void Launch(const Kernel& kernel, const Words& arguments);
  // For a kernel that hands each element of its result to `finish`, and whose first argument is for that. It is
  // launched along with the elementwise ops that follow it.
  DeviceTensor Produce(const Kernel& kernel, const Ints& shape, Words arguments);
  // `formula` is an expression of the operands $0 to $9, broadcast to `shape`, of the flat position i, and of the
  // result's compute type R.
  DeviceTensor Map(DType dtype, const Ints& shape, std::string_view formula, const std::vector<DeviceTensor>& operands);
  // `x` with its axes in another order, which costs no launch if it is still in a chain.
  DeviceTensor Transpose(const DeviceTensor& x, const Ints& order);
  void Copy(const Ints& shape, const DeviceTensor& x, const Window& from, const DeviceTensor& out, const Window& to);

  // Tensors that are still referred to have their places afterwards.
  Recording Finish();

 private:
  // Elementwise ops over the same count of elements, which become one launch. Its `finish` has arrays p0, p1... of
  // where in a tensor each item is: p0 is the kernel's own order, and each transposition adds another.
  struct Chain {
    struct Variable {
      std::weak_ptr<Place> place;
      DType dtype;
      int position;
    };

    Kernel kernel;
    Words kernel_arguments;
    int64_t count;
    std::vector<Variable> variables;
    int positions = 1;
    std::string declarations;
    std::string loads;
    std::string statements;
    Words operands;  // the text's `e`
  };

  void OpenChain(const Kernel& kernel, int64_t count, Words arguments);
  DeviceTensor AddVariable(DType dtype, const Ints& shape, std::string_view expression, int position);
  std::string ReadInChain(const DeviceTensor& operand, const Ints& shape, int position);
  std::string Located(const Ints& shape, const Window& window, int position);
  void CloseChain();
  std::shared_ptr<Place> NewPlace(int64_t bytes);
  DeviceTensor TableOfWords(const Words& words);
  void AddStep(const Kernel& kernel, const std::string& generated, const Words& arguments);

  Target target_;
  ArenaLayout layout_;
  Recording recording_;
  int64_t random_streams_ = 0;
  std::unique_ptr<Chain> chain_;
};

}  // namespace pirlift::xpu
