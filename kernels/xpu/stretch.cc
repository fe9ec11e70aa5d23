#include "kernels/xpu/stretch.h"

#include <cstring>

#include "ir/core/builder.h"
#include "kernels/executor/kernel.h"
#include "kernels/xpu/lowering.h"
#include "kernels/xpu/placement.h"

namespace pirlift::xpu {
namespace {

// Drivers refuse empty buffers.
Buffer AllocateSome(Driver& driver, int64_t bytes) { return driver.Allocate(std::max(bytes, Tensor::kAlignment)); }

// Moves each op that can join a chain to just after the last op that it needs.
std::vector<Operation*> InChainOrder(const std::vector<Operation*>& ops) {
  std::vector<std::vector<Operation*>> chains;
  std::unordered_map<const Operation*, int64_t> chain_of;
  for (Operation* op : ops) {
    int64_t chain = -1;
    if (op->schema().Has(Trait::kElementwise) || op->schema().Has(Trait::kView) || op->Is("transpose")) {
      for (const Value* operand : op->operands()) {
        if (chain_of.contains(operand->producer())) chain = std::max(chain, chain_of.at(operand->producer()));
      }
    }
    if (chain < 0) {
      chain = std::ssize(chains);
      chains.emplace_back();
    }
    chains[chain_of[op] = chain].push_back(op);
  }
  std::vector<Operation*> ordered;
  for (const std::vector<Operation*>& chain : chains) ordered.append_range(chain);
  return ordered;
}

bool IsOnlyAFilter(const Value* value) {
  return std::ranges::all_of(value->users(), [&](const Operation* user) {
    return user->schema().FindParam("filter") >= 0 && user->operands()[0] != value;
  });
}

Tensor WithTapsFirst(const Tensor& filter) {
  const int64_t taps = filter.dim(2) * filter.dim(3);
  if (taps == 1 || filter.size() == 0) return filter;
  const int64_t pairs = filter.size() / taps;
  Tensor stored(filter.dtype(), filter.shape());
  for (int64_t pair = 0; pair < pairs; ++pair) {
    for (int64_t tap = 0; tap < taps; ++tap)
      stored.data<float>()[tap * pairs + pair] = filter.data<float>()[pair * taps + tap];
  }
  return stored;
}

// A stretch at one set of sizes, with memory of its own.
struct Replay {
  struct Transfer {
    int64_t index;  // of an operand or a result
    int64_t offset;
    Ints shape;
  };

  bool HoldsFor(const KernelContext& k) const {
    return start && std::all_of(read.begin(), read.end(), [&](const auto& entry) {
             const auto& [operand, seen] = entry;
             return seen.size() == 0 || std::memcmp(seen.bytes(), k.In("x", operand).bytes(), seen.byte_size()) == 0;
           });
  }

  std::map<int64_t, Tensor> read;  // the operands whose elements went into the launches
  std::vector<Transfer> uploads;
  std::vector<Transfer> downloads;
  Recording recording;
  Buffer arena;
  int64_t arena_bytes = -1;
  Buffer table;
  std::function<void()> start;
};

// Owns its ops and their weights. A call is uploads, one replay and downloads.
class Stretch final : public FusedKernel {
 public:
  Stretch(Accelerator& accelerator, const Target& target) : accelerator_(accelerator), target_(target) {}

  // Takes the ops out of the program, and makes `fused` stand for them.
  void Adopt(const Program& program, const std::vector<Operation*>& ops, Operation& fused) {
    for (Operation* op : InChainOrder(ops)) body_.Adopt(nullptr, *op);
    fused.SetArg("x", TakeInputs(program));
    std::vector<Type> types;
    for (const Operation* op : ops) {
      for (Value* result : op->results()) {
        if (UsersOutside(*result).empty()) continue;
        outputs_.push_back(result);
        types.push_back(result->type());
      }
    }
    fused.SetResultTypes(0, types);
    for (int64_t i = 0; i < outputs_.count(); ++i) {
      Value* result = fused.result_slots()[0][i];
      result->set_name(outputs_[i]->name());
      for (Operation* user : UsersOutside(*outputs_[i])) user->ReplaceOperand(outputs_[i], result);
    }
  }

  // The sizes come from recording.
  void Infer(RuleContext& c) const override {
    for (const Value* output : outputs_)
      c.Append("out", Type(output->type().dtype, c.FreshShape(output->type().rank())));
  }

