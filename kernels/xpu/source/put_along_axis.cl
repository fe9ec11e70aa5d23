// An item owns one part of one line of `totals`, and goes through all of that line's indices in order. No two items
// write the same element, so duplicates need no atomics, and sums round the same way every time.
typedef struct {
  i64 count, parts, size, length;  // a line has `size` targets and `length` indices
  i64 totals, received, lines, stride, indices, index_lines, index_stride, values, value_lines, value_stride;
  i64 reduction, include_self, check;
} Arguments;
enum { ASSIGN, ADD, MULTIPLY, MEAN, AMAX, AMIN };

DEVICE T combine(int reduction, T own, T value) {
  if (reduction == ASSIGN) return value;
  if (reduction == MULTIPLY) return own * value;
  if (reduction == AMAX) return own < value ? value : own;
  return reduction == AMIN ? (value < own ? value : own) : own + value;
}

KERNEL {
  const Arguments a = ARGUMENTS;
  if (ITEM >= a.count) return;
  const int line = ITEM / (int)a.parts;
  const i64 part = ITEM % (int)a.parts;
  const i64 begin = a.size * part / a.parts;
  const i64 end = a.size * (part + 1) / a.parts;
  const int first = locate(INTS(a.lines), line);
  const int first_index = locate(INTS(a.index_lines), line);
  const int first_value = locate(INTS(a.value_lines), line);
  GLOBAL T* totals = DATA(T, a.totals) + first;
  GLOBAL int* received = DATA(int, a.received) + first;

  for (i64 target = begin; target < end; ++target) received[target * a.stride] = 0;
  for (int i = 0; i < a.length; ++i) {
    const i64 index = LOAD_INDEX(a.indices, first_index + i * (int)a.index_stride);
    const i64 target = index < 0 ? index + a.size : index;
    if (target < 0 || target >= a.size) report(table, a.check, index);
    if (target < begin || target >= end) continue;
    const i64 at = target * a.stride;
    const T value = LOAD(a.values, first_value + i * (int)a.value_stride);
    totals[at] = received[at]++ == 0 && !a.include_self ? value : combine((int)a.reduction, totals[at], value);
  }
  for (i64 target = begin; target < end && a.reduction == MEAN; ++target) {
    const i64 at = target * a.stride;
    if (received[at] == 0) continue;
    const T terms = (T)(received[at] + a.include_self);
    const T mean = totals[at] / terms;
    totals[at] = DTYPE(a.totals) == I64 && mean * terms > totals[at] ? mean - 1 : mean;  // integers round down
  }
}
