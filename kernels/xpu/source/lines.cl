// For kernels that give each group one line of `size` elements that are `stride` apart.
typedef struct { i64 chain, size, stride, x, parameter; } Arguments;

// Goes along the line, and does `statement` with each of the lane's elements as `x`, and j as its place in a batch.
#define ALONG_LINE(statement, after_batch)                                                             \
  for (int begin = 0; begin < a.size; begin += ITEMS * GROUP_SIZE) {                                   \
    int positions[ITEMS];                                                                              \
    T batch[ITEMS];                                                                                    \
    EACH(j, ITEMS) {                                                                                   \
      const int first = GROUP / (int)a.stride * (int)(a.size * a.stride) + GROUP % (int)a.stride;      \
      positions[j] = ITEM_FROM(begin, j) < a.size ? first + ITEM_FROM(begin, j) * (int)a.stride : -1;  \
      batch[j] = positions[j] < 0 ? 0 : LOAD_ELEMENT(a.x, positions[j]);                               \
    }                                                                                                  \
    EACH(j, ITEMS) {                                                                                   \
      const T x = batch[j];                                                                            \
      if (positions[j] >= 0) statement;                                                                \
    }                                                                                                  \
    after_batch;                                                                                       \
  }
#define READ_LINE(statement) ALONG_LINE(statement, )
#define FINISH_LINE(result) ALONG_LINE(batch[j] = (result), finish(PASS_BUFFERS, INTS(a.chain), positions, batch))
