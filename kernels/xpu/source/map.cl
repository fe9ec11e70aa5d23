// A chain of elementwise ops by itself.
typedef struct { i64 chain, count; } Arguments;

KERNEL {
  const Arguments a = ARGUMENTS;
  int positions[ITEMS];
  EACH(j, ITEMS) {
    const int i = ITEM_FROM(GROUP * GROUP_SIZE * ITEMS, j);
    positions[j] = i < a.count ? i : -1;
  }
  finish(PASS_BUFFERS, INTS(a.chain), positions, 0);
}
