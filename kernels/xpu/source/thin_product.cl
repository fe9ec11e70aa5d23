// Follows patches.cl. One sum for each item: for depthwise convolutions, and other products too thin to fill a tile.
KERNEL {
  const Arguments a = ARGUMENTS;
  if (ITEM >= a.count) return;
  const int batch = (uint)ITEM / (uint)a.out_batch_step % (uint)a.batches;
  const Patch patch = patch_of(&a, (uint)ITEM / (uint)a.out_row_step % (uint)a.left.lines);
  GLOBAL const float* image = ELEMENTS(a.left, batch) + patch.image;
  GLOBAL const float* column = ELEMENTS(a.right, batch) + (uint)ITEM % (uint)a.right.lines * (int)a.right.line_step;
  float sum = 0;
  for (int channel = 0; channel < a.channels; ++channel) {
    EACH(tap_y, TAPS_Y) EACH(tap_x, TAPS_X) {
      const int y = source(&a.y, patch.y, tap_y);
      const int x = source(&a.x, patch.x, tap_x);
      const float pixel = y < 0 || x < 0 ? 0 : image[y + x];
      sum = multiply_add(pixel, column[(tap_y * TAPS_X + tap_x) * (int)a.right.tap_step], sum);
    }
    image += a.left.channel_step;
    column += a.right.channel_step;
  }
  const int position = ITEM;
  finish(PASS_BUFFERS, INTS(a.chain), &position, &sum);
}
