// The tiled product of matmul.cl with two slices in local memory, so that one is filled while the other is used.
// A work-item holds BLOCK x BLOCK sums, or twice as many if BLOCKS_PER_ITEM is 2, which takes 255 registers.

#ifndef BLOCKS_PER_ITEM
#define BLOCKS_PER_ITEM 1
#endif
#define TILE (16 * BLOCK)
#define ITEMS (256 / BLOCKS_PER_ITEM)
#define ROWS BLOCK
#define COLUMNS (BLOCKS_PER_ITEM * BLOCK)
// Work-items down and across the tile, which is also how many vectors apart one's quads lie.
#define DOWN (TILE / ROWS)
#define ACROSS (TILE / COLUMNS)
#define DEPTH (1024 / TILE)
// The vectors of A, and of B, that a work-item fetches for a slice.
#define FETCHED (TILE * DEPTH / 4 / ITEMS)
#define A_ROWS_APART (ITEMS / (DEPTH / 4))
#define B_ROWS_APART (ITEMS / (TILE / 4))
// The extra vector spreads the transposing stores over the banks.
#define A_PITCH (TILE / 4 + 1)
#define B_PITCH (TILE / 4)
#define SLICE (DEPTH * (A_PITCH + B_PITCH))

#define UNROLLED(index, count) _Pragma("unroll") for (int index = 0; index < (count); index++)

#define FETCH()                                             \
    UNROLLED(i, FETCHED) {                                  \
        next_a[i] = a[i * A_ROWS_APART * (size_t)pitch];    \
        next_b[i] = b[i * B_ROWS_APART * (size_t)pitch];    \
    }
#define STASH()                                                                 \
    UNROLLED(i, FETCHED) {                                                      \
        local float *column = (local float *)slice + a_to + i * A_ROWS_APART;   \
        column[0] = next_a[i].x;                                                \
        column[4 * A_PITCH] = next_a[i].y;                                      \
        column[8 * A_PITCH] = next_a[i].z;                                      \
        column[12 * A_PITCH] = next_a[i].w;                                     \
        (slice + b_to)[i * ITEMS] = next_b[i];                                  \
    }
#define SPREAD(into, at, vector) \
    { const float4 v = vector; into[at] = v.x, into[at + 1] = v.y, into[at + 2] = v.z, into[at + 3] = v.w; }
#define READ(k)                                                                              \
    UNROLLED(i, ROWS / 4) SPREAD(of_a[(k) % 2], 4 * i, (slice + y)[(k) * A_PITCH + i * DOWN])  \
    UNROLLED(j, COLUMNS / 4)                                                                 \
        SPREAD(of_b[(k) % 2], 4 * j, (slice + x)[DEPTH * A_PITCH + (k) * B_PITCH + j * ACROSS])

__attribute__((reqd_work_group_size(ITEMS, 1, 1)))
kernel void multiply_tiles(global const float4 *restrict a, global const float4 *restrict b,
                           global float4 *restrict c, uint n)
{
    local float4 slices[2 * SLICE];
    const uint pitch = n / 4, top_row = GROUP_ID / (n / TILE) * TILE, left_vector = GROUP_ID % (n / TILE) * TILE / 4;
    const uint lane = LOCAL_ID % 32, warp = LOCAL_ID / 32;
    const uint x = lane / 2 % 8 + warp % (ACROSS / 8) * 8, y = lane % 2 + lane / 16 * 2 + warp / (ACROSS / 8) * 4;
    const uint a_row = LOCAL_ID / (DEPTH / 4), a_vector = LOCAL_ID % (DEPTH / 4);
    const uint a_to = 16 * a_vector * A_PITCH + a_row, b_to = DEPTH * A_PITCH + LOCAL_ID;
    a += (top_row + a_row) * pitch + a_vector;
    b += LOCAL_ID / B_PITCH * pitch + left_vector + LOCAL_ID % B_PITCH;

    float sums[ROWS][COLUMNS], of_a[2][ROWS], of_b[2][COLUMNS];
    float4 next_a[FETCHED], next_b[FETCHED];
    UNROLLED(i, ROWS) UNROLLED(j, COLUMNS) sums[i][j] = 0;
    local float4 *slice = slices;
    int to_other_slice = SLICE;
    FETCH()
    STASH()
    LOCAL_BARRIER();
    READ(0)
#pragma unroll 1
    for (uint left_over = n / DEPTH; left_over > 0; left_over--) {
        // On an H100 this branch is 3% faster than fetching the last slice twice.
        if (left_over > 1) { a += DEPTH / 4, b += DEPTH * pitch; FETCH() }
        UNROLLED(k, DEPTH) {
            if (k == DEPTH - 1) {
                slice += to_other_slice, to_other_slice = -to_other_slice;
                STASH()
                LOCAL_BARRIER();
            }
            READ((k + 1) % DEPTH)
            // Down one column and up the next, so that each multiply-add shares an operand with the last.
            UNROLLED(j, COLUMNS) UNROLLED(step, ROWS) {
                const int i = j % 2 ? ROWS - 1 - step : step;
                sums[i][j] = mad(of_a[k % 2][i], of_b[k % 2][j], sums[i][j]);
            }
        }
    }
    // A vector store would tie four sums to neighbouring registers, which slows the loop.
    c += (top_row + 4 * y) * pitch + left_vector + x;
    UNROLLED(i, ROWS) UNROLLED(j, COLUMNS / 4) UNROLLED(l, 4)
        ((volatile global float *)(c + (i / 4 * 4 * DOWN + i % 4) * pitch + j * ACROSS))[l] = sums[i][4 * j + l];
}
