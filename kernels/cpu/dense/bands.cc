#include "kernels/cpu/dense/bands.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>

namespace pirlift::cpu {
namespace {

using Steps = std::span<const BandStep>;

constexpr size_t kMostSteps = 12;

int64_t Channels(const BandStep& step) { return step.kernel->spec().out_channels; }
int64_t RowFloats(const BandStep& step) { return step.placement.out_width * Channels(step); }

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

// One thread's way down the images. Every step but the last has a window on its result that slides along.
class Pipeline {
 public:
  Pipeline(const Images& input, Steps steps, int64_t band_rows) : input_(input), steps_(steps) {
    for (size_t i = steps.size() - 1; i > 0; --i) {
      // A window may start anywhere within a stride, and its step may run ahead to a whole multiple of rows.
      windows_[i - 1].multiple = steps[i - 1].kernel->needs().row_multiple;
      band_rows = InputRows(steps[i], {0, band_rows}).size() + steps[i].kernel->spec().transposed +
                  windows_[i - 1].multiple - 1;
      band_rows = std::min(band_rows, steps[i - 1].placement.out_height);
      // Spare rows let the window slide some way before the rows it keeps must be moved back.
      const int64_t shared_rows = std::max<int64_t>(InputRows(steps[i], {0, 0}).size(), 0);
      windows_[i - 1].capacity = band_rows + 2 * shared_rows;
      windows_[i - 1].data = scratch_.Floats(windows_[i - 1].capacity * RowFloats(steps[i - 1]));
    }
  }

  void StartImage(int64_t image) {
    image_ = image;
    for (SlidingRows& window : windows_) window.rows = {};
  }

  // Writes rows of a step's result, the first of them to `to`.
  void Produce(size_t index, Range rows, float* to, int64_t stride) {
    const BandStep& step = steps_[index];
    ConvCall call = {.output = {to, stride, step.epilogue}};
    if (Epilogue& epilogue = call.output.epilogue; epilogue.residual) {
      const int64_t row = image_ * step.placement.out_height + rows.begin;
      epilogue.residual += row * step.placement.out_width * epilogue.residual_stride;
    }
    call.input = index == 0 ? CurrentImage() : Slide(index - 1, InputRows(step, rows));
    call.placement = BandPlacement(step, rows, index == 0 ? 0 : windows_[index - 1].rows.begin);
    step.kernel->Run(call, SerialPool());
  }

 private:
  struct SlidingRows {
    float* data = nullptr;
    int64_t capacity = 0;
    // The rows held, of which the first is `place` rows into the data.
    Range rows;
    int64_t place = 0;
    int64_t multiple = 1;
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
    const int64_t missing = RoundUp(std::max<int64_t>(wanted.end - begin - kept, 0), window.multiple);
    window.place = kept > 0 ? window.place + begin - window.rows.begin : 0;
    window.rows = {begin, std::min(begin + kept + missing, height)};
    if (window.place + window.rows.size() > window.capacity) {
      std::memmove(window.data, window.data + window.place * floats, kept * floats * sizeof(float));
      window.place = 0;
    }
    float* first = window.data + window.place * floats;
    if (window.rows.size() > kept)
      Produce(index, {begin + kept, window.rows.end}, first + kept * floats, Channels(step));
    return {first, 1, window.rows.size(), step.placement.out_width, Channels(step)};
  }

