// What makes one text both OpenCL C and CUDA, and how kernels reach tensors. The host defines GROUP_SIZE, T (float,
// double or i64: what a kernel computes in) and a number for each element type.
#ifdef __OPENCL_VERSION__
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define HAS_DOUBLE
#endif
#define ENTRY __kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1)))
#define DEVICE static inline
#define GLOBAL __global
#define LOCAL __local
#define SHARED __local
#define SHARED_POOL(name, floats) __local float name[floats]
#define UNROLL
#define LANE ((int)get_local_id(0))
#define GROUP ((int)get_group_id(0))
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
typedef long i64;
typedef ulong u64;
DEVICE float multiply_add(float a, float b, float c) { return a * b + c; }
// Elsewhere each operation rounds by itself, as it does on the CPU.
#pragma OPENCL FP_CONTRACT OFF
DEVICE float from_f16(ushort bits) { return vload_half(0, (const half*)&bits); }
DEVICE ushort to_f16(float x) {
  ushort bits;
  vstore_half_rte(x, 0, (half*)&bits);
  return bits;
}
#else
#define HAS_DOUBLE
#define ENTRY extern "C" __global__ __launch_bounds__(GROUP_SIZE)
#define DEVICE static __device__ __forceinline__
#define GLOBAL
#define LOCAL
#define SHARED __shared__
#define SHARED_POOL(name, floats) extern __shared__ __align__(16) float name[]
#define UNROLL _Pragma("unroll")
#define LANE ((int)threadIdx.x)
#define GROUP ((int)blockIdx.x)
#define BARRIER() __syncthreads()
#define multiply_add fmaf
#define as_float __uint_as_float
#define as_uint __float_as_uint
#define INFINITY __uint_as_float(0x7f800000U)
#define FLT_MAX 3.402823466e38F
typedef long long i64;
typedef unsigned long long u64;
typedef unsigned int uint;
typedef unsigned short ushort;
typedef unsigned char uchar;
DEVICE float from_f16(ushort bits) {
  float x;
  asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits));
  return x;
}
DEVICE ushort to_f16(float x) {
  ushort bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x));
  return bits;
}
#endif

// Every kernel takes the same three buffers, and where in `table` its own `Arguments` are.
#define BUFFERS GLOBAL char *arena, GLOBAL char *weights, GLOBAL char *table
#define PASS_BUFFERS arena, weights, table
#define KERNEL ENTRY void run(BUFFERS, i64 arguments)
#define ARGUMENTS (*(GLOBAL const Arguments*)(table + arguments))
#define ITEM (GROUP * GROUP_SIZE + LANE)
#define EACH(j, count) UNROLL for (int j = 0; j < (count); ++j)

// A tensor is one word: its buffer, its element type and its offset. Zero stands for none.
#define DTYPE(tensor) ((int)((tensor) >> 2 & 15))
#define BYTES(tensor) ((((tensor) & 3) == 0 ? arena : ((tensor) & 3) == 1 ? weights : table) + ((tensor) >> 6))
#define DATA(type, tensor) ((GLOBAL type*)BYTES(tensor))
#define INTS(tensor) ((GLOBAL const i64*)(table + ((tensor) >> 6)))

// The table begins with the check that failed, the number that it refused, and this call's seed.
DEVICE void report(GLOBAL char* table, i64 check, i64 number) {
  GLOBAL i64* status = (GLOBAL i64*)table;
  if (status[0] != 0 && status[0] != check) return;
  status[0] = check;
  status[1] = number;
}

// Uniform on [0, 1): SplitMix64 of the seed and a counter.
DEVICE float random_unit(GLOBAL char* table, i64 stream, int i) {
  u64 z = (((GLOBAL u64*)table)[2] * 0xD1342543DE82EF95UL + ((u64)stream << 32) + i + 1) * 0x9E3779B97F4A7C15UL;
  z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9UL;
  z = (z ^ z >> 27) * 0x94D049BB133111EBUL;
  return (float)(z >> 40) / (1 << 24);
}

// Where element i of a window is. A window is its rank and offset, then a size and a stride for each axis, last first.
DEVICE int locate_with_rank(GLOBAL const i64* window, int rank, int i) {
  int at = (int)window[1];
  for (int axis = 1; axis <= rank; ++axis) {
    const uint size = (uint)window[2 * axis];
    at += (int)((uint)i % size) * (int)window[2 * axis + 1];
    i = (int)((uint)i / size);
  }
  return at;
}
DEVICE int locate(GLOBAL const i64* window, int i) { return locate_with_rank(window, (int)window[0], i); }

