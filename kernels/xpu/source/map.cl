// A chain of elementwise ops by itself. The host generates `finish`.
typedef struct { i64 chain, count; } Arguments;

KERNEL {
  const Arguments a = ARGUMENTS;
  if (ITEM < a.count) finish(PASS_BUFFERS, INTS(a.chain), ITEM, 0);
}
