#include "kernels/cpu/dense/bands.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>
#include <memory_resource>
#include <numeric>
#include <vector>

namespace pirlift::cpu {
namespace {

using Steps = std::span<const BandStep>;

constexpr size_t kMostSteps = 12;

// Pixels a large power of two apart would crowd into a few sets of the cache.
int64_t Stride(const BandStep& step) {
  const int64_t channels = step.kernel->spec().out_channels;
  return channels % 128 == 0 ? channels + kLineFloats : channels;
}

int64_t RowFloats(const BandStep& step) { return step.placement.out_width * Stride(step); }
int64_t RowMultiple(const BandStep& step) { return step.kernel->needs().row_multiple; }
int64_t LeastRows(const BandStep& step) {
  return RoundUp(CeilDiv(step.kernel->needs().least_pixels, std::max<int64_t>(step.placement.out_width, 1)),
                 RowMultiple(step));
}

// The input rows under some output rows, padding included.
Range InputRows(const BandStep& step, Range rows) {
  const ConvSpec& spec = step.kernel->spec();
  const int64_t pad = step.placement.pad_top;
  if (spec.transposed) return {(rows.begin + pad) / spec.y.stride, CeilDiv(rows.end + pad, spec.y.stride)};
  return {rows.begin * spec.y.stride - pad, (rows.end - 1) * spec.y.stride - pad + spec.y.extent()};
}

// The placement of those output rows alone, over an input that starts at row `first_input`.
Placement BandPlacement(const BandStep& step, Range rows, int64_t first_input) {
  const ConvSpec& spec = step.kernel->spec();
  Placement band = step.placement;
  band.out_height = rows.size();
  band.pad_top += spec.transposed ? rows.begin - first_input * spec.y.stride : first_input - rows.begin * spec.y.stride;
  return band;
}

// How a series of steps is cut up.
struct BandPlan {
  size_t steps = 1;
  // The most rows that each step makes at a time.
  std::array<int64_t, kMostSteps> band_rows = {};
  int64_t tasks = 1;
  // Over running the steps one after another, in multiply-adds.
  int64_t gain = 0;
};

// One thread's way down the images. Every step but the last has a window on its result that slides along.
class Pipeline {
 public:
  Pipeline(const Images& input, Steps steps, const BandPlan& plan) : input_(input), steps_(steps), plan_(plan) {
    for (size_t i = 0; i + 1 < steps.size(); ++i) {
      const BandStep& reader = steps[i + 1];
      // A step may run ahead to a whole multiple of rows, and a transposed band may straddle one more. Spare rows let
      // the window slide some way before those that it keeps must be moved back.
      const int64_t rows = InputRows(reader, {0, plan.band_rows[i + 1]}).size() + RowMultiple(steps[i]);
      const int64_t spare = 2 * std::max<int64_t>(InputRows(reader, {0, 0}).size(), 0);
      windows_[i].capacity = std::min(rows + spare, steps[i].placement.out_height);
      windows_[i].data = scratch_.Floats(windows_[i].capacity * RowFloats(steps[i]));
    }
  }

  void StartImage(int64_t image) {
    image_ = image;
    for (SlidingRows& window : windows_) window.rows = {};
  }

  // Writes rows of a step's result, the first of them to `to`.
  void Produce(size_t index, Range rows, float* to, int64_t stride) {
    const BandStep& step = steps_[index];
    const int64_t width = step.placement.out_width;
    const int64_t bands = CeilDiv(rows.size(), plan_.band_rows[index]);
    for (int64_t b = 0; b < bands; ++b) {
      const Range part = Part(rows.size(), bands, b, RowMultiple(step));
      const Range band = {rows.begin + part.begin, rows.begin + part.end};
      ConvCall call = {.output = {to + part.begin * width * stride, stride, step.epilogue}};
      call.first_pixel = (image_ * step.placement.out_height + band.begin) * width;
      if (Epilogue& epilogue = call.output.epilogue; epilogue.residual)
        epilogue.residual += call.first_pixel * epilogue.residual_stride;
      call.input = index == 0 ? CurrentImage() : Slide(index - 1, InputRows(step, band));
      call.placement = BandPlacement(step, band, index == 0 ? 0 : windows_[index - 1].rows.begin);
      step.kernel->Run(call, SerialPool());
    }
  }

