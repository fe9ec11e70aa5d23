// Steps on a batch of small images are too short to share out one by one. Each thread takes a few images through a
// whole run of steps instead, so that the threads meet once and the images stay in one core's cache.
#pragma once

#include <span>
#include <vector>

#include "kernels/executor/step_runner.h"

namespace pirlift {

// A fused kernel that makes each image of its result from the same image of each operand, or from all of one that has
// no batch.
class KeepsImagesApart {
 public:
  virtual ~KeepsImagesApart() = default;
  virtual double WeightBytes() const = 0;
};

// Sets `image_run` in the first step of each run.
void FindImageRuns(std::vector<Step>& steps);

// How many images a thread should take at a time, or 0 if the steps are better run on the whole batch.
int64_t ImagesInAGroup(const ImageRun& run, const Frame& frame);

// `steps` begin with those of the run, and `run_step` runs one of them in a thread's frame.
void RunImageGroups(const ImageRun& run, std::span<const Step> steps, int64_t group, Frame& frame,
                    FunctionRef<void(const Step&, Frame&)> run_step);

}  // namespace pirlift
