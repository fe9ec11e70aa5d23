#include "kernels/cpu/dense/conv.h"

#include <algorithm>
#include <array>
#include <list>
#include <memory_resource>
#include <vector>

#include "kernels/cpu/dense/bands.h"
#include "kernels/cpu/dense/conv_kernel.h"
#include "kernels/cpu/dense/integer_product.h"
#include "kernels/cpu/dense/pixel_map.h"
#include "kernels/cpu/dense/transposed_conv.h"
#include "kernels/executor/denormals.h"

namespace pirlift::cpu {
namespace {

std::unique_ptr<ConvKernel> MakeKernel(ConvSpec spec, const Filter& filter, ThreadPool& pool) {
  if (spec.transposed) return MakeKernel(PhaseSpec(spec), {PhaseWeights(spec, filter).data()}, pool);
  if (spec.groups > 1 && spec.group_inputs() == 1) {
    // Several outputs for each input channel are made from as many copies of it.
    spec.in_channels = spec.groups = spec.out_channels;
    return MakeDepthwiseConv(spec, filter);
  }
  if (!SuitsWinograd(spec)) return MakeDirectConv(spec, filter.PackGroups(spec, pool));
  // Only four integers to a lane outrun Winograd's algorithm.
  if (spec.input_step != 0 && IntegersInALane() == 4) {
    std::vector<PackedMatrix> packed = filter.PackGroups(spec, pool);
    if (packed[0].panels().input_step != 0) return MakeDirectConv(spec, std::move(packed));
  }
  spec.input_step = 0;
  return MakeWinogradConv(spec, filter, pool);
}

}  // namespace

Conv::Conv(const ConvSpec& spec, const void* weights, const float* out_scale, ThreadPool& pool)
    : spec_(spec), kernel_(MakeKernel(spec, {weights, out_scale}, pool)) {}

void Conv::Run(const Images& input, const Placement& placement, const Output& output, ThreadPool& pool) const {
  const ConvStage stage = {this, placement, output.epilogue};
  RunConvChain(input, {&stage, 1}, output.data, output.stride, pool);
}

void RunConvChain(const Images& input, std::span<const ConvStage> stages, float* output, int64_t output_stride,
                  ThreadPool& pool) {
  const Placement& last = stages.back().placement;
  if (input.batch == 0 || last.out_height == 0 || last.out_width == 0) return;
  const DenormalMode mode(/*flush=*/true);
  std::array<std::byte, 4096> stack;
  std::pmr::monotonic_buffer_resource memory(stack.data(), stack.size());
  std::pmr::list<Gather> gathers(&memory);
  std::pmr::list<MappedPixels> maps(&memory);
  std::pmr::list<PhaseShuffle> shuffles(&memory);
  std::pmr::vector<BandStep> steps(&memory);
  steps.reserve(stages.size() + 2);
  Placement whole_input = {.out_height = input.height, .out_width = input.width};
  for (const ConvStage& stage : stages) {
    const ConvSpec& spec = stage.conv->spec_;
    const ConvKernel* kernel = stage.conv->kernel_.get();
    const int64_t channels = kernel->spec().in_channels;
    if (stage.prologue) steps.push_back({&maps.emplace_back(*stage.prologue, spec.in_channels), whole_input});
    const Placement& placement = stage.placement;
    const bool keeps_size = placement.out_height == input.height && placement.out_width == input.width &&
                            placement.pad_top == 0 && placement.pad_left == 0 && !spec.transposed;
    const bool scales_first = input.scale && !(keeps_size && kernel->TakesScaledInput());
    if (channels != spec.in_channels || (steps.empty() && (input.planar || scales_first))) {
      steps.push_back({&gathers.emplace_back(spec.in_channels, channels), whole_input});
    }
    if (spec.transposed) {
      steps.push_back({kernel, PhasePlacement(spec, stage.placement)});
      kernel = &shuffles.emplace_back(spec);
    }
    steps.push_back({kernel, stage.placement, stage.epilogue});
    whole_input = {.out_height = stage.placement.out_height, .out_width = stage.placement.out_width};
  }
  RunInBands(input, steps, output, output_stride, pool);
}

}  // namespace pirlift::cpu