  const Images& input_;
  Steps steps_;
  Scratch scratch_;
  std::array<SlidingRows, kMostSteps> windows_;
  int64_t image_ = 0;
};

// How a series of steps would be cut up. Rows are those of the last step.
struct BandPlan {
  int64_t band_rows = 0;
  int64_t row_multiple = 1;
  int64_t tasks = 0;
  bool pays = false;
};

BandPlan PlanBands(int64_t batch, Steps steps, const ThreadPool& pool) {
  const int64_t height = steps.back().placement.out_height;
  int64_t least_rows = 1;
  int64_t floats = 0;
  int64_t weights = 0;
  int64_t work = 0;
  // What two tasks that meet both compute.
  int64_t repeated_work = 0;
  int64_t overlap_floats = 0;
  Range overlap = {0, 0};
  for (size_t i = steps.size(); i-- > 0;) {
    const BandStep& step = steps[i];
    const BandNeeds needs = step.kernel->needs();
    const int64_t pixels = step.placement.out_height * step.placement.out_width;
    least_rows = std::max(least_rows, CeilDiv(needs.least_pixels * height, pixels));
    if (i + 1 < steps.size()) floats += pixels * Channels(step);
    weights += needs.weight_floats;
    work += pixels * needs.pixel_work;
    const int64_t overlap_rows = std::max<int64_t>(overlap.size(), 0);
    repeated_work += overlap_rows * step.placement.out_width * needs.pixel_work;
    overlap_floats += overlap_rows * RowFloats(step);
    overlap = InputRows(step, {0, overlap_rows});
  }
  BandPlan plan = {.row_multiple = steps.back().kernel->needs().row_multiple};
  const int64_t fitting = CacheFloats() * 3 / 8 * height / std::max<int64_t>(floats, 1);
  plan.band_rows = RoundUp(std::max(least_rows, fitting), plan.row_multiple);
  const int64_t threads = pool.size();
  const int64_t most_tasks = std::min({batch * height / least_rows, batch * CeilDiv(height, plan.row_multiple),
                                       1 + batch * work / (repeated_work * 32 + 1)});
  plan.tasks = std::min(TaskCount(batch * work, pool), std::max(most_tasks / threads, int64_t{1}) * threads);
  plan.pays = batch * height >= plan.tasks * least_rows && repeated_work * (plan.tasks - 1) * 8 <= batch * work;
  return plan;
}

void RunPipelines(const Images& input, Steps steps, const BandPlan& plan, float* output, int64_t stride,
                  ThreadPool& pool) {
  const Placement& last = steps.back().placement;
  // Tasks meet at whole multiples of rows within an image.
  const int64_t padded_height = RoundUp(last.out_height, plan.row_multiple);
  pool.Run(plan.tasks, [&](int64_t task, int) {
    const Range share = Part(input.batch * padded_height, plan.tasks, task, plan.row_multiple);
    Pipeline pipeline(input, steps, plan.band_rows);
    for (int64_t image = share.begin / padded_height; image * padded_height < share.end; ++image) {
      const int64_t begin = std::max<int64_t>(share.begin - image * padded_height, 0);
      const int64_t count = std::min(share.end - image * padded_height, last.out_height) - begin;
      const int64_t bands = CeilDiv(count, plan.band_rows);
      pipeline.StartImage(image);
      for (int64_t band = 0; band < bands; ++band) {
        const Range part = Part(count, bands, band, plan.row_multiple);
        const Range rows = {begin + part.begin, begin + part.end};
        pipeline.Produce(steps.size() - 1, rows,
                         output + (image * last.out_height + rows.begin) * last.out_width * stride, stride);
      }
    }
  });
}

}  // namespace

void RunInBands(const Images& input, Steps steps, float* output, int64_t output_stride, ThreadPool& pool) {
  Scratch scratch;
  // The longest series at the front that pays runs as one, and hands its whole result to the rest.
  size_t count = std::min(steps.size(), kMostSteps);
  BandPlan plan;
  while (count > 1 && !(plan = PlanBands(input.batch, steps.first(count), pool)).pays) --count;
  const BandStep& last = steps[count - 1];
  const bool finishes = count == steps.size();
  float* result = finishes ? output : scratch.Floats(input.batch * last.placement.out_height * RowFloats(last));
  const int64_t stride = finishes ? output_stride : Channels(last);
  if (count == 1) {
    last.kernel->Run({input, last.placement, {result, stride, last.epilogue}}, pool);
  } else {
    RunPipelines(input, steps.first(count), plan, result, stride, pool);
  }
  if (finishes) return;
  RunInBands({result, input.batch, last.placement.out_height, last.placement.out_width, stride}, steps.subspan(count),
             output, output_stride, pool);
}

}  // namespace pirlift::cpu
