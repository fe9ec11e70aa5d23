#include "ir/ops/sequence.h"

#include <cmath>
#include <numeric>

#include "kernels/reference/support/gemm.h"
#include "kernels/reference/support/sequences.h"

namespace pirlift {
namespace {

// `index` may be null.
template <class T>
void MaxOfRows(const T* x, Span rows, int64_t width, T* out, int32_t* index) {
  for (int64_t row = rows.begin + 1; row < rows.end(); ++row) {
    const T* values = x + row * width;
    for (int64_t i = 0; i < width && index != nullptr; ++i) {
      if (values[i] > out[i]) index[i] = static_cast<int32_t>(row);
    }
    for (int64_t i = 0; i < width; ++i) out[i] = std::max(out[i], values[i]);
  }
}

template <class T>
void SumOfRows(const T* x, Span rows, int64_t width, T* out, T divisor) {
  for (int64_t row = rows.begin + 1; row < rows.end(); ++row) {
    for (int64_t i = 0; i < width; ++i) out[i] += x[row * width + i];
  }
  for (int64_t i = 0; i < width && divisor != 1; ++i) out[i] /= divisor;
}

template <class T>
void SequencePool(KernelContext& k) {
  const Ints& offsets = k.Offsets("x");
  const int64_t count = offsets.count() - 1;
  const int64_t width = count == 0 ? 0 : Product(k.OutShape("out")) / count;
  const std::string_view kind = k.String("pooltype");
  const bool last = kind == "LAST";
  const bool takes_max = kind == "MAX";
  const bool sums = !last && !takes_max && kind != "FIRST";
  const bool averages = kind == "AVERAGE";
  const bool roots = kind == "SQRT";
  const auto padding = static_cast<T>(k.Real("pad_value"));
  const T* x = k.Read<T>("x");
  T* out = k.Write<T>("out");
  int32_t* index = k.Wants("max_index") ? k.Write<int32_t>("max_index") : nullptr;
  k.ParallelFor(count, k.In("x").size() / std::max<int64_t>(count, 1), [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const Span rows{offsets[i], offsets[i + 1] - offsets[i]};
      T* pooled = out + i * width;
      if (index != nullptr) std::fill_n(index + i * width, width, rows.length == 0 ? -1 : rows.begin);
      if (rows.length == 0) {
        std::fill_n(pooled, width, padding);
        continue;
      }
      const auto length = static_cast<T>(rows.length);
      std::copy_n(x + (last ? rows.end() - 1 : rows.begin) * width, width, pooled);
      if (takes_max) MaxOfRows(x, rows, width, pooled, index == nullptr ? nullptr : index + i * width);
      if (sums) SumOfRows<T>(x, rows, width, pooled, averages ? length : roots ? std::sqrt(length) : 1);
    }
  });
  if (k.In("x").lod().size() > 1) k.SetLod("out", k.In("x").lod().Slice(0, -1));
}

void SequenceExpand(KernelContext& k) {
  const Tensor& x = k.In("x");
  k.Offsets("y");
  Splice splice;
  int64_t sequence = 0;
  for (const Span copies : SpansOf(k.In("y").lod()[k.Int("ref_level")])) {
    splice.Add(x, 0, {sequence, 0});  // keeps x's LoD level even if nothing is copied
    for (int64_t i = 0; i < copies.length; ++i) splice.Add(x, 0, {sequence, 1});
    ++sequence;
  }
  k.SetOut("out", splice.Finish(k, x));
}

template <class T>
void SequenceConv(KernelContext& k) {
  const int64_t rows = k.In("x").dim(0);
  const int64_t width = k.In("x").dim(1);
  const int64_t start = k.Int("context_start");
  const int64_t taps = k.Int("context_length");
  const int64_t before = std::max<int64_t>(-start, 0);
  const T* x = k.Read<T>("x");
  const T* padding = k.Bool("padding_trainable") ? k.Read<T>("padding_data") : nullptr;
  Tensor contexts = k.Scratch(kDTypeOf<T>, {rows, taps * width});
  T* target = contexts.data<T>();
  for (const Span sequence : SequencesOf(k, "x")) {
    for (int64_t step = 0; step < sequence.length && width > 0; ++step) {
      for (int64_t at = step + start; at < step + start + taps; ++at) {
        if (at >= 0 && at < sequence.length) {
          target = std::copy_n(x + (sequence.begin + at) * width, width, target);
        } else if (padding != nullptr) {
          target = std::copy_n(padding + (before + (at < 0 ? at : at - sequence.length)) * width, width, target);
        } else {
          target = std::fill_n(target, width, T{});
        }
      }
    }
  }
  const int64_t depth = taps * width;
  const int64_t columns = k.In("filter").dim(1);
  const T* filter = k.Read<T>("filter");
  T* out = k.Write<T>("out");
  k.ParallelFor(rows, depth * columns / 16, [&](int64_t begin, int64_t end) {
    Gemm<T>(k, end - begin, columns, depth, {contexts.data<T>() + begin * depth, depth}, {filter, columns},
            out + begin * columns, columns);
  });
}

template <class T>
void SequenceSoftmax(KernelContext& k) {
  const T* x = k.Read<T>("x");
  T* out = k.Write<T>("out");
  for (const Span rows : SequencesOf(k, "x")) {
    if (rows.length == 0) continue;
    const T top = *std::max_element(x + rows.begin, x + rows.end());
    double total = 0;
    for (int64_t i = rows.begin; i < rows.end(); ++i) total += out[i] = std::exp(x[i] - top);
    for (int64_t i = rows.begin; i < rows.end(); ++i) out[i] /= static_cast<T>(total);
  }
}

void SequenceMask(KernelContext& k) {
  const int64_t count = k.In("x").size();
  const auto* lengths = k.Read<double>("x");
  int64_t steps = k.Int("max_len");
  if (steps < 0) {
    const double longest =
        std::accumulate(lengths, lengths + count, 0.0, [](double a, double b) { return std::max(a, b); });
    steps = static_cast<int64_t>(std::min(longest, 0x1p62));
  }
  k.Resize("y", k.In("x").shape() + Ints{steps});
  bool* out = k.Write<bool>("y");
  for (int64_t i = 0; i < count; ++i) {
    for (int64_t step = 0; step < steps; ++step) *out++ = static_cast<double>(step) < lengths[i];
  }
}

// Those of the LoD, or for a 3-D tensor without one, each item of the first axis.
List<Span> RaggedOrDense(KernelContext& k) {
  const Tensor& x = k.In("x");
  if (x.rank() == 2) return SequencesOf(k, "x");
  List<Span> sequences;
  for (int64_t i = 0; i < x.dim(0) && x.size() > 0; ++i) sequences.push_back({i * x.dim(1), x.dim(1)});
  return sequences;
}

template <class T>
void RowConv(KernelContext& k) {
  const int64_t width = k.In("filter").dim(1);
  const int64_t taps = k.In("filter").dim(0);
  const T* x = k.Read<T>("x");
  const T* filter = k.Read<T>("filter");
  T* out = k.WriteZeroed<T>("out");
  for (const Span rows : RaggedOrDense(k)) {
    for (int64_t row = rows.begin; row < rows.end(); ++row) {
      for (int64_t tap = 0; tap < std::min(taps, rows.end() - row); ++tap) {
        for (int64_t i = 0; i < width; ++i)
          out[row * width + i] += x[(row + tap) * width + i] * filter[tap * width + i];
      }
    }
  }
}

void AddPositionEncoding(KernelContext& k) {
  const int64_t half = k.In("x").dim(-1) / 2;
  const double alpha = k.Real("alpha");
  const double beta = k.Real("beta");
  const auto* x = k.Read<double>("x");
  auto* out = k.Write<double>("out");
  const List<Span> sequences = RaggedOrDense(k);
  for (int64_t i = 0; i < half && !sequences.empty(); ++i) {
    const double period = std::pow(10000.0, half > 1 ? static_cast<double>(i) / static_cast<double>(half - 1) : 1);
    for (const Span rows : sequences) {
      for (int64_t step = 0; step < rows.length; ++step) {
        const int64_t at = (rows.begin + step) * 2 * half + i;
        const double angle = static_cast<double>(step) / period;
        out[at] = alpha * x[at] + beta * std::sin(angle);
        out[at + half] = alpha * x[at + half] + beta * std::cos(angle);
      }
    }
  }
}

// The rows and columns of patches of each image.
List<Ints> PatchGrids(KernelContext& k) {
  const Tensor& x = k.In("x");
  const Ints real = k.Has("y") && x.dim(0) > 1 ? k.In("y").ToInts() : Ints();
  const Ints shrink = k.IntList("out_stride");
  List<Ints> grids;
  for (int64_t i = 0; i < x.dim(0); ++i) {
    const auto size = [&](int64_t axis) {
      return real.empty() ? x.dim(2 + axis) : CeilDiv(real[2 * i + axis], shrink[axis]);
    };
    const auto [rows, columns] = PatchGrid(k, size(0), size(1));
    Require(rows.value() >= 0 && columns.value() >= 0, "image ", i, " is smaller than a patch");
    grids.push_back({rows.value(), columns.value()});
  }
  return grids;
}

template <class T>
void Im2Sequence(KernelContext& k) {
  const Tensor& images = k.In("x");
  const List<Ints> grids = PatchGrids(k);
  Ints offsets = {0};
  for (const Ints& grid : grids) offsets.push_back((Dim(offsets.back()) + Product(grid)).value());
  k.Resize("out", k.OutShape("out").Replaced(0, offsets.back()));
  const Ints kernels = k.IntList("kernels");
  const Ints strides = k.IntList("strides");
  const Ints paddings = k.IntList("paddings");
  const int64_t channels = images.dim(1);
  const int64_t height = images.dim(2);
  const int64_t width = images.dim(3);
  const T* x = k.Read<T>("x");
  T* out = k.Write<T>("out");
  for (int64_t image = 0; image < grids.count() && channels > 0; ++image) {
    for (int64_t patch = 0; patch < offsets[image + 1] - offsets[image]; ++patch) {
      const int64_t top = patch / grids[image][1] * strides[0] - paddings[0];
      const int64_t left = patch % grids[image][1] * strides[1] - paddings[1];
      for (int64_t plane = image * channels; plane < (image + 1) * channels; ++plane) {
        for (int64_t row = top, bottom = top + kernels[0], right = left + kernels[1]; row < bottom; ++row) {
          for (int64_t column = left; column < right; ++column) {
            const bool inside = row >= 0 && row < height && column >= 0 && column < width;
            *out++ = inside ? x[(plane * height + row) * width + column] : T{};
          }
        }
      }
    }
  }
  k.SetLod("out", {offsets});
}

// For each pair of sequences and each t, x W[:, t, :] y^T.
void MatchMatrixTensor(KernelContext& k) {
  const List<Span> left = SequencesOf(k, "x");
  const List<Span> right = SequencesOf(k, "y");
  const int64_t depth = k.In("w").dim(0);
  const int64_t channels = k.In("w").dim(1);
  const int64_t width = k.In("w").dim(2);
  Ints offsets = {0};
  for (int64_t i = 0; i < left.count(); ++i) {
    offsets.push_back((Dim(offsets.back()) + Product(Ints{channels, left[i].length, right[i].length})).value());
  }
  k.Resize("out", {offsets.back(), 1});
  const auto* y = k.Read<double>("y");
  auto* projected = k.Write<double>("tmp");
  auto* out = k.Write<double>("out");
  Gemm<double>(k, k.In("x").dim(0), channels * width, depth, {k.Read<double>("x"), depth},
               {k.Read<double>("w"), channels * width}, projected, channels * width);
  for (int64_t i = 0; i < left.count(); ++i) {
    for (int64_t t = 0; t < channels; ++t, out += left[i].length * right[i].length) {
      Gemm<double>(k, left[i].length, right[i].length, width,
                   {projected + (left[i].begin * channels + t) * width, channels * width},
                   {y + right[i].begin * width, width, true}, out, right[i].length);
    }
  }
  k.SetLod("out", {offsets});
}

void SequenceSlice(KernelContext& k) {
  const Tensor& x = k.In("x");
  const List<Span> sequences = SequencesOf(k, "x");
  const auto* offsets = k.Read<int64_t>("offset");
  const auto* lengths = k.Read<int64_t>("length");
  Splice splice;
  for (int64_t i = 0; i < sequences.count(); ++i) {
    Require(offsets[i] >= 0 && lengths[i] >= 0 && offsets[i] <= sequences[i].length - lengths[i], "sequence ", i,
            " has ", sequences[i].length, " rows, and so not ", lengths[i], " from row ", offsets[i], " on");
    splice.Add(x, x.lod().count(), {sequences[i].begin + offsets[i], lengths[i]});
    splice.EndSequence();
  }
  k.SetOut("out", splice.Finish(k, x));
}

void SequenceErase(KernelContext& k) {
  const Ints tokens = k.IntList("tokens");
  const auto* x = k.Read<int64_t>("x");
  Ints kept;
  Ints offsets = {0};
  for (const Span rows : SequencesOf(k, "x")) {
    std::copy_if(x + rows.begin, x + rows.end(), std::back_inserter(kept),
                 [&](int64_t id) { return !tokens.Contains(id); });
    offsets.push_back(kept.count());
  }
  k.SetOut("out", Tensor::FromInts(k.In("x").dtype(), {kept.count(), 1}, kept));
  k.SetLod("out", k.In("x").lod().Replaced(-1, offsets));
}

void SequenceReshape(KernelContext& k) {
  const Tensor& x = k.In("x");
  const int64_t width = k.Int("new_dim");
  Ints offsets = k.Offsets("x");
  for (int64_t& offset : offsets) {
    Require(offset * x.dim(1) % width == 0, "each sequence must have a multiple of ", width, " elements");
    offset = offset * x.dim(1) / width;
  }
  k.SetOut("out", x.Reshaped(k.OutShape("out")));
  k.SetLod("out", x.lod().Replaced(-1, offsets));
}

const KernelTable kKernels = {
    {"add_position_encoding", {{DType::kF64, AddPositionEncoding}}},
    {"im2sequence", PIRLIFT_FLOATS(Im2Sequence)},
    {"legacy.sequence_erase", {{DType::kI64, SequenceErase}}},
    {"legacy.sequence_reshape", SequenceReshape},
    {"legacy.sequence_slice", SequenceSlice},
    {"match_matrix_tensor", {{DType::kF64, MatchMatrixTensor}}},
    {"row_conv", PIRLIFT_FLOATS(RowConv)},
    {"sequence_conv", PIRLIFT_FLOATS(SequenceConv)},
    {"sequence_expand", SequenceExpand},
    {"sequence_mask", SequenceMask},
    {"sequence_pool", PIRLIFT_FLOATS(SequencePool)},
    {"sequence_softmax", PIRLIFT_FLOATS(SequenceSoftmax)},
};

}  // namespace
}  // namespace pirlift
