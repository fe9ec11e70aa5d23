#pragma once

namespace pirlift {

// The number below which a standard normal one falls with this probability.
double NormalQuantile(double probability);

}  // namespace pirlift
