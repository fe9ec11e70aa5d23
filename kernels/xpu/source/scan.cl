// One item walks each line of `size` elements, for its running sums or for where its first extreme is.
typedef struct { i64 count, size, stride, x, lines, out, task; } Arguments;
enum { SUMS, EXCLUSIVE_SUMS, ARGMAX, ARGMIN };

KERNEL {
  const Arguments a = ARGUMENTS;
  if (ITEM >= a.count) return;
  const int first = locate(INTS(a.lines), ITEM);
  T kept = 0;
  int best = -1;
  for (int i = 0; i < a.size; ++i) {
    const int at = first + i * (int)a.stride;
    const T x = LOAD(a.x, at);
    if (a.task < ARGMAX) {
      STORE(a.out, at, a.task == SUMS ? kept + x : kept);
      kept += x;
    } else if (x == x && (best < 0 || (a.task == ARGMAX ? x > kept : x < kept))) {
      kept = x;
      best = i;
    }
  }
  if (a.task >= ARGMAX) store_i64(BYTES(a.out), DTYPE(a.out), ITEM, max(best, 0));
}
