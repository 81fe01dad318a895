// An exclusive scan in one pass. A group holds its tile in registers while it looks back.

#include "look_back.cl"

// `state` has the ticket, and then a status for each tile: its kind above its sum.
#define HEADER_WORDS 32
// Each status has a 32-byte sector to itself, which is faster than sharing one.
#define SPACING 4
// The input is prefetched this many vectors ahead, so that memory stays busy while groups look back.
#define AHEAD (1 << 19)
#define STATUS(tile) ((global ulong *)(state + HEADER_WORDS) + SPACING * (tile))
#define PUBLISH(tile, kind, sum) store_coherent64(STATUS(tile), (ulong)(kind) << 32 | (sum))
#define WARP_SUM(word) from_lane(warp_scan(word), 31)

// A warp reads 32 tiles' statuses at once, the nearest in its first lane, until one has a running sum.
INLINE uint sum_before(uint tile, global uint *state, global uint *gave_up)
{
    uint sum = 0, polls = 0;
    for (int other = tile - 1 - LANE;;) {
        const ulong status = other < 0 ? (ulong)RUNNING_SUM << 32 : load_coherent64(STATUS(other));
        const uint kind = status >> 32, running = ballot(kind == RUNNING_SUM);
        const uint needed = running ^ (running - 1);
        if (ballot(kind == NOTHING_YET) & needed) {
            if (ballot(gives_up(&polls, gave_up))) break;
            continue;
        }
        if (needed >> LANE & 1) sum += (uint)status;
        if (running) break;
        other -= 32;
    }
    return WARP_SUM(sum);
}

kernel void scan_looking_back(global const uint4 *restrict in, uint vectors, global uint4 *restrict out,
                              global uint *state, global uint *gave_up)
{
    local uint ticket, warp_sums[32], tile_start;
    if (LOCAL_ID == 0) ticket = atomic_inc(state);
    LOCAL_BARRIER();
    // A warp takes consecutive rows of 32 vectors.
    const uint tile = ticket, tile_vectors = VECTORS_PER_ITEM * GROUP_SIZE;
    const uint first = tile * tile_vectors + WARP * 32 * VECTORS_PER_ITEM + LANE;
    const int left = vectors - first;
    uint4 rows[VECTORS_PER_ITEM];
#pragma unroll
    for (int k = 0; k < VECTORS_PER_ITEM; k++) rows[k] = 32 * k < left ? (in + first)[32 * k] : (uint4)0;
    for (uint at = 8 * LOCAL_ID; at < tile_vectors; at += 8 * GROUP_SIZE) {
        const uint ahead = tile * tile_vectors + AHEAD + at;
        if (ahead < vectors) prefetch_line(in + ahead);
    }
    uint own = 0;
#pragma unroll
    for (int k = 0; k < VECTORS_PER_ITEM; k++) own += rows[k].x + rows[k].y + rows[k].z + rows[k].w;
    own = warp_scan(own);
    if (LANE == 31) warp_sums[WARP] = own;
    LOCAL_BARRIER();

    const uint warp_sum = LANE < GROUP_SIZE / 32 ? warp_sums[LANE] : 0, warps_so_far = warp_scan(warp_sum);
    const uint tile_sum = from_lane(warps_so_far, 31);
    uint carry = from_lane(warps_so_far - warp_sum, WARP);
    if (LOCAL_ID == 0) PUBLISH(tile, OWN_SUM, tile_sum);
    // The rows are scanned first, which gives the earlier tiles time to publish.
#pragma unroll
    for (int k = 0; k < VECTORS_PER_ITEM; k++) {
        const uint4 row = rows[k];
        const uint sum = row.x + row.y + row.z + row.w, so_far = warp_scan(sum), start = carry + so_far - sum;
        rows[k] = (uint4)(start, start + row.x, start + row.x + row.y, start + sum - row.w);
        carry += from_lane(so_far, 31);
    }
    if (WARP == 0) {
        const uint before = sum_before(tile, state, gave_up);
        if (LANE == 0) {
            PUBLISH(tile, RUNNING_SUM, before + tile_sum);
            tile_start = before;
        }
    }
    LOCAL_BARRIER();
    const uint start = tile_start;
#pragma unroll
    for (int k = 0; k < VECTORS_PER_ITEM; k++)
        if (32 * k < left) (out + first)[32 * k] = rows[k] + start;
}