 private:
  struct SlidingRows {
    float* data = nullptr;
    int64_t capacity = 0;
    // The rows held, of which the first is `place` rows into the data.
    Range rows;
    int64_t place = 0;
  };

  Images CurrentImage() const {
    const int64_t channels = steps_[0].kernel->spec().in_channels;
    Images image = input_;
    image.batch = 1;
    image.data += image_ * image.height * image.width * (image.planar ? channels : image.stride);
    if (image.scale) image.scale += image_ * channels;
    return image;
  }

  // Moves a step's window on to `wanted`, computing only the rows that it does not hold yet.
  Images Slide(size_t index, Range wanted) {
    const BandStep& step = steps_[index];
    SlidingRows& window = windows_[index];
    const int64_t height = step.placement.out_height;
    const int64_t floats = RowFloats(step);
    const int64_t begin = std::clamp<int64_t>(wanted.begin, 0, height);
    const int64_t kept = std::max<int64_t>(window.rows.end - begin, 0);
    const int64_t missing = RoundUp(std::max<int64_t>(wanted.end - begin - kept, 0), RowMultiple(step));
    window.place = kept > 0 ? window.place + begin - window.rows.begin : 0;
    window.rows = {begin, std::min(begin + kept + missing, height)};
    if (window.place + window.rows.size() > window.capacity) {
      std::memmove(window.data, window.data + window.place * floats, kept * floats * sizeof(float));
      window.place = 0;
    }
    float* first = window.data + window.place * floats;
    if (window.rows.size() > kept) Produce(index, {begin + kept, window.rows.end}, first + kept * floats, Stride(step));
    return {first, 1, window.rows.size(), step.placement.out_width, Stride(step)};
  }

