#include <bit>
#include <cmath>
#include <numeric>

#include "kernels/reference/support/movement.h"

namespace pirlift {
namespace {

// The first of the best along one contiguous line. A NaN never is.
template <class T, class Better>
int64_t BestOfLine(const T* line, int64_t size, T best) {
  int64_t found = 0;
  for (int64_t i = 0; i < size; ++i) {
    if (!Better()(line[i], best)) continue;
    best = line[i];
    found = i;
  }
  return found;
}

constexpr int64_t kLanesAtOnce = 256;

// The same for up to kLanesAtOnce neighbouring lines, side by side so that the loop vectorises.
template <class T, class Better>
void BestOfLines(const T* first, const AxisSplit& split, int64_t lanes, T worst, int64_t* out) {
  std::array<T, kLanesAtOnce> best;
  std::array<int64_t, kLanesAtOnce> found{};
  best.fill(worst);
  for (int64_t i = 0; i < split.size; ++i, first += split.inner) {
    for (int64_t lane = 0; lane < lanes; ++lane) {
      const bool wins = Better()(first[lane], best[lane]);
      best[lane] = wins ? first[lane] : best[lane];
      found[lane] += (i - found[lane]) & -static_cast<int64_t>(wins);
    }
  }
  std::copy_n(found.begin(), lanes, out);
}

template <class T, class Better>
void ArgExtreme(KernelContext& k, T worst) {
  const Tensor& x = k.In("x");
  const AxisSplit split = k.Bool("flatten") ? AxisSplit({x.size()}, 0) : AxisSplit(x.shape(), k.Int("axis"));
  const T* data = k.Read<T>("x");
  auto* out = k.Write<int64_t>("out");
  k.ParallelFor(split.outer * split.inner, split.size, [&](int64_t lane, int64_t end) {
    while (lane < end) {
      const T* first = data + LaneStart(split, lane);
      const int64_t lanes = std::min({kLanesAtOnce, end - lane, split.inner - lane % split.inner});
      if (split.inner == 1) {
        out[lane] = BestOfLine<T, Better>(first, split.size, worst);
      } else {
        BestOfLines<T, Better>(first, split, lanes, worst, out + lane);
      }
      lane += lanes;
    }
  });
}

template <class T>
void ArgMax(KernelContext& k) {
  ArgExtreme<T, std::greater<>>(k, std::numeric_limits<T>::lowest());
}

template <class T>
void ArgMin(KernelContext& k) {
  ArgExtreme<T, std::less<>>(k, std::numeric_limits<T>::max());
}

constexpr int64_t kNanKey = INT64_MAX;

// An integer in the same order as the number, with NaN last, so that one sort serves every element type.
int64_t KeyOf(double number) {
  const auto bits = std::bit_cast<int64_t>(number);
  return std::isnan(number) ? kNanKey : bits < 0 ? -(bits & INT64_MAX) : bits;
}

Tensor KeysOf(KernelContext& k, const Tensor& x) {
  if (!IsFloat(x.dtype())) return x.As(DType::kI64);
  const Tensor reals = x.dtype() == DType::kF64 ? x : x.As(DType::kF32);
  Tensor keys = k.Scratch(DType::kI64, x.shape());
  const auto convert = [&](const auto* data) { std::transform(data, data + x.size(), keys.data<int64_t>(), KeyOf); };
  x.dtype() == DType::kF64 ? convert(reals.data<double>()) : convert(reals.data<float>());
  return keys;
}

// Equal keys are left in whatever order the algorithm leaves them, which is also what Paddle does.
struct Entry {
  bool operator<(const Entry& other) const { return key < other.key; }

