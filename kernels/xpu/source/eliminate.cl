// Gaussian elimination with partial pivoting, in place: one item makes one matrix upper triangular, and does the same
// to the rows of its right side. What is left below the diagonal means nothing. Sharing a matrix among lanes needs
// barriers in the loop over pivots, with which PoCL 3.1 gives wrong results.
typedef struct { i64 count, size, columns, matrices, sides, check; } Arguments;

DEVICE void swap_rows(GLOBAL T* matrix, int columns, int first, int second) {
  for (int i = 0; i < columns; ++i) {
    const T kept = matrix[first * columns + i];
    matrix[first * columns + i] = matrix[second * columns + i];
    matrix[second * columns + i] = kept;
  }
}

KERNEL {
  const Arguments a = ARGUMENTS;
  if (ITEM >= a.count) return;
  const int n = (int)a.size;
  const int m = (int)a.columns;
  GLOBAL T* matrix = DATA(T, a.matrices) + ITEM * n * n;
  GLOBAL T* side = DATA(T, a.sides) + ITEM * n * m;
  for (int k = 0; k < n; ++k) {
    int pivot = k;
    for (int row = k + 1; row < n; ++row) pivot = fabs(matrix[row * n + k]) > fabs(matrix[pivot * n + k]) ? row : pivot;
    if (matrix[pivot * n + k] == 0) report(table, a.check, 0);
    swap_rows(matrix, n, k, pivot);
    swap_rows(side, m, k, pivot);
    for (int row = k + 1; row < n; ++row) {
      const T factor = matrix[row * n + k] / matrix[k * n + k];
      for (int i = k + 1; i < n; ++i) matrix[row * n + i] -= factor * matrix[k * n + i];
      for (int i = 0; i < m; ++i) side[row * m + i] -= factor * side[k * m + i];
    }
  }
}
