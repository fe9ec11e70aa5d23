#include "kernels/reference/support/boxes.h"
#include "kernels/reference/support/resampling.h"
#include "kernels/reference/support/strided.h"

namespace pirlift {
namespace {

// Every average over a bin factors by axis, into the weights of rows and those of columns.
template <class T>
struct BinWeights {
  struct Tap {
    int64_t source;
    T weight;
  };

  void Add(int64_t source, T weight) {
    for (size_t i = taps.size() - std::min<size_t>(taps.size(), 2); i < taps.size(); ++i) {
      if (taps[i].source != source) continue;
      taps[i].weight += weight;
      return;
    }
    taps.push_back({source, weight});
  }

  // A linear sample at a position that is moved into the image.
  void AddSample(T position, int64_t size, T weight) {
    const LinearTaps<T> sample(std::max(T{0}, std::min(position, static_cast<T>(size - 1))), size);
    for (int i = 0; i < sample.count; ++i) Add(sample.sources[i], sample.weights[i] * weight);
  }

  std::vector<Tap> taps;
};

template <class T>
T WeightedSum(const T* plane, int64_t width, const BinWeights<T>& ys, const BinWeights<T>& xs) {
  T sum = 0;
  for (const auto& y : ys.taps) {
    for (const auto& x : xs.taps) sum += y.weight * x.weight * plane[y.source * width + x.source];
  }
  return sum;
}

// What all the pooling ops read. Axis 0 is x and axis 1 is y, as in a box.
template <class T>
struct Regions {
  explicit Regions(KernelContext& k)
      : x(k.Read<T>("x")),
        boxes(k.Read<T>("boxes")),
        channels(k.In("x").dim(1)),
        outputs(k.OutShape("out")[1]),
        size({k.In("x").dim(3), k.In("x").dim(2)}),
        bins({k.Int("pooled_width"), k.Int("pooled_height")}),
        scale(static_cast<T>(k.Real("spatial_scale"))) {
    if (Product(k.OutShape("out")) == 0) return;
    const Ints offsets = ImageOffsets(k, "boxes", "boxes_num");
    Require(offsets.count() - 1 == k.In("x").dim(0), "the boxes belong to ", offsets.count() - 1, " images, but x has ",
            k.In("x").dim(0));
    for (int64_t image = 0; image + 1 < offsets.count(); ++image) images.resize(offsets[image + 1], image);
  }

  int64_t pixels() const { return size[0] * size[1]; }
  int64_t cells() const { return bins[0] * bins[1]; }
  const T* Plane(int64_t box, int64_t channel) const { return x + (images[box] * channels + channel) * pixels(); }

  void ForEach(KernelContext& k, FunctionRef<void(int64_t box)> visit) const {
    k.ParallelFor(images.count(), 4 * outputs * cells(), [&](int64_t begin, int64_t end) {
      for (int64_t box = begin; box < end; ++box) visit(box);
    });
  }

  // The start of a box that is taken in whole pixels before it is scaled, and the size of a bin.
  std::pair<T, T> WholePixelBins(int64_t box, int axis) const {
    const T start = std::round(boxes[4 * box + axis]) * scale;
    const T end = (std::round(boxes[4 * box + axis + 2]) + 1) * scale;
    return {start, std::max(end - start, static_cast<T>(0.1)) / static_cast<T>(bins[axis])};
  }

