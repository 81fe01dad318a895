// Hopper's wgmma, which four warps make together on operands in local memory. Its shape is 64 x 256.
// The instructions exist only for the target sm_90a, so they carry the mark that docs/matrix.md explains.

#include "matrix.cl"

// After the types come the flags: add to D, negate neither operand, and transpose neither.
#if defined(TYPE_F16)
#define TYPES "k16.f32.f16.f16"
#define FLAGS "1, 1, 1, 0, 0"
#elif defined(TYPE_BF16)
#define TYPES "k16.f32.bf16.bf16"
#define FLAGS "1, 1, 1, 0, 0"
#elif defined(TYPE_TF32)
#define TYPES "k8.f32.tf32.tf32"
#define FLAGS "1, 1, 1"
#elif defined(TYPE_FP8)
#define TYPES "k32.f32.e4m3.e4m3"
#define FLAGS "1, 1, 1"
#elif defined(TYPE_INT8)
#define TYPES "k32.s32.s8.s8"
#define FLAGS "1"
#endif

#define ON_SM_90A(instruction) "//sm_90a " instruction "\n"

// A work-item's 128 sums are registers of the assembly's own, four for each block of eight columns.
#define EACH_IN(DO, high) DO(high, 0) DO(high, 1) DO(high, 2) DO(high, 3)
#define EACH_BLOCK(DO)                                              \
    EACH_IN(DO, 0) EACH_IN(DO, 1) EACH_IN(DO, 2) EACH_IN(DO, 3)     \
    EACH_IN(DO, 4) EACH_IN(DO, 5) EACH_IN(DO, 6) EACH_IN(DO, 7)
#define REGISTER(high, low, index) "gb_sum" #high #low "_" #index
#define FOUR(high, low) \
    REGISTER(high, low, 0) "," REGISTER(high, low, 1) "," REGISTER(high, low, 2) "," REGISTER(high, low, 3)
#define SIXTEEN(high) FOUR(high, 0) "," FOUR(high, 1) "," FOUR(high, 2) "," FOUR(high, 3)
#define ALL_SUMS                                                    \
    SIXTEEN(0) "," SIXTEEN(1) "," SIXTEEN(2) "," SIXTEEN(3) ","     \
    SIXTEEN(4) "," SIXTEEN(5) "," SIXTEEN(6) "," SIXTEEN(7)

#ifdef TYPE_INT8
#define SUM_TYPE ".s32 "
#define ZERO "0"
#define SUM "=r"
#else
#define SUM_TYPE ".f32 "
#define ZERO "0f00000000"
#define SUM "=f"
#endif

#define CLEAR_ONE(name) "mov" SUM_TYPE name ", " ZERO ";\n"
#define CLEAR(high, low)                                                    \
    CLEAR_ONE(REGISTER(high, low, 0)) CLEAR_ONE(REGISTER(high, low, 1))     \
    CLEAR_ONE(REGISTER(high, low, 2)) CLEAR_ONE(REGISTER(high, low, 3))
#define STORE_ONE(high, low, index)                                                 \
    __asm__ volatile("mov" SUM_TYPE "%0, " REGISTER(high, low, index) ";" : SUM(sum)); \
    own[index / 2 * 8 * N + 32 * high + 8 * low + index % 2] = sum;
#define STORE(high, low) STORE_ONE(high, low, 0) STORE_ONE(high, low, 1) STORE_ONE(high, low, 2) STORE_ONE(high, low, 3)

#define MULTIPLY_ADD(a) ON_SM_90A("wgmma.mma_async.sync.aligned.m64n256" TYPES " {" ALL_SUMS "}, " a ", %2, " FLAGS ";")
// A batch waits until only this many are pending. One keeps the matrix units busy across the loop's end.
#define BATCH(pending, INSTRUCTIONS)                                                            \
    __asm__ volatile(ON_SM_90A("wgmma.fence.sync.aligned;") INSTRUCTIONS                        \
                     ON_SM_90A("wgmma.commit_group.sync.aligned;")                              \
                     ON_SM_90A("wgmma.wait_group.sync.aligned " #pending ";")                   \
                     : : "l"(first), "l"(second), "l"(b) : "memory");

// In local memory, 16 bytes of each of eight rows make a tile. A row takes two tiles, which lie side by side.
#define TILE_VECTORS 8
#define ROWS (COLUMNS_OF_B + N)

// The rows' address, and the distances to the next tile along a row and along a column, all in 16 bytes.
INLINE ulong describe(local const uint4 *tiles, uint first_row)
{
    const uint address = (uint)(size_t)(tiles + 2 * first_row) / 16 & 0x3fff;
    return address | TILE_VECTORS << 16 | (ulong)(2 * TILE_VECTORS) << 32;
}

MATRIX_KERNEL
{
    local uint4 tiles[2 * ROWS] __attribute__((aligned(128)));
    for (uint at = LOCAL_ID; at < 2 * ROWS; at += GROUP_SIZE)
        tiles[at] = ROW(uint4, at / 16 * 8 + at % 8)[at / 8 % 2];
    __asm__ volatile(ON_SM_90A("fence.proxy.async;") : : : "memory");
    LOCAL_BARRIER();
    const ulong first = describe(tiles, FIRST_A), second = describe(tiles, SECOND_A), b = describe(tiles, COLUMNS_OF_B);
    __asm__ volatile(".reg " SUM_TYPE ALL_SUMS ";\n" EACH_BLOCK(CLEAR) : : : "memory");
    GB_START_COUNTING();
    TIMED_LOOP(BATCH(1, ALL_PAIRS(MULTIPLY_ADD("%0") MULTIPLY_ADD("%1"))))
    BATCH(0, MULTIPLY_ADD("%0"))
    global Sum *own = &SUM_AT(LANE / 32 * 16 + LANE % 32 / 4, LANE % 4 * 2);
    Sum sum;
    EACH_BLOCK(STORE)
    GB_STOP_COUNTING(stamps);
}
