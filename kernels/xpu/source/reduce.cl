// Folds `size` elements into each of `count` results, in `parts` that are left apart. A team of lanes shares one part:
// neighbours, or with `interleaved`, lanes whose neighbours have the next results.
typedef struct { i64 count, size, parts, team, interleaved, x, kept, folded, out, reduction, divisor; } Arguments;
enum { SUM, MEAN, PROD, MAX, MIN };
#define BATCH 8

DEVICE T combine(int reduction, T a, T b) {
  return reduction == MAX ? MAXIMUM(a, b) : reduction == MIN ? MINIMUM(a, b) : reduction == PROD ? a * b : a + b;
}

KERNEL {
  SHARED T partial[GROUP_SIZE];
  const Arguments a = ARGUMENTS;
  const int team = (int)a.team;
  const int teams = GROUP_SIZE / team;
  const int member = a.interleaved ? LANE / teams : LANE % team;
  const int result = GROUP * teams + (a.interleaved ? LANE % teams : LANE / team);
  const int present = result < a.count * a.parts;
  T total = 0;
  if (present) {
    const int first = locate(INTS(a.kept), result % (int)a.count);
    const i64 begin = result / (int)a.count * team + member;
    const i64 step = team * a.parts;
    for (i64 i = begin; i < a.size; i += BATCH * step) {
      T x[BATCH];
      EACH(j, BATCH) {
        const int element = (int)min(i + j * step, a.size - 1);
        x[j] = LOAD_ELEMENT(a.x, first + locate_with_rank(INTS(a.folded), FOLDED_RANK, element));
      }
      EACH(j, BATCH) {
        if (i + j * step < a.size) total = i == begin && j == 0 ? x[j] : combine((int)a.reduction, total, x[j]);
      }
    }
  }
  partial[LANE] = total;
  BARRIER();
  if (present && member == 0) {
    for (int i = 1; i < team; ++i) total = combine((int)a.reduction, total, partial[LANE + (a.interleaved ? i * teams : i)]);
    STORE(a.out, result, a.reduction == MEAN ? total / (T)a.divisor : total);
  }
}
