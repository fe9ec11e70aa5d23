// A batch of float32 products of a matrix with the patches of an image: convolutions, transposed ones, and matrix
// products, whose image is one row high. The host generates `finish`, which takes each sum from there.
typedef struct { i64 size, step, taps, stride, dilation, padding, spread, matrix_step; } Axis;
typedef struct {
  i64 chain, count, rows, columns, out_width, channels;
  i64 matrix, matrices, row_step, matrix_channel_step, image, images, channel_step;
  i64 outs, out_row_step, out_column_step;
  Axis y, x;
} Arguments;

// Where a tap of an output position reads along an axis, or -1 in the padding. A transposed convolution reads an image
// whose pixels are `spread` apart.
DEVICE int source(Axis axis, int position, int tap) {
  int at = position * (int)axis.stride + tap * (int)axis.dilation - (int)axis.padding;
  if (axis.spread > 1) at = at % (int)axis.spread == 0 ? at / (int)axis.spread : -1;
  return at < 0 || at >= axis.size ? -1 : at * (int)axis.step;
}

#ifdef TILED
// A group computes a square of GROUP_SIZE sums a side, and each lane a block of it in registers.
#define BLOCK 8
#define SLICE 32

KERNEL {
  SHARED float tile[GROUP_SIZE * GROUP_SIZE];
  LOCAL float* left = tile;
  LOCAL float* right = tile + SLICE * GROUP_SIZE;
  GLOBAL const Arguments* a = &ARGUMENTS;
  const int across = ((int)a->columns + GROUP_SIZE - 1) / GROUP_SIZE;
  const int down = ((int)a->rows + GROUP_SIZE - 1) / GROUP_SIZE;
  const int batch = GROUP / across / down;
  const int first_row = GROUP / across % down * GROUP_SIZE;
  const int column = GROUP % across * GROUP_SIZE + LANE;
  // Lanes past an edge repeat its last row or column, and their sums are dropped.
  GLOBAL const float* matrix = DATA(float, a->matrix) + locate(INTS(a->matrices), batch) +
                               min(first_row + LANE, (int)a->rows - 1) * a->row_step;
  GLOBAL const float* image = DATA(float, a->image) + locate(INTS(a->images), batch);
  const int out_y = min(column, (int)a->columns - 1) / (int)a->out_width;
  const int out_x = min(column, (int)a->columns - 1) % (int)a->out_width;
  const int slices = ((int)a->channels + SLICE - 1) / SLICE;
  const int steps = slices * (int)(a->y.taps * a->x.taps);
  const int block_row = LANE / BLOCK * BLOCK;
  const int block_column = LANE % BLOCK * BLOCK;

  float sums[BLOCK * BLOCK];
#pragma unroll
  for (int i = 0; i < BLOCK * BLOCK; ++i) sums[i] = 0;
  for (int step = 0; step < steps; ++step) {
    const int tap_y = step / slices / (int)a->x.taps;
    const int tap_x = step / slices % (int)a->x.taps;
    const int channel = step % slices * SLICE;
    const int depth = min(SLICE, (int)a->channels - channel);
    const int y = source(a->y, out_y, tap_y);
    const int x = source(a->x, out_x, tap_x);
    const i64 tap = tap_y * a->y.matrix_step + tap_x * a->x.matrix_step;
    for (int k = 0; k < depth; ++k) {
      left[k * GROUP_SIZE + LANE] = matrix[tap + (channel + k) * a->matrix_channel_step];
      right[k * GROUP_SIZE + LANE] = y < 0 || x < 0 ? 0 : image[y + x + (channel + k) * a->channel_step];
    }
    BARRIER();
    for (int k = 0; k < depth; ++k) {
#pragma unroll
      for (int i = 0; i < BLOCK * BLOCK; ++i) {
        sums[i] = multiply_add(left[k * GROUP_SIZE + block_row + i / BLOCK],
                               right[k * GROUP_SIZE + block_column + i % BLOCK], sums[i]);
      }
    }
    BARRIER();
  }

  // By way of the tile, so that neighbouring lanes write neighbouring elements.
#pragma unroll
  for (int i = 0; i < BLOCK * BLOCK; ++i) tile[(block_row + i / BLOCK) * GROUP_SIZE + block_column + i % BLOCK] = sums[i];
  BARRIER();
  const int rows = column < a->columns ? min(GROUP_SIZE, (int)a->rows - first_row) : 0;
  const i64 first = locate(INTS(a->outs), batch) + first_row * a->out_row_step + column * a->out_column_step;
  for (int row = 0; row < rows; ++row) {
    finish(PASS_BUFFERS, INTS(a->chain), (int)(first + row * a->out_row_step), tile[row * GROUP_SIZE + LANE]);
  }
}
#else
// One sum for each item: for depthwise convolutions, and other products too thin to fill a tile.
KERNEL {
  GLOBAL const Arguments* a = &ARGUMENTS;
  if (ITEM >= a->count) return;
  const int column = ITEM % (int)a->columns;
  const int row = ITEM / (int)a->columns % (int)a->rows;
  const int batch = ITEM / (int)a->columns / (int)a->rows;
  GLOBAL const float* matrix = DATA(float, a->matrix) + locate(INTS(a->matrices), batch) + row * a->row_step;
  GLOBAL const float* image = DATA(float, a->image) + locate(INTS(a->images), batch);
  float sum = 0;
  for (int tap_y = 0; tap_y < a->y.taps; ++tap_y) {
    const int y = source(a->y, column / (int)a->out_width, tap_y);
    for (int tap_x = 0; tap_x < a->x.taps && y >= 0; ++tap_x) {
      const int x = source(a->x, column % (int)a->out_width, tap_x);
      const i64 tap = tap_y * a->y.matrix_step + tap_x * a->x.matrix_step;
      for (int k = 0; k < a->channels && x >= 0; ++k) {
        sum = multiply_add(matrix[tap + k * a->matrix_channel_step], image[y + x + k * a->channel_step], sum);
      }
    }
  }
  const i64 at = locate(INTS(a->outs), batch) + row * a->out_row_step + column * a->out_column_step;
  finish(PASS_BUFFERS, INTS(a->chain), (int)at, sum);
}
#endif
