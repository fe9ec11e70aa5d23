// A batch of float32 products, each of the rows of `left` with the columns of `right`; both are called lines. The
// depth that a sum runs over is taps, and within each tap, channels. With PATCHES, a row is the patch of an image under
// one position of a convolution's result, and without, there is one tap.
typedef struct { i64 positions, taps, size, step, stride, dilation, padding, spread; } Axis;
typedef struct { i64 tensor, batches, lines, line_step, channel_step, tap_step; } Operand;
typedef struct {
  i64 chain, count, batches, channels, out_batch_step, out_row_step;
  Operand left, right;  // with PATCHES, left's line_step is from one image to the next
  Axis y, x;
} Arguments;

// Where a row's image begins, and where in it the first tap is.
typedef struct { int image, y, x; } Patch;

DEVICE Patch patch_of(const Arguments* a, int row) {
  const uint band = (uint)row / (uint)a->x.positions;
  const uint image = band / (uint)a->y.positions;
  const Patch patch = {(int)image * (int)a->left.line_step,
                       (int)(band - image * (uint)a->y.positions) * (int)a->y.stride - (int)a->y.padding,
                       (row - (int)band * (int)a->x.positions) * (int)a->x.stride - (int)a->x.padding};
  return patch;
}

// Where a tap reads along an axis, or -1 in the padding. A transposed convolution reads an image whose pixels are
// `spread` apart.
DEVICE int source(const Axis* axis, int first, int tap) {
  int at = first + tap * (int)axis->dilation;
#ifdef SPREAD
  at = at % (int)axis->spread == 0 ? at / (int)axis->spread : -1;
#endif
  return (uint)at < (uint)axis->size ? at * (int)axis->step : -1;
}

#define ELEMENTS(operand, batch) (DATA(float, (operand).tensor) + locate(INTS((operand).batches), batch))
