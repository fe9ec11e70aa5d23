// One item walks each line of `size` elements, for its running sums or for where its first extreme is.
typedef struct { i64 count, size, stride, x, lines, out, task; } Arguments;
enum { SUMS, EXCLUSIVE_SUMS, ARGMAX, ARGMIN };
#define BATCH 16

KERNEL {
  const Arguments a = ARGUMENTS;
  if (ITEM >= a.count) return;
  const int first = locate(INTS(a.lines), ITEM);
  T kept = 0;
  int best = -1;
  for (int begin = 0; begin < a.size; begin += BATCH) {
    T batch[BATCH];
    EACH(j, BATCH) batch[j] = LOAD_ELEMENT(a.x, first + min(begin + j, (int)a.size - 1) * (int)a.stride);
    EACH(j, BATCH) {
      const T x = batch[j];
      if (begin + j >= a.size) break;
      if (a.task < ARGMAX) {
        JOIN(store_, T)(BYTES(a.out), ELEMENT, first + (begin + j) * (int)a.stride, a.task == SUMS ? kept + x : kept);
        kept += x;
      } else if (x == x && (best < 0 || (a.task == ARGMAX ? x > kept : x < kept))) {
        kept = x;
        best = begin + j;
      }
    }
  }
  if (a.task >= ARGMAX) store_i64(BYTES(a.out), DTYPE(a.out), ITEM, max(best, 0));
}
