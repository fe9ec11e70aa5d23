// From a window of one tensor to a window of another.
typedef struct { i64 count, width, x, from, out, to; } Arguments;

KERNEL {
  const Arguments a = ARGUMENTS;
  if (ITEM >= a.count) return;
  const i64 bits = load_bits(BYTES(a.x), (int)a.width, locate(INTS(a.from), ITEM));
  store_bits(BYTES(a.out), (int)a.width, locate(INTS(a.to), ITEM), bits);
}
