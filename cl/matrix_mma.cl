// NVIDIA's mma.sync, which one warp makes. The lanes hold the matrices as the PTX manual lays them out.

#include "matrix.cl"

#if defined(TYPE_F64)
typedef double Word;
#define IN "d"
#define SUM "+d"
#define TYPES ".f64.f64.f64.f64"
#elif defined(TYPE_INT8)
typedef uint Word;
#define IN "r"
#define SUM "+r"
#define TYPES ".s32.s8.s8.s32"
#else
typedef uint Word;
#define IN "r"
#define SUM "+f"
#endif

#if defined(TYPE_F16)
#define TYPES ".f32.f16.f16.f32"
#elif defined(TYPE_BF16)
#define TYPES ".f32.bf16.bf16.f32"
#elif defined(TYPE_TF32)
#define TYPES ".f32.tf32.tf32.f32"
#elif defined(TYPE_FP8)
#define TYPES ".f32.e4m3.e4m3.f32"
#endif

#define TEXT(number) #number
#define NAME(m, k) "mma.sync.aligned.m" TEXT(m) "n8k" TEXT(k) ".row.col" TYPES

// The older shapes take only the first of the words.
#if M == 8
#define REGISTERS " {%0, %1}, {%4}, {%8}, {%0, %1};"
#elif defined(TYPE_F16) && K == 8
#define REGISTERS " {%0, %1, %2, %3}, {%4, %5}, {%8}, {%0, %1, %2, %3};"
#else
#define REGISTERS " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
#endif

#define MULTIPLY_ADD(a)                                                         \
    __asm__ volatile(NAME(M, K) REGISTERS                                       \
                     : SUM(d0), SUM(d1), SUM(d2), SUM(d3)                       \
                     : IN(a##0), IN(a##1), IN(a##2), IN(a##3), IN(b0), IN(b1));

#define LOAD_A(a, first)                                                                            \
    const Word a##0 = ROW(Word, first + row)[word], a##1 = ROW(Word, first + row + 8)[word],        \
               a##2 = ROW(Word, first + row)[word + 4], a##3 = ROW(Word, first + row + 8)[word + 4];

MATRIX_KERNEL
{
    const uint row = LANE / 4, word = LANE % 4;
    LOAD_A(first, FIRST_A)
    LOAD_A(second, SECOND_A)
    const Word b0 = ROW(Word, COLUMNS_OF_B + row)[word], b1 = ROW(Word, COLUMNS_OF_B + row)[word + 4];
    Sum d0 = 0, d1 = 0, d2 = 0, d3 = 0;
    GB_START_COUNTING();
    TIMED_LOOP(ALL_PAIRS(MULTIPLY_ADD(first) MULTIPLY_ADD(second)))
    MULTIPLY_ADD(first)
    SUM_AT(row, 2 * word) = d0;
    SUM_AT(row, 2 * word + 1) = d1;
#if M == 16
    SUM_AT(row + 8, 2 * word) = d2;
    SUM_AT(row + 8, 2 * word + 1) = d3;
#endif
    GB_STOP_COUNTING(stamps);
}
