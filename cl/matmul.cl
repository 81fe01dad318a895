// C = A B for square, row-major matrices of floats, of side `n`. The tiles need a multiple of 128.

kernel void multiply_naively(global const float *a, global const float *b, global float *c, uint n)
{
    const uint row = GLOBAL_ID / n, column = GLOBAL_ID % n;
    float sum = 0;
    for (uint k = 0; k < n; k++) sum = mad(a[row * n + k], b[k * n + column], sum);
    c[GLOBAL_ID] = sum;
}

// A work-item holds BLOCK x BLOCK sums in registers, as quads of 4 x 4 that lie 64 apart.
#ifndef BLOCK
#define BLOCK 8
#endif
#define TILE (16 * BLOCK)
// The group's 256 work-items fetch one vector each of A and of B for a slice this deep.
#define DEPTH (1024 / TILE)
// The extra vector spreads the transposing stores over the banks.
#define A_PITCH (TILE / 4 + 1)

#define ADD_QUAD(quad, of_a, of_b)                            \
    sums[quad][0] = mad((float4)of_a.x, of_b, sums[quad][0]); \
    sums[quad][1] = mad((float4)of_a.y, of_b, sums[quad][1]); \
    sums[quad][2] = mad((float4)of_a.z, of_b, sums[quad][2]); \
    sums[quad][3] = mad((float4)of_a.w, of_b, sums[quad][3]);
#define CLEAR_QUAD(quad) sums[quad][0] = sums[quad][1] = sums[quad][2] = sums[quad][3] = 0;
#define STORE_ROW(quad, row) c[((quad) / 2 * 64 + (row)) * pitch + (quad) % 2 * 16] = sums[quad][row];
#define STORE_QUAD(quad) STORE_ROW(quad, 0) STORE_ROW(quad, 1) STORE_ROW(quad, 2) STORE_ROW(quad, 3)

#if BLOCK == 8
#define EACH_QUAD(DO) EACH_OF_4(DO, 0)
#define EACH_DEPTH(DO) EACH_OF_8(DO, 0)
#define ADD_DEPTH(k)                                                                          \
    {                                                                                         \
        const float4 top = slice_a[k][y], bottom = slice_a[k][y + 16];                        \
        const float4 left = slice_b[k][x], right = slice_b[k][x + 16];                        \
        ADD_QUAD(0, top, left) ADD_QUAD(1, top, right)                                        \
        ADD_QUAD(2, bottom, left) ADD_QUAD(3, bottom, right)                                  \
    }
#elif BLOCK == 4
#define EACH_QUAD(DO) DO(0)
#define EACH_DEPTH(DO) EACH_OF_16(DO, 0)
#define ADD_DEPTH(k) { const float4 top = slice_a[k][y], left = slice_b[k][x]; ADD_QUAD(0, top, left) }
#else
#error BLOCK is 4 or 8
#endif

__attribute__((reqd_work_group_size(256, 1, 1)))
kernel void multiply_tiles(global const float4 *a, global const float4 *b, global float4 *c, uint n)
{
    local float4 slice_a[DEPTH][A_PITCH], slice_b[DEPTH][TILE / 4];
    const uint pitch = n / 4, top_row = GROUP_ID / (n / TILE) * TILE, left_vector = GROUP_ID % (n / TILE) * TILE / 4;
    // 32 neighbours take 4 x 8 quads, so that each of their reads is at most 128 bytes.
    const uint x = LOCAL_ID % 8 + LOCAL_ID / 32 % 2 * 8, y = LOCAL_ID / 8 % 4 + LOCAL_ID / 64 * 4;
    const uint a_row = LOCAL_ID / (DEPTH / 4), a_vector = LOCAL_ID % (DEPTH / 4);
    const uint b_row = LOCAL_ID / (TILE / 4), b_vector = LOCAL_ID % (TILE / 4);
    local float *transposed = (local float *)slice_a[4 * a_vector] + a_row;
    a += (top_row + a_row) * pitch + a_vector;
    b += b_row * pitch + left_vector + b_vector;

    float4 sums[BLOCK * BLOCK / 16][4], next_a = *a, next_b = *b;
    EACH_QUAD(CLEAR_QUAD)
    for (uint left_over = n / DEPTH; left_over > 0; left_over--) {
        transposed[0] = next_a.x;
        transposed[4 * A_PITCH] = next_a.y;
        transposed[8 * A_PITCH] = next_a.z;
        transposed[12 * A_PITCH] = next_a.w;
        slice_b[b_row][b_vector] = next_b;
        LOCAL_BARRIER();
        // The next slice is on its way while this one is used.
        if (left_over > 1) {
            next_a = *(a += DEPTH / 4);
            next_b = *(b += DEPTH * pitch);
        }
        EACH_DEPTH(ADD_DEPTH)
        LOCAL_BARRIER();
    }
    c += (top_row + 4 * y) * pitch + left_vector + x;
    EACH_QUAD(STORE_QUAD)
}
