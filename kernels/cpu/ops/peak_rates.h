#pragma once

namespace pirlift::cpu {

// Each a second: the arithmetic of a matrix product that fits the cache, and bytes read from main memory.
struct PeakRates {
  double flops;
  double bytes;
};

// Takes about a fifth of a second. 0 threads means all cores.
PeakRates MeasurePeakRates(int threads);

}  // namespace pirlift::cpu
