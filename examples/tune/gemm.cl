// C = A B for square, row-major matrices whose side `n` is a multiple of the tile's.
// A group of block_x by block_y work-items takes one tile of C, and each holds wide x tall sums.

#define TILE_X (block_x * wide)
#define TILE_Y (block_y * tall)

kernel void gemm(global float *c, global const float *a, global const float *b, int n)
{
    // The extra column spreads the transposing stores over the banks.
    local float slice_a[depth][TILE_Y + 1], slice_b[depth][TILE_X];
    const int x = get_local_id(0), y = get_local_id(1), own = y * block_x + x;
    const int left = get_group_id(0) * TILE_X, top = get_group_id(1) * TILE_Y;
    float sums[tall][wide] = {{0}};
    for (int first = 0; first < n; first += depth) {
        for (int at = own; at < depth * TILE_Y; at += block_x * block_y)
            slice_a[at % depth][at / depth] = a[(top + at / depth) * n + first + at % depth];
        for (int at = own; at < depth * TILE_X; at += block_x * block_y)
            slice_b[at / TILE_X][at % TILE_X] = b[(first + at / TILE_X) * n + left + at % TILE_X];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < depth; k++)
            for (int row = 0; row < tall; row++)
                for (int column = 0; column < wide; column++)
                    sums[row][column] += slice_a[k][y + row * block_y] * slice_b[k][x + column * block_x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int row = 0; row < tall; row++)
        for (int column = 0; column < wide; column++)
            c[(top + y + row * block_y) * n + left + x + column * block_x] = sums[row][column];
}