  const Images& input_;
  Steps steps_;
  const BandPlan& plan_;
  Scratch scratch_;
  std::array<SlidingRows, kMostSteps> windows_;
  int64_t image_ = 0;
};

// Enough rows for the step to run at full speed, or as many as leave those of the steps before it in the cache.
int64_t BandRows(Steps steps) {
  const BandStep& step = steps.back();
  int64_t floats = 1;
  for (const BandStep& earlier : steps.first(steps.size() - 1))
    floats += earlier.placement.out_height * RowFloats(earlier);
  const int64_t fitting = CacheFloats() * 5 / 8 * step.placement.out_height / floats;
  return RoundUp(std::min(std::max(LeastRows(step), fitting), step.placement.out_height), RowMultiple(step));
}

BandPlan PlanBands(int64_t batch, Steps steps, const ThreadPool& pool) {
  // What it costs, in multiply-adds, to send a float out of the cache and fetch it back, to make the threads meet, and
  // to pass a float to another core.
  constexpr int64_t kSpillWork = 10;
  constexpr int64_t kMeetingWork = 100'000;
  constexpr int64_t kSharingWork = 150;
  const int64_t threads = pool.size();
  BandPlan plan = {.steps = steps.size()};
  int64_t work = 0;
  int64_t most_tasks = std::numeric_limits<int64_t>::max();
  // What two tasks that meet in an image both compute.
  int64_t repeated_work = 0;
  int64_t repeated_rows = 0;
  // What they would otherwise pass between their cores.
  int64_t shared_floats = 0;
  for (size_t i = steps.size(); i-- > 0;) {
    const BandStep& step = steps[i];
    const int64_t rows = batch * step.placement.out_height;
    const int64_t row_work = step.placement.out_width * step.kernel->needs().pixel_work;
    plan.band_rows[i] = BandRows(steps.first(i + 1));
    most_tasks = std::min(most_tasks, 2 * rows / LeastRows(step));
    work += rows * row_work;
    repeated_work += repeated_rows * row_work;
    repeated_rows = std::max<int64_t>(InputRows(step, {0, repeated_rows}).size(), 0);
    if (i > 0) shared_floats += std::max<int64_t>(InputRows(step, {0, 0}).size(), 0) * RowFloats(steps[i - 1]);
    if (i + 1 == steps.size()) continue;
    const int64_t floats = rows * RowFloats(step);
    plan.gain += (floats > threads * CacheFloats() / 2 ? floats * kSpillWork : 0) + (threads - 1) * kMeetingWork;
  }
  const int64_t wanted = TaskCount(work, pool);
  if (most_tasks < std::min(wanted, threads)) return {};
  // More tasks than threads even out their speeds, which is worth only a little repeated work.
  most_tasks = std::min(most_tasks, work / (50 * repeated_work + 1));
  plan.tasks = std::min(wanted, std::max<int64_t>(most_tasks / threads, 1) * threads);
  plan.gain -= repeated_work * (plan.tasks - std::gcd(plan.tasks, batch));
  plan.gain += shared_floats * kSharingWork * (threads - std::gcd(threads, batch));
  return plan;
}

// The series at the front that gains most from running as one.
BandPlan PlanFront(int64_t batch, Steps steps, const ThreadPool& pool) {
  BandPlan best;
  for (size_t count = 2; count <= std::min(steps.size(), kMostSteps); ++count) {
    const BandPlan plan = PlanBands(batch, steps.first(count), pool);
    // A step that loses may lead on to one that gains.
    if (plan.gain > best.gain) best = plan;
    if (count >= best.steps + 2) break;
  }
  return best;
}

void RunSeries(const Images& input, Steps steps, const BandPlan& plan, float* output, int64_t stride,
               ThreadPool& pool) {
  const BandStep& last = steps.back();
  if (steps.size() == 1) return last.kernel->Run({input, last.placement, {output, stride, last.epilogue}}, pool);
  const int64_t height = last.placement.out_height;
  // Tasks meet at whole multiples of rows within an image.
  const int64_t padded_height = RoundUp(height, RowMultiple(last));
  pool.Run(plan.tasks, [&](int64_t task, int) {
    const Range share = Part(input.batch * padded_height, plan.tasks, task, RowMultiple(last));
    Pipeline pipeline(input, steps, plan);
    for (int64_t image = share.begin / padded_height; image * padded_height < share.end; ++image) {
      const Range rows = {std::max<int64_t>(share.begin - image * padded_height, 0),
                          std::min(share.end - image * padded_height, height)};
      pipeline.StartImage(image);
      pipeline.Produce(steps.size() - 1, rows,
                       output + (image * height + rows.begin) * last.placement.out_width * stride, stride);
    }
  });
}

}  // namespace

void RunInBands(const Images& input, Steps steps, float* output, int64_t output_stride, ThreadPool& pool) {
  // Each series hands its whole result to the next, through two buffers in turn.
  std::array<std::byte, 4096> stack;
  std::pmr::monotonic_buffer_resource memory(stack.data(), stack.size());
  std::pmr::vector<BandPlan> plans(&memory);
  std::array<int64_t, 2> floats = {};
  for (Steps rest = steps; !rest.empty(); rest = rest.subspan(plans.back().steps)) {
    int64_t& size = floats[plans.size() % 2];
    const size_t count = plans.emplace_back(PlanFront(input.batch, rest, pool)).steps;
    if (count < rest.size())
      size = std::max(size, input.batch * rest[count - 1].placement.out_height * RowFloats(rest[count - 1]));
  }
  Scratch scratch;
  const std::array buffers = {scratch.Floats(floats[0]), scratch.Floats(floats[1])};
  Images from = input;
  for (size_t i = 0; i + 1 < plans.size(); steps = steps.subspan(plans[i++].steps)) {
    const BandStep& last = steps[plans[i].steps - 1];
    RunSeries(from, steps.first(plans[i].steps), plans[i], buffers[i % 2], Stride(last), pool);
    from = {buffers[i % 2], input.batch, last.placement.out_height, last.placement.out_width, Stride(last)};
  }
  RunSeries(from, steps, plans.back(), output, output_stride, pool);
}

}  // namespace pirlift::cpu
