// Volta's mma.sync, in which a warp makes four separate products of 8 x 4 by 4 x 8. Here they are the four quarters
// of one product of 16 x 4 by 4 x 16. The lanes hold the matrices as the PTX manual lays them out.

#include "matrix.cl"

#define MULTIPLY_ADD(a)                                                                                       \
    __asm__ volatile("mma.sync.aligned.m8n8k4.row.col.f32.f16.f16.f32 {%0, %1, %2, %3, %4, %5, %6, %7}, "     \
                     "{%8, %9}, {%10, %11}, {%0, %1, %2, %3, %4, %5, %6, %7};"                                \
                     : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]), "+f"(d[4]), "+f"(d[5]), "+f"(d[6]),    \
                       "+f"(d[7])                                                                             \
                     : "r"(a.x), "r"(a.y), "r"(b.x), "r"(b.y));

MATRIX_KERNEL
{
    const uint quarter = LANE / 4 % 4, top = quarter % 2 * 8, left = quarter / 2 * 8;
    const uint upper = LANE / 16 * 4, line = upper + LANE % 4;
    const uint2 first = *ROW(uint2, FIRST_A + top + line), second = *ROW(uint2, SECOND_A + top + line);
    const uint2 b = *ROW(uint2, COLUMNS_OF_B + left + line);
    float d[8] = { 0 };
    GB_START_COUNTING();
    TIMED_LOOP(ALL_PAIRS(MULTIPLY_ADD(first) MULTIPLY_ADD(second)))
    MULTIPLY_ADD(first)
#pragma unroll
    for (uint i = 0; i < 8; i++) SUM_AT(top + upper + (i & 2) + (LANE & 1), left + (i & 4) + (LANE & 2) + (i & 1)) = d[i];
    GB_STOP_COUNTING(stamps);
}
