// One group for each line of `size` elements that are `stride` apart.
typedef struct { i64 size, stride, x, out, logarithm; } Arguments;

// Paddle keeps an element within this distance of the maximum, which shows in a logarithm.
DEVICE T exponent(T x, T highest) { return x - highest < -64 ? -64 : x - highest; }

KERNEL {
  SHARED T lanes[GROUP_SIZE];
  const Arguments a = ARGUMENTS;
  const int stride = (int)a.stride;
  const int first = GROUP / stride * (int)a.size * stride + GROUP % stride;
  T own = -INFINITY;
  for (int i = LANE; i < a.size; i += GROUP_SIZE) own = fmax(own, LOAD(a.x, first + i * stride));
  const T highest = across_lanes(lanes, own, 1);
  own = 0;
  for (int i = LANE; i < a.size; i += GROUP_SIZE) own += exp(exponent(LOAD(a.x, first + i * stride), highest));
  const T sum = across_lanes(lanes, own, 0);
  for (int i = LANE; i < a.size; i += GROUP_SIZE) {
    const T shifted = exponent(LOAD(a.x, first + i * stride), highest);
    STORE(a.out, first + i * stride, a.logarithm ? shifted - log(sum) : exp(shifted) / sum);
  }
}
