// Folds `size` elements into each of `count` results. A team of neighbouring lanes shares one result.
typedef struct { i64 count, size, team, x, kept, folded, out, reduction; } Arguments;
enum { SUM, MEAN, PROD, MAX, MIN };

DEVICE T combine(int reduction, T a, T b) {
  return reduction == MAX ? MAXIMUM(a, b) : reduction == MIN ? MINIMUM(a, b) : reduction == PROD ? a * b : a + b;
}

KERNEL {
  SHARED T partial[GROUP_SIZE];
  const Arguments a = ARGUMENTS;
  const int team = (int)a.team;
  const int member = LANE % team;
  const int result = GROUP * (GROUP_SIZE / team) + LANE / team;
  T total = 0;
  if (result < a.count) {
    const int first = locate(INTS(a.kept), result);
    for (int i = member; i < a.size; i += team) {
      const T x = LOAD(a.x, first + locate(INTS(a.folded), i));
      total = i == member ? x : combine((int)a.reduction, total, x);
    }
  }
  partial[LANE] = total;
  BARRIER();
  if (result < a.count && member == 0) {
    for (int i = 1; i < team; ++i) total = combine((int)a.reduction, total, partial[LANE + i]);
    STORE(a.out, result, a.reduction == MEAN ? total / (T)a.size : total);
  }
}
