// Follows patches.cl. A group computes LEFT_TILE by RIGHT_TILE sums, SLICE steps of the depth at a time, from panels
// that it copies to shared memory STAGES - 1 slices ahead. With SPLIT, the groups of a cluster share the depth.
// Neighbouring lanes copy *_WIDTH elements each, along the lines with *_ALONG_LINES and else along the depth.
#define LEFT 1
#define RIGHT 0
#define OF(side, name) ((side) == LEFT ? LEFT_##name : RIGHT_##name)
#define COPIES(side) (OF(side, TILE) * SLICE / OF(side, WIDTH) / GROUP_SIZE)
#define SUMS (LEFT_TILE * RIGHT_TILE / GROUP_SIZE)
#define OUT_PITCH (RIGHT_TILE + 8)

#ifdef ASYNC_COPIES
#define LINES_ADJOIN(side) OF(side, ALONG_LINES)
DEVICE void copy(int side, float* to, const float* from, int present) {
  const uint shared = (uint)__cvta_generic_to_shared(to);
  if (OF(side, WIDTH) == 4) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared), "l"(from), "r"(present ? 16 : 0));
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4, %2;" ::"r"(shared), "l"(from), "r"(present ? 4 : 0));
  }
}
#define END_STAGE() asm volatile("cp.async.commit_group;" ::: "memory")
#define AWAIT_STAGE() asm volatile("cp.async.wait_group %0;" ::"n"(STAGES - 2) : "memory")
#else
#define LINES_ADJOIN(side) 1
DEVICE void copy(int side, LOCAL float* to, GLOBAL const float* from, int present) {
  EACH(i, OF(side, WIDTH)) to[OF(side, ALONG_LINES) ? i : i * (OF(side, TILE) + 8)] = present ? from[i] : 0;
}
#define END_STAGE()
#define AWAIT_STAGE()
#endif

// Padded so that the lanes of a warp read different banks.
DEVICE int in_panel(int side, int line, int k) {
  return LINES_ADJOIN(side) ? k * (OF(side, TILE) + 8) + line : line * (SLICE + 4) + k;
}

// The line and the step of the depth at which the lane's j-th copy begins.
DEVICE int copy_coordinate(int side, int j, int line) {
  const int run = (OF(side, ALONG_LINES) ? OF(side, TILE) : SLICE) / OF(side, WIDTH);
  return line == OF(side, ALONG_LINES) ? LANE % run * OF(side, WIDTH) : LANE / run + j * (GROUP_SIZE / run);
}

// Where an element is, or -1 for one that counts as zero.
DEVICE int offset_of(const Arguments* a, int side, Patch patch, int line, int depth) {
  const Operand* operand = side == LEFT ? &a->left : &a->right;
#ifdef PATCHES
  const int tap = (uint)depth / (uint)a->channels;
#else
  const int tap = 0;
#endif
  const int channel = (depth - tap * (int)a->channels) * (int)operand->channel_step;
  const int present = line < (int)operand->lines && depth < (int)(a->channels * a->y.taps * a->x.taps);
#ifdef PATCHES
  if (side == LEFT) {
    const int tap_y = (uint)tap / (uint)a->x.taps;
    const int y = source(&a->y, patch.y, tap_y);
    const int x = source(&a->x, patch.x, tap - tap_y * (int)a->x.taps);
    return present && (y | x) >= 0 ? patch.image + y + x + channel : -1;
  }
#endif
  return present ? line * (int)operand->line_step + tap * (int)operand->tap_step + channel : -1;
}

DEVICE void fetch(const Arguments* a, int side, GLOBAL const float* elements, const Patch* patches, int first_line,
                  int slice, LOCAL float* panel) {
  EACH(j, COPIES(side)) {
    const int line = copy_coordinate(side, j, 1);
    const int k = copy_coordinate(side, j, 0);
    const int at = offset_of(a, side, patches[side == LEFT ? j : 0], first_line + line, slice * SLICE + k);
    copy(side, panel + in_panel(side, line, k), elements + max(at, 0), at >= 0);
  }
}

#ifdef TF32
// Four warps in a square, each with blocks of 16 by 8 sums on the tensor cores.
#define BLOCK_ROWS (LEFT_TILE / 32)
#define BLOCK_COLUMNS (RIGHT_TILE / 16)
#define WARP_ROW (LANE / 64 * (LEFT_TILE / 2))
#define WARP_COLUMN (LANE / 32 % 2 * (RIGHT_TILE / 2))
DEVICE int row_of(int sum) { return WARP_ROW + sum / 4 / BLOCK_COLUMNS * 16 + sum % 4 / 2 * 8 + LANE % 32 / 4; }
DEVICE int column_of(int sum) { return WARP_COLUMN + sum / 4 % BLOCK_COLUMNS * 8 + LANE % 4 * 2 + sum % 2; }

DEVICE uint rounded(float x) {
  uint bits;
  asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(bits) : "f"(x));
  return bits;
}

