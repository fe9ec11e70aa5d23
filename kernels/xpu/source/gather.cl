// Element i of `out` is at `lines`[i] in x, moved along one axis by the index at `picks`[i].
typedef struct { i64 count, width, x, lines, size, stride, indices, picks, out, wraps, padding, check; } Arguments;

KERNEL {
  const Arguments a = ARGUMENTS;
  if (ITEM >= a.count) return;
  const i64 index = LOAD_INDEX(a.indices, locate(INTS(a.picks), ITEM));
  const i64 position = index < 0 && a.wraps ? index + a.size : index;
  i64 bits = 0;
  if (a.padding == -1 || index != a.padding) {
    if (position < 0 || position >= a.size) {
      report(table, a.check, index);
    } else {
      bits = load_bits(BYTES(a.x), (int)a.width, locate(INTS(a.lines), ITEM) + (int)(position * a.stride));
    }
  }
  store_bits(BYTES(a.out), (int)a.width, ITEM, bits);
}