DEVICE float from_bf16(ushort bits) { return as_float((uint)bits << 16); }
DEVICE ushort to_bf16(float x) {
  const uint bits = as_uint(x);
  return (ushort)(x != x ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

// load_T and store_T serve the element types that are computed in T, and narrow_T rounds as storing would.
DEVICE float load_float(GLOBAL const char* bytes, int dtype, int i) {
  if (dtype == F32) return ((GLOBAL const float*)bytes)[i];
  const ushort bits = ((GLOBAL const ushort*)bytes)[i];
  return dtype == F16 ? from_f16(bits) : from_bf16(bits);
}
DEVICE void store_float(GLOBAL char* bytes, int dtype, int i, float x) {
  if (dtype == F32) {
    ((GLOBAL float*)bytes)[i] = x;
  } else {
    ((GLOBAL ushort*)bytes)[i] = dtype == F16 ? to_f16(x) : to_bf16(x);
  }
}
DEVICE float narrow_float(int dtype, float x) {
  return dtype == F32 ? x : dtype == F16 ? from_f16(to_f16(x)) : from_bf16(to_bf16(x));
}

#ifdef HAS_DOUBLE
DEVICE double load_double(GLOBAL const char* bytes, int dtype, int i) { return ((GLOBAL const double*)bytes)[i]; }
DEVICE void store_double(GLOBAL char* bytes, int dtype, int i, double x) { ((GLOBAL double*)bytes)[i] = x; }
DEVICE double narrow_double(int dtype, double x) { return x; }
#endif

DEVICE i64 narrow_i64(int dtype, i64 x) {
  if (dtype == BOOL) return x != 0;
  return dtype == I64 ? x : dtype == I32 ? (int)x : dtype == I16 ? (short)x : dtype == I8 ? (signed char)x : (uchar)x;
}
DEVICE i64 load_i64(GLOBAL const char* bytes, int dtype, int i) {
  if (dtype == I64) return ((GLOBAL const i64*)bytes)[i];
  if (dtype == I32) return ((GLOBAL const int*)bytes)[i];
  return dtype == I16 ? ((GLOBAL const short*)bytes)[i] : narrow_i64(dtype, bytes[i]);
}
DEVICE void store_bits(GLOBAL char* bytes, int width, int i, i64 x) {
  if (width == 8) ((GLOBAL i64*)bytes)[i] = x;
  if (width == 4) ((GLOBAL int*)bytes)[i] = (int)x;
  if (width == 2) ((GLOBAL short*)bytes)[i] = (short)x;
  if (width == 1) bytes[i] = (char)x;
}
DEVICE i64 load_bits(GLOBAL const char* bytes, int width, int i) {
  return load_i64(bytes, width == 8 ? I64 : width == 4 ? I32 : width == 2 ? I16 : U8, i);
}
DEVICE void store_i64(GLOBAL char* bytes, int dtype, int i, i64 x) {
  store_bits(bytes, dtype == I64 ? 8 : dtype == I32 ? 4 : dtype == I16 ? 2 : 1, i, narrow_i64(dtype, x));
}

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
#define LOAD(tensor, i) JOIN(load_, T)(BYTES(tensor), DTYPE(tensor), i)
#define STORE(tensor, i, x) JOIN(store_, T)(BYTES(tensor), DTYPE(tensor), i, x)
// The same, quicker, for a tensor of the element type ELEMENT, which the host defines.
#define LOAD_ELEMENT(tensor, i) JOIN(load_, T)(BYTES(tensor), ELEMENT, i)
#define LOAD_INDEX(tensor, i) load_i64(BYTES(tensor), DTYPE(tensor), i)

// A NaN wins.
#define MAXIMUM(a, b) ((a) > (b) || (a) != (a) ? (a) : (b))
#define MINIMUM(a, b) ((a) < (b) || (a) != (a) ? (a) : (b))
#define CLAMPED(x, low, high) ((x) < (low) ? (low) : (x) > (high) ? (high) : (x))

// The sum, or the maximum, of one number from each lane. All lanes must call it, and all get the same answer.
DEVICE T across_lanes(LOCAL T* lanes, T own, int maximum) {
#ifdef __CUDA_ARCH__
  const int together = 32;
  EACH(step, 5) {
    const T other = __shfl_xor_sync(~0U, own, 1 << step);
    own = maximum ? MAXIMUM(own, other) : own + other;
  }
#else
  const int together = 1;
#endif
  lanes[LANE] = own;
  BARRIER();
  T total = lanes[0];
  for (int i = together; i < GROUP_SIZE; i += together) total = maximum ? MAXIMUM(total, lanes[i]) : total + lanes[i];
  BARRIER();
  return total;
}

// A kernel that ends in a chain hands ITEMS results at a time to `finish`, which the host generates. A position of -1
// stands for no result. Loads overlap when they all come before the stores.
#define FINISH DEVICE void finish(BUFFERS, GLOBAL const i64* e, const int* positions, const T* produced)
// The lane's j-th element from `first` on.
#define ITEM_FROM(first, j) ((first) + (j) * GROUP_SIZE + LANE)
