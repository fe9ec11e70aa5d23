#include "kernels/executor/kernel.h"

namespace pirlift {
namespace {

void LodReset(KernelContext& k) {
  Tensor out = k.In("x");
  if (k.Has("y") && !k.In("y").lod().empty()) {
    out.ShareLod(k.In("y"));
  } else {
    Require(!k.Has("y") || k.In("y").dtype() == DType::kI32, "y must have a LoD, or else hold int32 offsets");
    out.set_lod((k.Bool("append") ? out.lod() : Lod()) + Lod{k.IntList(k.Has("y") ? "y" : "target_lod")});
  }
  CheckLod(out.lod(), out.dim(0));
  k.SetOut("out", std::move(out));
}

void WithLengths(KernelContext& k) {
  Tensor out = k.In("x");
  Ints offsets = {0};
  for (int64_t length : k.In("lengths").ToInts()) {
    Require(length >= 0 && length <= out.dim(0), "a sequence cannot have ", length, " of ", out.dim(0), " rows");
    offsets.push_back(offsets.back() + length);
  }
  Require(offsets.back() == out.dim(0), "the lengths add up to ", offsets.back(), ", not to the ", out.dim(0), " rows");
  out.set_lod({offsets});
  k.SetOut("out", std::move(out));
}

void SequenceLengths(KernelContext& k) {
  const Ints offsets = k.In("x").lod().empty() ? Ints{0, k.In("x").dim(0)} : k.Offsets("x");
  k.Resize("out", {offsets.count() - 1});
  auto* out = k.Write<int64_t>("out");
  for (int64_t i = 1; i < offsets.count(); ++i) out[i - 1] = offsets[i] - offsets[i - 1];
}

const KernelTable kKernels = {
    {"legacy.sequence_lengths", SequenceLengths},
    {"legacy.with_lengths", WithLengths},
    {"lod_reset", LodReset},
};

}  // namespace
}  // namespace pirlift
