// Sums of tiles, and an exclusive scan made of them. A group takes `rounds` rounds of four vectors
// for each work-item, a group's width apart so that every load is coalesced.

#define FOR_ROUNDS(first, rounds)                                                     \
    for (uint round = 0, first = GROUP_ID * (rounds) * 4 * GROUP_SIZE + LOCAL_ID;     \
         round < (rounds); round++, first += 4 * GROUP_SIZE)
#define ROW(k) (first + (k) * GROUP_SIZE)
#define LOAD_ROW(k) rows[k] = ROW(k) < vectors ? in[ROW(k)] : (uint4)0;

INLINE uint sum_of_lanes(uint4 lanes)
{
    return lanes.x + lanes.y + lanes.z + lanes.w;
}

// Only the first work-item gets the sum.
INLINE uint group_sum(uint own, local uint *scratch)
{
    for (uint active = GROUP_SIZE / 2; active > 0; active /= 2) {
        if (LOCAL_ID >= active && LOCAL_ID < 2 * active) scratch[LOCAL_ID] = own;
        LOCAL_BARRIER();
        if (LOCAL_ID < active) own += scratch[LOCAL_ID + active];
    }
    return own;
}

INLINE uint tile_sum(global const uint4 *in, uint vectors, uint rounds, local uint *scratch)
{
    uint4 sum = 0;
    FOR_ROUNDS(first, rounds) {
        uint4 rows[4];
        EACH_OF_4(LOAD_ROW, 0)
        sum += (rows[0] + rows[1]) + (rows[2] + rows[3]);
    }
    return group_sum(sum_of_lanes(sum), scratch);
}

kernel void sum_tiles(global const uint4 *in, uint vectors, uint rounds, global uint *sums, local uint *scratch)
{
    const uint sum = tile_sum(in, vectors, rounds, scratch);
    if (LOCAL_ID == 0) sums[GROUP_ID] = sum;
}

INLINE uint4 lanes_before(uint4 lanes)
{
    return (uint4)(0, lanes.x, lanes.x + lanes.y, lanes.x + lanes.y + lanes.z);
}

// `starts` has the sum of all that precedes each tile. It is not read when there is one tile.
kernel void scan_tiles(global const uint4 *in, uint vectors, uint rounds, global uint4 *out,
                       global const uint *starts, local uint4 *scratch)
{
    uint carry = GROUPS > 1 ? starts[GROUP_ID] : 0;
    FOR_ROUNDS(first, rounds) {
        uint4 rows[4];
        EACH_OF_4(LOAD_ROW, 0)
        // The four rows are scanned across the group at once, one in each lane.
        const uint4 own = (uint4)(sum_of_lanes(rows[0]), sum_of_lanes(rows[1]),
                                  sum_of_lanes(rows[2]), sum_of_lanes(rows[3]));
        uint4 running = own;
        scratch[LOCAL_ID] = running;
        LOCAL_BARRIER();
        for (uint reach = 1; reach < GROUP_SIZE; reach *= 4) {
            if (LOCAL_ID >= reach) running += scratch[LOCAL_ID - reach];
            if (LOCAL_ID >= 2 * reach) running += scratch[LOCAL_ID - 2 * reach];
            if (LOCAL_ID >= 3 * reach) running += scratch[LOCAL_ID - 3 * reach];
            LOCAL_BARRIER();
            scratch[LOCAL_ID] = running;
            LOCAL_BARRIER();
        }
        const uint4 totals = scratch[GROUP_SIZE - 1];
        const uint4 before = running - own + lanes_before(totals) + carry;
        if (ROW(0) < vectors) out[ROW(0)] = lanes_before(rows[0]) + before.x;
        if (ROW(1) < vectors) out[ROW(1)] = lanes_before(rows[1]) + before.y;
        if (ROW(2) < vectors) out[ROW(2)] = lanes_before(rows[2]) + before.z;
        if (ROW(3) < vectors) out[ROW(3)] = lanes_before(rows[3]) + before.w;
        carry += sum_of_lanes(totals);
        LOCAL_BARRIER();
    }
}