  const T* x;
  const T* boxes;
  int64_t channels, outputs;
  std::array<int64_t, 2> size, bins;
  T scale;
  Ints images;  // of each box; empty if the result is
};

int64_t CheckedSamples(double count) {
  constexpr int64_t kMaxSamples = 1 << 16;
  if (!(count <= kMaxSamples)) Exhausted("a bin would take ", count, " samples along one axis");
  return ClampedIndex(count, kMaxSamples);
}

// Fills `bin` for the stretch of one axis that starts at `start`.
template <class T>
using Weigh = FunctionRef<void(T start, T length, int64_t size, BinWeights<T>& bin)>;

template <class T>
void AddScaled(const T* source, int64_t step, T weight, int64_t count, T* sums) {
  if (step == 1) {
    for (int64_t i = 0; i < count; ++i) sums[i] += weight * source[i];
  } else {
    for (int64_t i = 0; i < count; ++i) sums[i] += weight * source[i * step];
  }
}

// Averages every channel over the bins of boxes that are moved by -`shift` and measure at least `least`.
template <class T>
void AverageBins(KernelContext& k, T shift, T least, Weigh<T> weigh) {
  const Regions<T> r(k);
  // With many boxes it pays to put the channels of a pixel side by side first.
  const bool interleave = 8 * r.images.count() * r.cells() > k.In("x").dim(0) * r.pixels();
  const Tensor copy = interleave ? Transposed(k.In("x").As(kDTypeOf<T>), {0, 2, 3, 1}) : Tensor();
  const T* x = interleave ? copy.data<T>() : r.x;
  const int64_t pixel_step = interleave ? r.channels : 1;
  const int64_t channel_step = interleave ? 1 : r.pixels();
  T* out = k.Write<T>("out");
  r.ForEach(k, [&](int64_t box) {
    std::array<std::vector<BinWeights<T>>, 2> bins;
    for (int axis = 0; axis < 2; ++axis) {
      const T start = r.boxes[4 * box + axis] * r.scale - shift;
      const T length =
          std::max(r.boxes[4 * box + axis + 2] * r.scale - shift - start, least) / static_cast<T>(r.bins[axis]);
      for (int64_t i = 0; i < r.bins[axis]; ++i) {
        weigh(start + length * static_cast<T>(i), length, r.size[axis], bins[axis].emplace_back());
      }
    }
    const T* image = x + r.images[box] * r.channels * r.pixels();
    std::vector<T> sums(r.channels);
    for (int64_t cell = 0, cells = r.cells(); cell < cells; ++cell) {
      std::fill(sums.begin(), sums.end(), 0);
      for (const auto& row : bins[1][cell / r.bins[0]].taps) {
        for (const auto& column : bins[0][cell % r.bins[0]].taps) {
          AddScaled(image + (row.source * r.size[0] + column.source) * pixel_step, channel_step,
                    row.weight * column.weight, r.channels, sums.data());
        }
      }
      for (int64_t c = 0; c < r.channels; ++c) out[(box * r.channels + c) * cells + cell] = sums[c];
    }
  });
}

template <class T>
void RoiAlign(KernelContext& k) {
  const bool aligned = k.Bool("aligned");
  const double ratio = k.Real("sampling_ratio");
  AverageBins<T>(k, aligned ? 0.5 : 0, aligned ? -INFINITY : 1,
                 [&](T start, T length, int64_t size, BinWeights<T>& bin) {
                   const int64_t samples = CheckedSamples(ratio > 0 ? ratio : std::ceil(length));
                   const T share = 1 / static_cast<T>(samples);
                   for (int64_t i = 0; i < samples; ++i) {
                     const T position = start + length * (static_cast<T>(i) + T{0.5}) * share;
                     if (position >= -1 && position <= static_cast<T>(size)) bin.AddSample(position, size, share);
                   }
                 });
}

// The integral up to `x` of the hat function by which a pixel at 0 takes part in linear interpolation.
double HatIntegral(double x) {
  const double inside = std::clamp(x, -1.0, 1.0);
  return inside - inside * std::abs(inside) / 2;
}

// The exact mean of the interpolated image over each bin.
template <class T>
void PreciseRoiPool(KernelContext& k) {
  AverageBins<T>(k, 0, 0, [](T start, T length, int64_t size, BinWeights<T>& bin) {
    for (int64_t i = ClampedIndex(start, size); i < ClampedIndex(start + length + 2, size) && length > 0; ++i) {
      const double from = start - static_cast<double>(i);
      bin.Add(i, static_cast<T>((HatIntegral(from + length) - HatIntegral(from)) / length));
    }
  });
}

PoolSpan CoveringSpan(double start, double end, int64_t size) {
  const int64_t first = ClampedIndex(std::floor(start), size);
  const int64_t last = std::max(first, ClampedIndex(std::ceil(end), size));
  return {first, last, last - first};
}

template <class T>
void RoiPool(KernelContext& k) {
  const Regions<T> r(k);
  T* out = k.Write<T>("out");
  auto* arg_max = k.Write<int64_t>("arg_max");
  r.ForEach(k, [&](int64_t box) {
    std::array<std::vector<PoolSpan>, 2> spans;
    for (int axis = 0; axis < 2; ++axis) {
      const double start = std::round(r.boxes[4 * box + axis] * r.scale);
      const double extent = std::max(std::round(r.boxes[4 * box + axis + 2] * r.scale) - start + 1, 1.0);
      const float length = static_cast<float>(extent) / static_cast<float>(r.bins[axis]);
      for (int64_t i = 0; i < r.bins[axis]; ++i) {
        spans[axis].push_back(CoveringSpan(start + static_cast<float>(i) * length,
                                           start + static_cast<float>(i + 1) * length, r.size[axis]));
      }
    }
    for (int64_t c = 0, i = box * r.channels * r.cells(); c < r.channels; ++c) {
      const T* plane = r.Plane(box, c);
      for (const PoolSpan& ys : spans[1]) {
        for (const PoolSpan& xs : spans[0]) {
          const auto [value, index] = FindMaximum(plane, r.size[1], r.size[0], {0, 1, 1}, ys, xs);
          out[i] = ys.divisor * xs.divisor == 0 ? 0 : value;
          arg_max[i++] = index;
        }
      }
    }
  });
}

// Each bin of each output has an input channel of its own.
template <class T>
void PositionSensitivePool(KernelContext& k) {
  const Regions<T> r(k);
  T* out = k.Write<T>("out");
  r.ForEach(k, [&](int64_t box) {
    std::array<std::vector<BinWeights<T>>, 2> bins;
    for (int axis = 0; axis < 2; ++axis) {
      const auto [start, length] = r.WholePixelBins(box, axis);
      for (int64_t i = 0; i < r.bins[axis]; ++i) {
        const PoolSpan span =
            CoveringSpan(static_cast<T>(i) * length + start, static_cast<T>(i + 1) * length + start, r.size[axis]);
        BinWeights<T>& bin = bins[axis].emplace_back();
        for (int64_t p = span.begin; p < span.end; ++p) bin.Add(p, 1 / static_cast<T>(span.divisor));
      }
    }
    for (int64_t c = 0; c < r.channels;) {
      for (const BinWeights<T>& ys : bins[1]) {
        for (const BinWeights<T>& xs : bins[0]) {
          out[box * r.channels + c] = WeightedSum(r.Plane(box, c), r.size[0], ys, xs);
          ++c;
        }
      }
    }
  });
}

// Evenly spaced samples of weight 1. Returns how many of them lie on the image.
template <class T>
int64_t AddSamplesOnImage(T start, T length, int64_t samples, int64_t size, BinWeights<T>& bin) {
  int64_t count = 0;
  for (int64_t i = 0; i < samples; ++i) {
    const T position = start + static_cast<T>(i) * (length / static_cast<T>(samples));
    if (position < -0.5 || position > static_cast<T>(size) - 0.5) continue;
    bin.AddSample(position, size, 1);
    ++count;
  }
  return count;
}

// Bins are shifted by `trans`, which has an x and a y plane for each class of outputs.
template <class T>
void DeformablePositionSensitivePool(KernelContext& k) {
  const Regions<T> r(k);
  const T* trans = k.Bool("no_trans") ? nullptr : k.Read<T>("trans");
  const int64_t classes = trans == nullptr ? 1 : k.In("trans").dim(1) / 2;
  const int64_t samples = CheckedSamples(k.Real("sample_per_part"));
  const auto spread = static_cast<T>(k.Real("trans_std"));
  const Ints groups = k.IntList("group_size");
  const Ints parts = k.IntList("part_size");
  T* out = k.Write<T>("out");
  T* counts = k.Write<T>("top_count");
  r.ForEach(k, [&](int64_t box) {
    for (int64_t task = 0; task < classes * r.cells(); ++task) {
      const int64_t kind = task / r.cells();
      const std::array<int64_t, 2> bin = {task % r.bins[0], task % r.cells() / r.bins[0]};
      // The bin's place in a coarser grid of height and width `grid`.
      const auto within = [&](const Ints& grid) {
        return bin[1] * grid[0] / r.bins[1] * grid[1] + bin[0] * grid[1] / r.bins[0];
      };
      std::array<BinWeights<T>, 2> weights;
      int64_t count = 1;
      for (int axis = 0; axis < 2; ++axis) {
        const auto [start, length] = r.WholePixelBins(box, axis);
        const T shift =
            trans == nullptr ? 0 : trans[((box * classes + kind) * 2 + axis) * Product(parts) + within(parts)];
        const T first =
            start - T{0.5} + length * (static_cast<T>(bin[axis]) + shift * spread * static_cast<T>(r.bins[axis]));
        count *= AddSamplesOnImage(first, length, samples, r.size[axis], weights[axis]);
      }
      for (int64_t c = kind * r.outputs / classes; c < (kind + 1) * r.outputs / classes; ++c) {
        const int64_t at = (box * r.outputs + c) * r.cells() + task % r.cells();
        const T sum =
            WeightedSum(r.Plane(box, c * Product(groups) + within(groups)), r.size[0], weights[1], weights[0]);
        counts[at] = static_cast<T>(count);
        out[at] = count == 0 ? 0 : sum / counts[at];
      }
    }
  });
}

// The best boxes of all levels and images together, then grouped by image.
void CollectProposals(KernelContext& k) {
  struct Proposal {
    double score;
    int64_t image;
    const double* box;
  };
  std::vector<Proposal> all;
  int64_t images = 0;
  for (int64_t level = 0; level < k.Arg("multi_level_rois").values.count(); ++level) {
    const Ints offsets = ImageOffsets(k, "multi_level_rois", "multi_level_rois_num", level);
    Require(level == 0 || images == offsets.count() - 1, "the levels differ in their count of images");
    images = offsets.count() - 1;
    const auto* boxes = k.Read<double>("multi_level_rois", level);
    const auto* scores = k.Read<double>("multi_level_scores", level);
    for (int64_t image = 0; image < images; ++image) {
      for (int64_t i = offsets[image]; i < offsets[image + 1]; ++i) {
        all.push_back({std::isnan(scores[i]) ? -INFINITY : scores[i], image, boxes + 4 * i});
      }
    }
  }
  // Paddle prefers the later of equals.
  std::stable_sort(all.begin(), all.end(), [](const Proposal& a, const Proposal& b) { return a.score < b.score; });
  std::vector<std::vector<const double*>> by_image(images);
  std::for_each_n(all.rbegin(), k.OutShape("fpn_rois")[0],
                  [&](const Proposal& p) { by_image[p.image].push_back(p.box); });
  auto* out = k.Write<double>("fpn_rois");
  Ints offsets = {0};
  for (const std::vector<const double*>& boxes : by_image) {
    for (const double* box : boxes) out = std::copy_n(box, 4, out);
    offsets.push_back(offsets.back() + std::ssize(boxes));
  }
  k.SetLod("fpn_rois", {offsets});
  WriteImageCounts(k, "rois_num", offsets);
}

// A box of side refer_scale goes to refer_level, and each doubling one level higher.
template <class T>
void DistributeProposals(KernelContext& k) {
  const Ints offsets = ImageOffsets(k, "fpn_rois", "rois_num");
  const T* boxes = k.Read<T>("fpn_rois");
  const int64_t levels = k.OutCount("multi_fpn_rois");
  const T offset = k.Bool("pixel_offset") ? 1 : 0;
  const auto side = static_cast<T>(k.Real("refer_scale"));
  const auto refer_level = static_cast<T>(k.Real("refer_level"));
  const double min_level = k.Real("min_level");
  List<Ints> members(levels);
  List<Ints> ends(levels, Ints{0});
  for (int64_t image = 0; image + 1 < offsets.count(); ++image) {
    for (int64_t i = offsets[image]; i < offsets[image + 1]; ++i) {
      const T level = std::log2(std::sqrt(BoxArea(boxes + 4 * i, offset)) / side + static_cast<T>(1e-6)) + refer_level;
      members[ClampedIndex(level - min_level, levels - 1)].push_back(i);
    }
    for (int64_t level = 0; level < levels; ++level) ends[level].push_back(members[level].count());
  }
  auto* restore = k.Write<int64_t>("restore_index");
  for (int64_t level = 0, position = 0; level < levels; ++level) {
    k.Resize("multi_fpn_rois", {members[level].count(), 4}, level);
    T* out = k.Write<T>("multi_fpn_rois", level);
    for (const int64_t i : members[level]) {
      out = std::copy_n(boxes + 4 * i, 4, out);
      restore[i] = position++;
    }
    k.SetLod("multi_fpn_rois", {ends[level]}, level);
    WriteImageCounts(k, "multi_level_rois_num", ends[level], level);
  }
}

const KernelTable kKernels = {
    {"roi_align", PIRLIFT_FLOATS(RoiAlign)},
    {"legacy.prroi_pool", PIRLIFT_FLOATS(PreciseRoiPool)},
    {"roi_pool", PIRLIFT_FLOATS(RoiPool)},
    {"psroi_pool", PIRLIFT_FLOATS(PositionSensitivePool)},
    {"legacy.deformable_psroi_pooling", PIRLIFT_FLOATS(DeformablePositionSensitivePool)},
    {"collect_fpn_proposals", CollectProposals},
    {"distribute_fpn_proposals", PIRLIFT_FLOATS(DistributeProposals)},
};

}  // namespace
}  // namespace pirlift
