// What a kernel sees, and how one is registered.
#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "ir/shape/rule.h"
#include "kernels/executor/function_ref.h"

namespace pirlift {

class StepRunner;
class ThreadPool;

// The op's shape rule has already accepted the operands and shaped the results. A kernel checks only what depends on
// elements, such as indices.
class KernelContext : public OpArguments {
 public:
  KernelContext(const Operation& op, StepRunner& runner) : OpArguments(op.schema(), op.args()), runner_(runner) {}

  const Tensor& In(std::string_view param, int64_t index = 0) const;
  List<Tensor> Ins(std::string_view param) const;
  // The operand's elements as T, converted if they are of another type; null if an optional operand is absent.
  template <class T>
  const T* Read(std::string_view param, int64_t index = 0) {
    return static_cast<const T*>(ReadAs(kDTypeOf<T>, param, index));
  }
  // The operand, moved out of the executor if this is its last use. In() is then no longer valid for it.
  Tensor Take(std::string_view param, int64_t index = 0);
  // The offsets of the operand's last LoD level; fails if it has none.
  const Ints& Offsets(std::string_view param) const;

  // Whether anything reads the result. One that nothing reads need not be written.
  bool Wants(std::string_view result) const;
  int64_t OutCount(std::string_view result) const;
  const Type& OutType(std::string_view result, int64_t index = 0) const;
  const Ints& OutShape(std::string_view result, int64_t index = 0) const;
  // Gives a result the sizes that its rule left to the kernel. Call it before writing.
  void Resize(std::string_view result, const Ints& shape, int64_t index = 0);

  // The result, allocated on first use and uninitialised.
  Tensor& Out(std::string_view result, int64_t index = 0) { return OutAs(OutType(result, index).dtype, result, index); }
  // Its elements as T. They are converted to the result's own type afterwards, if that differs.
  template <class T>
  T* Write(std::string_view result, int64_t index = 0) {
    return OutAs(kDTypeOf<T>, result, index).template data<T>();
  }
  template <class T>
  T* WriteZeroed(std::string_view result, int64_t index = 0) {
    T* data = Write<T>(result, index);
    std::fill_n(data, Product(OutShape(result, index)), T{});
    return data;
  }
  // A result that already exists, which may share an operand's elements. It too is converted if need be.
  void SetOut(std::string_view result, Tensor tensor, int64_t index = 0);
  // After writing the result.
  void SetLod(std::string_view result, Lod lod, int64_t index = 0);
  // Uninitialised memory from the call's arena. Not from within ParallelFor.
  Tensor Scratch(DType dtype, const Ints& shape);

  // The operands' actual types, for the functions that the rule and the kernel share (padding, slice bounds).
  RuleContext& shapes();
  // What `make` returns, kept until the shapes change: for tables that are slow to work out beside the op itself.
  template <class Make>
  const auto& ForTheseShapes(const Make& make) {
    using Kept = decltype(make());
    if (!Memo()) Memo() = std::make_shared<Kept>(make());
    return *static_cast<const Kept*>(Memo().get());
  }
  // Splits [0, count) among the threads if that pays; `cost` is roughly the elements that one item touches.
  void ParallelFor(int64_t count, int64_t cost, FunctionRef<void(int64_t begin, int64_t end)> body);
  ThreadPool& pool();
  // Differs between ops, loop trips and training steps, and repeats from run to run.
  uint64_t Seed();

 protected:
  const Tensor* Data(int param, int64_t index) const override;

 private:
  std::shared_ptr<void>& Memo();
  const void* ReadAs(DType dtype, std::string_view param, int64_t index);
  Tensor& OutAs(DType dtype, std::string_view result, int64_t index);

  StepRunner& runner_;
};

using KernelFunction = void (*)(KernelContext&);

// An op's kernels on one device, by the element type of its first operand (or the schema's `dtype_from`).
struct KernelEntry {
  using ByType = std::vector<std::pair<DType, KernelFunction>>;

  // One kernel for every element type.
  KernelEntry(std::string_view op, KernelFunction kernel, std::string_view device = "reference");
  // On the reference device, a type that is not listed uses the next wider one that is: float16 and bfloat16 use
  // float32, then float64; bool and narrow integers use int32, then int64; complex64 uses complex128.
  KernelEntry(std::string_view op, ByType kernels, std::string_view device = "reference");

  std::string_view name;
  ByType kernels;
  std::string_view device;
};
using KernelTable = Table<KernelEntry>;

template <class... Types, class Pick>
KernelEntry::ByType InstantiateKernels(Pick pick) {
  return {{kDTypeOf<Types>, pick.template operator()<Types>()}...};
}

// A kernel template, instantiated for some element types.
#define PIRLIFT_TYPES(kernel, ...) \
  InstantiateKernels<__VA_ARGS__>([]<class T>() -> KernelFunction { return kernel<T>; })
#define PIRLIFT_FLOATS(kernel) PIRLIFT_TYPES(kernel, float, double)
#define PIRLIFT_NUMBERS(kernel) PIRLIFT_TYPES(kernel, float, double, int32_t, int64_t)

// The payload of a `builtin.fused` op: its operands are the list "x" and its results the list "out".
class FusedKernel : public Payload {
 public:
  // Called once before the first run, to pack weights.
  virtual void Prepare(ThreadPool& /*pool*/) {}
  virtual void Run(KernelContext& k) const = 0;
  // The arithmetic that the unfused ops would do, for profiles.
  virtual double Flops(const RuleContext& /*operands*/, const Type& /*result*/) const { return 0; }
};

}  // namespace pirlift
