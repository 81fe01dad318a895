// Stable radix sort of (key, value) pairs for NVIDIA, eight bits in each pass.
//
// The digits of all passes are counted once, beforehand. A pass then reads each pair only once,
// since a tile learns where its pairs go by looking back at the counts of earlier tiles.

#include "look_back.cl"

#define PASSES 4
// A group has a work-item for each digit.
#define DIGITS 256
#define WARPS (DIGITS / 32)
#define TILE (PAIRS_PER_ITEM * DIGITS)
#define DIGIT_OF(key, pass) permute_bytes(key, 0, 0x4440 + (pass))
// Spelt otherwise, or the compiler would keep each digit in a register from the first time.
#define DIGIT_AGAIN(key, pass) permute_bytes(0, key, 4 + (pass))

// `state` is rows of a word for each digit: the passes' tickets, their totals, and the tiles' statuses.
#define TOTALS(pass) (state + DIGITS * (1 + (pass)))
#define STATUSES (state + DIGITS * (1 + PASSES))

// A status has its kind above its sum. Kinds count on from pass to pass, so that one pass's
// running sum is nothing yet to the next, and the statuses are cleared only once.
#define SUM_BITS 29
#define SUM_MASK ((1u << SUM_BITS) - 1)
#define STATUS(kind, sum) ((2 * pass + (kind)) << SUM_BITS | (sum) & SUM_MASK)
#define KIND_OF(status) ((status) - STATUS(NOTHING_YET, 0) >> SUM_BITS)

// Loads in flight for each work-item, as it counts and as it looks back.
#define COUNTED_AT_ONCE 8
#define WINDOW 2

__attribute__((reqd_work_group_size(DIGITS, 1, 1)))
kernel void count_digits(global const uint2 *restrict pairs, uint count, global uint *state)
{
    local uint counts[PASSES][DIGITS];
    for (uint pass = 0; pass < PASSES; pass++) counts[pass][LOCAL_ID] = 0;
    LOCAL_BARRIER();
    // It goes backwards, which leaves in the cache what the first pass reads first.
    for (int last = count - 1 - GROUP_ID * COUNTED_AT_ONCE * DIGITS - LOCAL_ID; last >= 0;
         last -= GROUPS * COUNTED_AT_ONCE * DIGITS) {
        uint keys[COUNTED_AT_ONCE];
#pragma unroll
        for (int k = 0; k < COUNTED_AT_ONCE; k++) keys[k] = pairs[max(last - k * DIGITS, 0)].x;
#pragma unroll
        for (int k = 0; k < COUNTED_AT_ONCE; k++)
#pragma unroll
            for (uint pass = 0; pass < PASSES; pass++)
                if (last >= k * DIGITS) atomic_inc(&counts[pass][DIGIT_OF(keys[k], pass)]);
    }
    LOCAL_BARRIER();
    for (uint pass = 0; pass < PASSES; pass++) atomic_add(TOTALS(pass) + LOCAL_ID, counts[pass][LOCAL_ID]);
}

// The sum of `own` over the work-items before this one.
INLINE uint group_scan(uint own, local uint *warp_sums)
{
    const uint so_far = warp_scan(own);
    if (LANE == 31) warp_sums[WARP] = so_far;
    LOCAL_BARRIER();
    uint before = so_far - own;
#pragma unroll
    for (uint warp = 0; warp < WARPS - 1; warp++) before += warp < WARP ? warp_sums[warp] : 0;
    return before;
}

// Where this tile's pairs with one digit begin. The first tile publishes only a running sum,
// so no search goes past it.
INLINE uint sum_before(uint tile, uint pass, global const uint *statuses, global uint *gave_up)
{
    uint sum = 0, polls = 0;
    for (int nearest = tile - 1;;) {
        uint window[WINDOW];
#pragma unroll
        for (int k = 0; k < WINDOW; k++) window[k] = load_coherent(statuses + DIGITS * max(nearest - k, 0));
        uint kind = OWN_SUM;
#pragma unroll
        for (int k = 0; k < WINDOW; k++) {
            const uint status = kind == OWN_SUM ? window[k] : STATUS(kind, 0);
            kind = KIND_OF(status);
            sum += kind == NOTHING_YET ? 0 : status;
            nearest -= kind == OWN_SUM;
        }
        if (kind >= RUNNING_SUM || (kind == NOTHING_YET && gives_up(&polls, gave_up))) return sum & SUM_MASK;
    }
}

