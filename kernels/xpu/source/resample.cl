// Pools and interpolation over two axes. For each output position along an axis, the host lists the taps: `starts` says
// where its entries of `sources` and `factors` begin.
typedef struct { i64 size, starts, sources, factors; } Axis;
typedef struct {
  i64 count, inner, image, planes, out, maximum;
  Axis y, x;
} Arguments;

KERNEL {
  const Arguments a = ARGUMENTS;
  if (ITEM >= a.count) return;
  const int pixel = ITEM / (int)a.inner;
  GLOBAL const i64* xs = INTS(a.x.starts) + pixel % (int)a.x.size;
  GLOBAL const i64* ys = INTS(a.y.starts) + pixel / (int)a.x.size % (int)a.y.size;
  const int plane = locate(INTS(a.planes), ITEM);
  T total = a.maximum ? -FLT_MAX : 0;
  for (i64 y = ys[0]; y < ys[1]; ++y) {
    for (i64 x = xs[0]; x < xs[1]; ++x) {
      const T value = LOAD(a.image, plane + (int)(INTS(a.y.sources)[y] + INTS(a.x.sources)[x]));
      const T factor = DATA(T, a.y.factors)[y] * DATA(T, a.x.factors)[x];
      total = a.maximum ? (total > value ? total : value) : total + factor * value;
    }
  }
  STORE(a.out, ITEM, total);
}