  int64_t key;
  int64_t index;
};
using Lane = std::span<Entry>;

// Calls `visit` with the entries of each line of `x` along an axis, and that line's number.
void ForEachLane(KernelContext& k, const Tensor& x, const AxisSplit& split, bool descending,
                 FunctionRef<void(Lane, int64_t)> visit) {
  constexpr int64_t kCostPerEntry = 8;
  const Tensor keys = KeysOf(k, x);
  const int64_t flip = descending ? -1 : 0;
  const int64_t size = split.size;
  const int64_t inner = split.inner;
  k.ParallelFor(split.outer * inner, size * kCostPerEntry, [&](int64_t begin, int64_t end) {
    std::vector<Entry> entries(size);
    for (int64_t lane = begin; lane < end; ++lane) {
      const int64_t* element = keys.data<int64_t>() + LaneStart(split, lane);
      for (int64_t i = 0; i < size; ++i) entries[i] = {element[i * inner] ^ flip, i};
      visit(entries, lane);
    }
  });
}

// Fills `out` and `indices` with the `count` entries of each lane that start where `choose` points.
void ChooseAlongAxis(KernelContext& k, int64_t count, bool descending, FunctionRef<const Entry*(Lane)> choose) {
  const Tensor& x = k.In("x");
  if (Product(k.OutShape("out")) == 0) return;
  const AxisSplit split(x.shape(), k.Int("axis"));
  auto* indices = k.Write<int64_t>("indices");
  Tensor sources = k.Scratch(DType::kI64, k.OutShape("out"));
  auto* positions = sources.data<int64_t>();
  ForEachLane(k, x, split, descending, [&, inner = split.inner](Lane lane, int64_t number) {
    const Entry* chosen = choose(lane);
    const int64_t from = LaneStart(split, number);
    const int64_t to = number / inner * count * inner + number % inner;
    for (int64_t i = 0; i < count; ++i) {
      indices[to + i * inner] = chosen[i].index;
      positions[to + i * inner] = from + chosen[i].index * inner;
    }
  });
  GatherItems(k, x, ItemsFrom(x.shape(), x.rank()), IntsOf(sources), k.Out("out"));
}

// A heap is quicker than partitioning when few of many are wanted.
bool AreFew(int64_t count, Lane lane) { return count * 64 < std::ssize(lane); }

void TopK(KernelContext& k) {
  const int64_t count = AxisSplit(k.OutShape("out"), k.Int("axis")).size;
  const bool sorted = k.Bool("sorted");
  ChooseAlongAxis(k, count, k.Bool("largest"), [&](Lane lane) {
    if (AreFew(count, lane)) {
      std::partial_sort(lane.begin(), lane.begin() + count, lane.end());
    } else {
      std::nth_element(lane.begin(), lane.begin() + count - 1, lane.end());
      if (sorted) std::sort(lane.begin(), lane.begin() + count - 1);
    }
    return lane.data();
  });
}

void Argsort(KernelContext& k) {
  const bool stable = k.Bool("stable");
  ChooseAlongAxis(k, AxisSplit(k.OutShape("out"), k.Int("axis")).size, k.Bool("descending"), [&](Lane lane) {
    stable ? std::stable_sort(lane.begin(), lane.end()) : std::sort(lane.begin(), lane.end());
    return lane.data();
  });
}

void KthValue(KernelContext& k) {
  const int64_t place = k.Int("k") - 1;
  ChooseAlongAxis(k, 1, false, [&](Lane lane) {
    std::nth_element(lane.begin(), lane.begin() + place, lane.end());
    return &lane[place];
  });
}

// The smallest of the most frequent values.
void Mode(KernelContext& k) {
  ChooseAlongAxis(k, 1, false, [](Lane lane) {
    std::sort(lane.begin(), lane.end());
    const Entry* best = lane.data();
    int64_t longest = 1;
    for (int64_t i = 1, run = 1; i < std::ssize(lane); ++i) {
      run = lane[i].key == lane[i - 1].key ? run + 1 : 1;
      if (run <= longest) continue;
      longest = run;
      best = &lane[i];
    }
    return best;
  });
}

// `x` as a matrix with a row for each combination of the other axes and a column for each of `axes`.
Tensor WithAxesLast(const Tensor& x, const Ints& axes) {
  Ints order = Iota(x.rank());
  const auto is_other = [&](int64_t axis) { return !axes.Contains(axis) && !axes.Contains(axis - x.rank()); };
  const int64_t others = std::stable_partition(order.begin(), order.end(), is_other) - order.begin();
  const Tensor moved = order == Iota(x.rank()) ? x : Transposed(x, order);
  return moved.Reshaped({Product(moved.shape().Slice(0, others)), Product(moved.shape().Slice(others))});
}

void NanMedian(KernelContext& k) {
  const Ints axes = k.IntList("axis");
  const Tensor rows = WithAxesLast(k.In("x"), axes.empty() ? Iota(k.In("x").rank()) : axes).As(DType::kF64);
  const bool averages = k.String("mode") == "avg";
  auto* out = k.Write<double>("out");
  auto* medians = k.Write<int64_t>("medians");
  ForEachLane(k, rows, AxisSplit(rows.shape(), 1), false, [&](Lane lane, int64_t row) {
    const int64_t count = std::ranges::count_if(lane, [](const Entry& entry) { return entry.key != kNanKey; });
    int64_t low = -1;
    int64_t high = -1;
    out[row] = NAN;
    if (count > 0) {
      const auto middle = lane.begin() + count / 2;
      std::nth_element(lane.begin(), middle, lane.end());
      high = middle->index;
      low = count % 2 == 1 ? high : std::max_element(lane.begin(), middle)->index;
      const double* values = rows.data<double>() + row * rows.dim(1);
      out[row] = averages ? (values[low] + values[high]) / 2 : values[low];
    }
    medians[averages ? 2 * row : row] = low;
    if (averages) medians[2 * row + 1] = high;
  });
}

// std::lower_bound, with a choice in place of the branch that no processor can predict.
int64_t CountBelow(const int64_t* sorted, int64_t length, int64_t key) {
  int64_t below = 0;
  for (; length > 1; length -= length / 2) below += sorted[below + length / 2 - 1] < key ? length / 2 : 0;
  return length == 1 && sorted[below] < key ? below + 1 : below;
}

void SearchSorted(KernelContext& k) {
  const Tensor& sequences = k.In("sorted_sequence");
  const Tensor& values = k.In("values");
  const bool real = IsFloat(sequences.dtype()) || IsFloat(values.dtype());
  const auto keys_of = [&](const Tensor& x) { return KeysOf(k, real && !IsFloat(x.dtype()) ? x.As(DType::kF64) : x); };
  const Tensor sorted = keys_of(sequences);
  const Tensor sought = keys_of(values);
  const int64_t length = sorted.dim(-1);
  const int64_t per_sequence = sorted.rank() == 1 ? values.size() : values.dim(-1);
  const bool right = k.Bool("right");
  auto* out = k.Write<int64_t>("out");
  k.ParallelFor(values.size(), std::bit_width<uint64_t>(length), [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const int64_t* first = sorted.data<int64_t>() + i / per_sequence * length;
      const int64_t key = sought.data<int64_t>()[i];
      // As in Paddle, NaN and both infinities go after everything.
      const bool last = (real && std::abs(key) >= KeyOf(INFINITY)) || (right && key == INT64_MAX);
      out[i] = last ? length : CountBelow(first, length, right ? key + 1 : key);
    }
  });
}

void Nonzero(KernelContext& k) {
  const Tensor& condition = k.In("condition");
  const Tensor positions = TruePositions(k, condition);
  const Ints strides = StridesOf(condition.shape());
  k.Resize("out", {positions.size(), condition.rank()});
  auto* out = k.Write<int64_t>("out");
  for (int64_t position : IntsOf(positions)) {
    for (int64_t stride : strides) {
      *out++ = position / stride;
      position %= stride;
    }
  }
}

// The items of a tensor along an axis, or its elements, in sets of equal ones.
struct Groups {
  Ints firsts;
  Ints counts;
  Ints of_item;
};

Groups GroupItems(KernelContext& k, bool only_neighbours) {
  const Tensor& x = k.In("x");
  const Ints axis = k.IntList("axis");
  const Tensor keys = KeysOf(k, WithAxesLast(x, axis.empty() ? axis : Iota(x.rank()).Without(axis[0])));
  const auto* data = keys.data<int64_t>();
  const int64_t length = keys.dim(1);
  std::vector<Entry> entries(keys.dim(0));
  for (int64_t i = 0; i < keys.dim(0); ++i) entries[i] = {length == 0 ? 0 : data[i * length], i};
  const auto before = [&](const Entry& a, const Entry& b) {
    if (a.key != b.key || length <= 1) return a < b;
    const int64_t* first = data + a.index * length;
    const int64_t* second = data + b.index * length;
    return std::lexicographical_compare(first, first + length, second, second + length);
  };
  if (!only_neighbours) std::stable_sort(entries.begin(), entries.end(), before);
  Groups groups{{}, {}, Ints(entries.size())};
  for (size_t i = 0; i < entries.size(); ++i) {
    const bool is_nan = IsFloat(x.dtype()) && entries[i].key == kNanKey;
    if (i == 0 || is_nan || before(entries[i - 1], entries[i]) || before(entries[i], entries[i - 1])) {
      groups.firsts.push_back(entries[i].index);
      groups.counts.push_back(0);
    }
    ++groups.counts.back();
    groups.of_item[entries[i].index] = groups.firsts.count() - 1;
  }
  return groups;
}

void SetVector(KernelContext& k, std::string_view result, const Ints& values) {
  if (k.Wants(result)) k.SetOut(result, Tensor::FromInts(DType::kI64, {values.count()}, values));
}

void SetGroups(KernelContext& k, const Groups& groups, std::string_view inverse) {
  const Tensor& x = k.In("x");
  const Ints axis = k.IntList("axis");
  k.SetOut("out", axis.empty() ? Gathered(k, x.Reshaped({x.size()}), 0, groups.firsts)
                               : Gathered(k, x, axis[0], groups.firsts));
  SetVector(k, inverse, groups.of_item);
  SetVector(k, "counts", groups.counts);
}

void Unique(KernelContext& k) {
  const Groups groups = GroupItems(k, false);
  SetGroups(k, groups, "inverse");
  SetVector(k, "indices", groups.firsts);
}

void UniqueConsecutive(KernelContext& k) { SetGroups(k, GroupItems(k, true), "index"); }

const KernelTable kKernels = {
    {"argmax", PIRLIFT_TYPES(ArgMax, float, double, int64_t)},
    {"argmin", PIRLIFT_TYPES(ArgMin, float, double, int64_t)},
    {"topk", TopK},
    {"argsort", Argsort},
    {"kthvalue", KthValue},
    {"mode", Mode},
    {"nanmedian", NanMedian},
    {"searchsorted", SearchSorted},
    {"nonzero", Nonzero},
    {"unique", Unique},
    {"unique_consecutive", UniqueConsecutive},
};

}  // namespace
}  // namespace pirlift