// Eight ballots are several times as fast as `match.any`.
INLINE uint lanes_with(uint digit)
{
    uint lanes = ~0u;
#pragma unroll
    for (uint bit = 1; bit < DIGITS; bit *= 4)
        lanes = and3(lanes, lanes_agreeing(digit, bit), lanes_agreeing(digit, 2 * bit));
    return lanes;
}

__attribute__((reqd_work_group_size(DIGITS, 1, 1)))
kernel void scatter_by_digit(global const uint2 *restrict pairs, uint count, uint pass, global uint2 *restrict out,
                             global uint *state, global uint *gave_up)
{
    local uint2 ordered[TILE];
    local ushort next_place[WARPS][DIGITS];
    local uint moved_by[DIGITS], warp_sums[2][WARPS], ticket;
    // The warps' counts are done with before the first pair is put in order.
    local uint *counts = (local uint *)ordered;
    if (LOCAL_ID == 0) ticket = atomic_inc(state + pass);
#pragma unroll
    for (uint warp = 0; warp < WARPS; warp++) counts[warp * DIGITS + LOCAL_ID] = 0;
    LOCAL_BARRIER();

    // A warp takes consecutive rows of 32 pairs. Places past the end get the largest key, and stay last.
    const uint tile = ticket, first = tile * TILE + WARP * 32 * PAIRS_PER_ITEM + LANE;
    const int left = count - first;
    uint2 held[PAIRS_PER_ITEM];
    if (count - tile * TILE >= TILE) {
#pragma unroll
        for (int k = 0; k < PAIRS_PER_ITEM; k++) held[k] = (pairs + first)[32 * k];
    } else {
#pragma unroll
        for (int k = 0; k < PAIRS_PER_ITEM; k++) held[k] = 32 * k < left ? (pairs + first)[32 * k] : (uint2)~0u;
    }
    // Counting before ranking lets the tile publish early, so that later tiles seldom wait.
#pragma unroll
    for (int k = 0; k < PAIRS_PER_ITEM; k++) atomic_inc(counts + WARP * DIGITS + DIGIT_OF(held[k].x, pass));
    LOCAL_BARRIER();

    global uint *statuses = STATUSES + LOCAL_ID;
    uint own = 0, in_earlier_warps[WARPS];
#pragma unroll
    for (uint warp = 0; warp < WARPS; warp++) {
        in_earlier_warps[warp] = own;
        own += counts[warp * DIGITS + LOCAL_ID];
    }
    if (tile > 0) store_coherent(statuses + DIGITS * tile, STATUS(OWN_SUM, own));
    const uint start_in_tile = group_scan(own, warp_sums[0]);
#pragma unroll
    for (uint warp = 0; warp < WARPS; warp++) next_place[warp][LOCAL_ID] = start_in_tile + in_earlier_warps[warp];
    LOCAL_BARRIER();

    const uint earlier_lanes = (1u << LANE) - 1, later_lanes = ~1u << LANE;
#pragma unroll
    for (int k = 0; k < PAIRS_PER_ITEM; k++) {
        const uint digit = DIGIT_AGAIN(held[k].x, pass), peers = lanes_with(digit);
        const uint place = next_place[WARP][digit] + popcount(peers & earlier_lanes);
        WARP_BARRIER();
        if (!(peers & later_lanes)) next_place[WARP][digit] = place + 1;
        WARP_BARRIER();
        ordered[place] = held[k];
    }
    const uint start = tile > 0 ? sum_before(tile, pass, statuses, gave_up)
                                : group_scan(TOTALS(pass)[LOCAL_ID], warp_sums[1]);
    store_coherent(statuses + DIGITS * tile, STATUS(RUNNING_SUM, start + own));
    moved_by[LOCAL_ID] = start - start_in_tile;
    LOCAL_BARRIER();

#pragma unroll
    for (uint k = 0; k < PAIRS_PER_ITEM; k++) {
        const uint place = k * DIGITS + LOCAL_ID;
        const uint2 pair = ordered[place];
        const uint to = moved_by[DIGIT_OF(pair.x, pass)] + place;
        if (to < count) out[to] = pair;
    }
}