  void Prepare(ThreadPool& /*pool*/) override {
    weights_ = AllocateSome(driver(), weight_layout_.peak());
    for (Input& input : inputs_) {
      Tensor weight = std::exchange(input.elements, {});
      if (input.weight.place != nullptr && input.weight.place->taps_first) weight = WithTapsFirst(weight);
      if (weight.size() > 0) driver().Upload(weight.bytes(), weights_, input.weight.place->offset, weight.byte_size());
    }
  }

  void Run(KernelContext& k) const override {
    Replay& replay = *k.ForTheseShapes([] { return std::make_shared<Replay>(); });
    if (!replay.HoldsFor(k)) {
      Record(k, replay);
      Install(k, replay);
    }
    for (const Replay::Transfer& upload : replay.uploads) {
      const Tensor& tensor = k.In("x", upload.index);
      Upload(tensor.bytes(), replay.arena, upload.offset, tensor.byte_size());
    }
    if (replay.recording.seeded) {
      const uint64_t seed = k.Seed();
      Upload(&seed, replay.table, kSeed * sizeof seed, sizeof seed);
    }
    replay.start();
    accelerator_.traffic().launches += std::ssize(replay.recording.steps);
    RaiseFailedCheck(replay);
    for (const Replay::Transfer& download : replay.downloads) {
      k.Resize("out", download.shape, download.index);
      Tensor& tensor = k.Out("out", download.index);
      Download(replay.arena, download.offset, tensor.bytes(), tensor.byte_size());
    }
  }

  std::string ToString() const override { return Text("xpu, ", body_.ops().size(), " ops"); }

 private:
  // A value from outside: a weight that lives on the device, an operand of the fused op, or both.
  struct Input {
    Value* inner;
    int64_t operand = -1;
    bool uploaded = false;  // on every call
    DeviceTensor weight;
    Tensor elements;  // of the weight, until it is uploaded
  };

  Driver& driver() const { return accelerator_.driver(); }

  std::vector<Operation*> UsersOutside(const Value& value) const {
    std::vector<Operation*> users = value.users();
    std::erase_if(users, [&](const Operation* user) { return &user->block() == &body_; });
    return users;
  }

  static bool IsUsedFor(const Value* value, Use use) {
    for (const Operation* user : value->users()) {
      for (int param = 0; param < user->args().size(); ++param) {
        if (user->args()[param].values.Contains(const_cast<Value*>(value)) && UseOf(*user, param) == use) return true;
      }
    }
    return false;
  }

  // Returns the operands of the fused op.
  Values TakeInputs(const Program& program) {
    Values outer;
    for (Operation& op : body_.ops()) {
      for (Value* value : op.operands()) {
        if (value->producer() != nullptr && &value->producer()->block() == &body_) continue;
        if (!outer.Contains(value)) body_.AddArg(outer.emplace_back(value)->type());
        op.ReplaceOperand(value, body_.args()[std::find(outer.begin(), outer.end(), value) - outer.begin()]);
      }
    }
    Values operands;
    for (int64_t i = 0; i < outer.count(); ++i) {
      Input& input = inputs_.emplace_back(Input{body_.args()[i]});
      const bool on_device = IsUsedFor(input.inner, Use::kDeviceElements);
      const Tensor* weight = on_device ? program.ConstantOf(outer[i]) : nullptr;
      input.uploaded = on_device && weight == nullptr;
      if (weight != nullptr) {
        const Place place{.space = Space::kWeights,
                          .offset = weight_layout_.Allocate(weight->byte_size()),
                          .taps_first = IsOnlyAFilter(input.inner)};
        input.weight = {weight->dtype(), weight->shape(), std::make_shared<Place>(place)};
        input.elements = *weight;
      }
      if (weight == nullptr || IsUsedFor(input.inner, Use::kHostElements)) {
        input.operand = operands.count();
        operands.push_back(outer[i]);
      }
    }
    return operands;
  }

