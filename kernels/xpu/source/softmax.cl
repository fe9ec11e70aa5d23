// Follows lines.cl. The parameter says whether to give logarithms.

// Paddle keeps an element within this distance of the maximum, which shows in a logarithm.
DEVICE T exponent(T x, T highest) { return x - highest < -64 ? -64 : x - highest; }

KERNEL {
  SHARED T lanes[GROUP_SIZE];
  const Arguments a = ARGUMENTS;
  T own = -INFINITY;
  READ_LINE(own = fmax(own, x))
  const T highest = across_lanes(lanes, own, 1);
  own = 0;
  READ_LINE(own += exp(exponent(x, highest)))
  const T sum = across_lanes(lanes, own, 0);
  FINISH_LINE(a.parameter ? exponent(x, highest) - log(sum) : exp(exponent(x, highest)) / sum)
}
