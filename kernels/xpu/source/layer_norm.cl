// One group for each row.
typedef struct { i64 size, x, scale, bias, epsilon, out; } Arguments;

KERNEL {
  SHARED T lanes[GROUP_SIZE];
  const Arguments a = ARGUMENTS;
  const int first = GROUP * (int)a.size;
  T own = 0;
  for (int i = LANE; i < a.size; i += GROUP_SIZE) own += LOAD(a.x, first + i);
  const T mean = across_lanes(lanes, own, 0) / (T)a.size;
  own = 0;
  for (int i = LANE; i < a.size; i += GROUP_SIZE) {
    const T deviation = LOAD(a.x, first + i) - mean;
    own += deviation * deviation;
  }
  const T factor = 1 / sqrt(across_lanes(lanes, own, 0) / (T)a.size + LOAD(a.epsilon, 0));
  for (int i = LANE; i < a.size; i += GROUP_SIZE) {
    const T scaled = (LOAD(a.x, first + i) - mean) * factor * (a.scale ? LOAD(a.scale, i) : 1);
    STORE(a.out, first + i, scaled + (a.bias ? LOAD(a.bias, i) : 0));
  }
}
