// Solves triangular systems in place, with one item for each column of each right side.
typedef struct { i64 count, size, columns, x, matrices, row_step, column_step, sides, upper, unit; } Arguments;

KERNEL {
  const Arguments a = ARGUMENTS;
  if (ITEM >= a.count) return;
  const int n = (int)a.size;
  const int m = (int)a.columns;
  const int first = locate(INTS(a.matrices), ITEM / m);
  GLOBAL T* side = DATA(T, a.sides) + ITEM / m * n * m + ITEM % m;
  for (int done = 0; done < n; ++done) {
    const int row = a.upper ? n - 1 - done : done;
    const int start = first + row * (int)a.row_step;
    T rest = side[row * m];
    for (int i = 0; i < done; ++i) {
      const int column = a.upper ? n - 1 - i : i;
      rest -= LOAD(a.x, start + column * (int)a.column_step) * side[column * m];
    }
    side[row * m] = a.unit ? rest : rest / LOAD(a.x, start + row * (int)a.column_step);
  }
}