  DeviceValues PlaceInputs(const KernelContext& k, Recorder& recorder, Replay& replay) const {
    DeviceValues values;
    for (const Input& input : inputs_) {
      DeviceTensor& placed = values[input.inner] = input.weight;
      if (placed.place != nullptr) continue;
      const Tensor& tensor = k.In("x", input.operand);
      placed = input.uploaded ? recorder.Allocate(tensor.dtype(), tensor.shape())
                              : DeviceTensor{tensor.dtype(), tensor.shape()};
      if (input.uploaded) replay.uploads.push_back({input.operand, placed.place->offset});
    }
    return values;
  }

  void Record(const KernelContext& k, Replay& replay) const {
    replay = {.arena = replay.arena, .arena_bytes = replay.arena_bytes};
    const auto host = [&](const Value* value) -> const Tensor* {
      const auto input =
          std::find_if(inputs_.begin(), inputs_.end(), [&](const Input& in) { return in.inner == value; });
      if (input == inputs_.end() || input->operand < 0) return nullptr;
      return &replay.read.try_emplace(input->operand, k.In("x", input->operand).Clone()).first->second;
    };
    Recorder recorder(target_);
    DeviceValues values = PlaceInputs(k, recorder, replay);
    std::unordered_map<const Value*, size_t> uses;
    for (const Operation& op : body_.ops()) {
      try {
        Lowering::Record(op, recorder, values, host);
      } catch (const Error& error) {
        throw error.At(op.Describe());
      }
      for (const Value* operand : op.operands()) ++uses[operand];
      for (Value* value : op.operands() + op.results()) {
        if (uses[value] == value->users().size() && !outputs_.Contains(value)) values.erase(value);
      }
    }
    replay.recording = recorder.Finish();
    for (int64_t i = 0; i < outputs_.count(); ++i) {
      const DeviceTensor& output = values.at(outputs_[i]);
      replay.downloads.push_back({i, output.place->offset, output.shape});
    }
  }

  void Install(KernelContext& k, Replay& replay) const {
    constexpr int64_t kCompileCost = 1 << 24;
    Recording& recording = replay.recording;
    std::vector<Launch> launches;
    for (const Recording::Step& step : recording.steps) launches.push_back({nullptr, step.grid, step.arguments});
    k.ParallelFor(std::ssize(launches), kCompileCost, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i)
        launches[i].kernel = accelerator_.Kernel(std::exchange(recording.steps[i].source, {}));
    });
    if (replay.arena_bytes < recording.arena_bytes) {
      replay.arena.reset();
      replay.arena = AllocateSome(driver(), recording.arena_bytes);
      replay.arena_bytes = recording.arena_bytes;
    }
    const Ints table = std::move(recording.table);
    const int64_t bytes = ByteSize(DType::kI64, {table.count()});
    replay.table = driver().Allocate(bytes);
    driver().Upload(table.data(), replay.table, 0, bytes);
    replay.start = driver().Record({replay.arena, weights_, replay.table}, std::move(launches));
  }

  // The frame of a failed call is dropped, and the replay with it, so the status never needs clearing.
  void RaiseFailedCheck(const Replay& replay) const {
    if (replay.recording.checks.empty()) return;
    std::array<int64_t, kSeed> status{};
    Download(replay.table, 0, status.data(), sizeof status);
    if (status[kFailedCheck] != 0) replay.recording.checks.at(status[kFailedCheck] - 1)(status[kRefusedNumber]);
  }

  void Upload(const void* source, const Buffer& target, int64_t offset, int64_t bytes) const {
    if (bytes == 0) return;
    driver().Upload(source, target, offset, bytes);
    ++accelerator_.traffic().uploads;
  }

  void Download(const Buffer& source, int64_t offset, void* target, int64_t bytes) const {
    if (bytes == 0) return;
    driver().Download(source, offset, target, bytes);
    ++accelerator_.traffic().downloads;
  }

  Accelerator& accelerator_;
  Target target_;
  Block body_;
  std::vector<Input> inputs_;
  Values outputs_;
  ArenaLayout weight_layout_;
  Buffer weights_;
};

}  // namespace

void OutlineStretch(Program& program, const std::vector<Operation*>& ops, Accelerator& accelerator,
                    const Target& target) {
  Builder builder(program, *ops.back());
  builder.set_location({.type = "xpu"});
  Operation& fused = builder.Insert(OpDraft("builtin.fused"));
  const auto stretch = std::make_shared<Stretch>(accelerator, target);
  stretch->Adopt(program, ops, fused);
  fused.set_payload(stretch);
}

}  // namespace pirlift::xpu
