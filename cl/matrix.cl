// What the kernels of the matrix workloads share. docs/matrix.md describes their job.
// A suite defines the type, such as TYPE_F16, and the instruction's M, N, K and LANES.

#if defined(TYPE_F64)
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double Sum;
#elif defined(TYPE_INT8)
typedef int Sum;
#else
typedef float Sum;
#endif

// The operands are rows of K elements: those of two matrices A, and then the columns of B.
#define ROW_BYTES (K > 64 ? K : 64)
#define FIRST_A 0
#define SECOND_A 64
#define COLUMNS_OF_B 128
#define ROW(Type, row) ((global const Type *)(operands + (row) * ROW_BYTES))

#define LANE (LOCAL_ID % LANES)
#define SUM_AT(row, column) sums[(GLOBAL_ID / LANES * M + (row)) * N + (column)]

#define MATRIX_KERNEL                                                                      \
    kernel void multiply_add(uint iterations, global ulong *stamps, global Sum *sums,      \
                             global uint *counts, global const uchar *operands, uint stride)

// `stride` is 1. The compiler does not know that, so it cannot unroll the loop or assume its count.
#define TIMED_LOOP(ITERATION)       \
    uint done = 0;                  \
    do {                            \
        ITERATION                   \
        done += stride;             \
    } while (done < iterations);    \
    counts[GLOBAL_ID] = done;

// With a quarter as many, the loop itself costs up to 1% on an H100.
#define FOUR_TIMES(PAIR) PAIR PAIR PAIR PAIR
#define ALL_PAIRS(PAIR) FOUR_TIMES(PAIR PAIR PAIR PAIR PAIR PAIR PAIR PAIR)
