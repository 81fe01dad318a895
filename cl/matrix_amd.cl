// AMD's MFMA (CDNA) and WMMA (RDNA), with the shape 16 x 16. The lanes hold the matrices as
// ROCm's amd_matrix_instruction_calculator gives them.

#include "matrix.cl"

#ifdef TYPE_F16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif

#define MFMA(name, a) __builtin_amdgcn_mfma_##name(a, b, d, 0, 0, 0)
#define WMMA(name, a) __builtin_amdgcn_wmma_##name(a, b, d)
#define SIGNED_WMMA(name, a) __builtin_amdgcn_wmma_##name(true, a, true, b, d, false)

// Sixteen lanes hold the same part of every row. SUM_ROW is the row of a lane's sum number i.
#if LANES == 64
#define SUMS 4
#define PART (LANE / 16)
#ifdef TYPE_F64
#define SUM_ROW(i) (4 * (i) + LANE / 16)
#else
#define SUM_ROW(i) (LANE / 16 * 4 + (i))
#endif

#if defined(TYPE_F16) && K == 32
typedef _Float16 Operand __attribute__((ext_vector_type(8)));
#define PRODUCT(a) MFMA(f32_16x16x32_f16, a)
#elif defined(TYPE_BF16) && K == 32
typedef __bf16 Operand __attribute__((ext_vector_type(8)));
#define PRODUCT(a) MFMA(f32_16x16x32_bf16, a)
#elif defined(TYPE_INT8) && K == 64
#define Operand int4
#define PRODUCT(a) MFMA(i32_16x16x64_i8, a)
#elif defined(TYPE_FP8) && K == 128
#define Operand int8
// Zeros choose e4m3 for both operands, and no scaling.
#define PRODUCT(a) __builtin_amdgcn_mfma_scale_f32_16x16x128_f8f6f4(a, b, d, 0, 0, 0, 0, 0, 0)
#elif defined(TYPE_F16)
#define Operand half4
#define PRODUCT(a) MFMA(f32_16x16x16f16, a)
#elif defined(TYPE_BF16) && K == 8
#define Operand short2
#define PRODUCT(a) MFMA(f32_16x16x8bf16, a)
#elif defined(TYPE_BF16)
#define Operand short4
#define PRODUCT(a) MFMA(f32_16x16x16bf16_1k, a)
#elif defined(TYPE_TF32)
#define Operand float2
#define PRODUCT(a) MFMA(f32_16x16x8_xf32, a)
#elif defined(TYPE_INT8) && K == 16
#define Operand int
#define PRODUCT(a) MFMA(i32_16x16x16i8, a)
#elif defined(TYPE_INT8)
#define Operand long
#define PRODUCT(a) MFMA(i32_16x16x32_i8, a)
#elif defined(TYPE_FP8)
#define Operand long
#define PRODUCT(a) MFMA(f32_16x16x32_fp8_fp8, a)
// CDNA 3's exponent has a bias of 8 and not 7, so it reads each operand as half its value.
#define SCALE 4
#elif defined(TYPE_F64)
#define Operand double
#define PRODUCT(a) MFMA(f64_16x16x4f64, a)
#endif

#elif defined(__gfx1200__) || defined(__gfx1201__)
#define SUMS 8
#define PART (LANE / 16)
#define SUM_ROW(i) (LANE / 16 * 8 + (i))

#if defined(TYPE_F16)
#define Operand half8
#define PRODUCT(a) WMMA(f32_16x16x16_f16_w32_gfx12, a)
#elif defined(TYPE_BF16)
#define Operand short8
#define PRODUCT(a) WMMA(f32_16x16x16_bf16_w32_gfx12, a)
#elif defined(TYPE_INT8)
#define Operand int2
#define PRODUCT(a) SIGNED_WMMA(i32_16x16x16_iu8_w32_gfx12, a)
#elif defined(TYPE_FP8)
#define Operand int2
#define PRODUCT(a) WMMA(f32_16x16x16_fp8_fp8_w32_gfx12, a)
#endif

#else
#define SUMS 8
#define PART 0
#define SUM_ROW(i) (2 * (i) + LANE / 16)

#if defined(TYPE_F16)
#define Operand half16
#define PRODUCT(a) WMMA(f32_16x16x16_f16_w32, a)
#elif defined(TYPE_BF16)
#define Operand short16
#define PRODUCT(a) WMMA(f32_16x16x16_bf16_w32, a)
#elif defined(TYPE_INT8)
#define Operand int4
#define PRODUCT(a) SIGNED_WMMA(i32_16x16x16_iu8_w32, a)
#endif
#endif

#ifndef SCALE
#define SCALE 1
#endif

typedef Sum Sums __attribute__((ext_vector_type(SUMS)));

#define LOAD(first) ROW(Operand, first + LANE % 16)[PART]

MATRIX_KERNEL
{
    const Operand first = LOAD(FIRST_A), second = LOAD(SECOND_A), b = LOAD(COLUMNS_OF_B);
    Sums d = 0;
    TIMED_LOOP(ALL_PAIRS(d = PRODUCT(first); d = PRODUCT(second);))
    d = PRODUCT(first);
#pragma unroll
    for (uint i = 0; i < SUMS; i++) SUM_AT(SUM_ROW(i), LANE % 16) = SCALE * d[i];
}