DEVICE void accumulate(float* sums, const float* left, const float* right) {
  EACH(step, SLICE / 8) {
    const int k = step * 8 + LANE % 4;
    uint rows[BLOCK_ROWS][4];
    uint columns[BLOCK_COLUMNS][2];
    EACH(r, BLOCK_ROWS) EACH(i, 4) {
      rows[r][i] = rounded(left[in_panel(LEFT, WARP_ROW + r * 16 + i % 2 * 8 + LANE % 32 / 4, k + i / 2 * 4)]);
    }
    EACH(c, BLOCK_COLUMNS) EACH(i, 2) {
      columns[c][i] = rounded(right[in_panel(RIGHT, WARP_COLUMN + c * 8 + LANE % 32 / 4, k + i * 4)]);
    }
    EACH(r, BLOCK_ROWS) EACH(c, BLOCK_COLUMNS) {
      float* d = sums + (r * BLOCK_COLUMNS + c) * 4;
      asm("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
          : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
          : "r"(rows[r][0]), "r"(rows[r][1]), "r"(rows[r][2]), "r"(rows[r][3]), "r"(columns[c][0]), "r"(columns[c][1]));
    }
  }
}
#else
// Lanes in 16 rows of 8, each with a block of sums whose operands it can read as vectors.
#define BLOCK_ROWS (LEFT_TILE / 16)
#define BLOCK_COLUMNS (RIGHT_TILE / 8)
DEVICE int row_of(int sum) {
  return LINES_ADJOIN(LEFT) ? LANE / 8 * BLOCK_ROWS + sum / BLOCK_COLUMNS : LANE / 8 + sum / BLOCK_COLUMNS * 16;
}
DEVICE int column_of(int sum) {
  return LINES_ADJOIN(RIGHT) ? LANE % 8 * BLOCK_COLUMNS + sum % BLOCK_COLUMNS : LANE % 8 + sum % BLOCK_COLUMNS * 8;
}

DEVICE void accumulate(float* sums, LOCAL const float* left, LOCAL const float* right) {
  float own[SUMS];  // so that a compiler for CPUs keeps them in registers
#pragma unroll
  for (int i = 0; i < SUMS; ++i) own[i] = sums[i];
  for (int step = 0; step < SLICE / 4; ++step) {
    EACH(k, 4) {
#pragma unroll
      for (int i = 0; i < SUMS; ++i) {
        own[i] = multiply_add(left[in_panel(LEFT, row_of(i), step * 4 + k)],
                              right[in_panel(RIGHT, column_of(i), step * 4 + k)], own[i]);
      }
    }
  }
#pragma unroll
  for (int i = 0; i < SUMS; ++i) sums[i] = own[i];
}
#endif

#ifdef SPLIT
#define PARTS ((int)__clusterSizeInBlocks())
#define TILE_BARRIER() asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory")
// In the order of the parts, so that the sum is the same on every run.
DEVICE float whole_sum(float* own) {
  float parts[SPLIT];
  EACH(part, SPLIT) parts[part] = part < PARTS ? *(float*)__cluster_map_shared_rank(own, part) : 0;
  float sum = parts[0];
  EACH(part, SPLIT - 1) sum += parts[part + 1];
  return sum;
}
#else
#define PARTS 1
#define TILE_BARRIER() BARRIER()
DEVICE float whole_sum(LOCAL float* own) { return *own; }
#endif

KERNEL {
  SHARED_POOL(pool, POOL_FLOATS);
  const Arguments a = ARGUMENTS;
  const int part = GROUP % PARTS;
  const int tile = GROUP / PARTS;
  const int across = ((int)a.right.lines + RIGHT_TILE - 1) / RIGHT_TILE;
  const int down = ((int)a.left.lines + LEFT_TILE - 1) / LEFT_TILE;
  const int batch = tile / across / down;
  const int first_row = tile / across % down * LEFT_TILE;
  const int first_column = tile % across * RIGHT_TILE;
  const int all_slices = ((int)(a.channels * a.y.taps * a.x.taps) + SLICE - 1) / SLICE;
  const int first_slice = all_slices * part / PARTS;
  const int slices = all_slices * (part + 1) / PARTS - first_slice;
  GLOBAL const float* left = ELEMENTS(a.left, batch);
  GLOBAL const float* right = ELEMENTS(a.right, batch);
  Patch patches[COPIES(LEFT)];
  EACH(j, COPIES(LEFT)) patches[j] = patch_of(&a, min(first_row + copy_coordinate(LEFT, j, 1), (int)a.left.lines - 1));

  float sums[SUMS];
  EACH(i, SUMS) sums[i] = 0;
  for (int slice = 1 - STAGES; slice < slices; ++slice) {
    AWAIT_STAGE();
    BARRIER();
    const int ahead = slice + STAGES - 1;
    if (ahead < slices) {
      LOCAL float* stage = pool + ahead % STAGES * (LEFT_FLOATS + RIGHT_FLOATS);
      fetch(&a, LEFT, left, patches, first_row, first_slice + ahead, stage);
      fetch(&a, RIGHT, right, patches, first_column, first_slice + ahead, stage + LEFT_FLOATS);
    }
    END_STAGE();
    if (slice >= 0) {
      LOCAL const float* stage = pool + slice % STAGES * (LEFT_FLOATS + RIGHT_FLOATS);
      accumulate(sums, stage, stage + LEFT_FLOATS);
    }
  }

  // By way of the pool, so that neighbouring lanes write neighbouring elements.
  BARRIER();
  EACH(i, SUMS) pool[row_of(i) * OUT_PITCH + column_of(i)] = sums[i];
  TILE_BARRIER();
  const int rows = min(LEFT_TILE, (int)a.left.lines - first_row);
  for (int first = part * ITEMS * GROUP_SIZE; first < rows * RIGHT_TILE; first += PARTS * ITEMS * GROUP_SIZE) {
    int positions[ITEMS];
    float produced[ITEMS];
    EACH(j, ITEMS) {
      const int row = ITEM_FROM(first, j) / RIGHT_TILE;
      const int column = ITEM_FROM(first, j) % RIGHT_TILE;
      produced[j] = whole_sum(pool + row * OUT_PITCH + column);
      positions[j] = row < rows && first_column + column < (int)a.right.lines
                         ? batch * (int)a.out_batch_step + (first_row + row) * (int)a.out_row_step + first_column + column
                         : -1;
    }
    finish(PASS_BUFFERS, INTS(a.chain), positions, produced);
  }
#ifdef SPLIT
  TILE_BARRIER();  // the others may still be reading this group's pool
#endif
}
