// Stable radix sort of (key, value) pairs for any GPU, eight bits in each pass.
//
// A pass counts each tile's digits, scans those counts, and scatters. The scatter first puts its tile in order in
// local memory, by the low four bits of the digit and then by the high four, so that neighbours write to neighbouring
// places. A group has 64 work-items or more.

#include "scan.cl"

#define DIGITS 256
#define DIGIT_OF(key) ((key) >> 8 * pass & (DIGITS - 1))

// An odd count of pairs starts each work-item's run in a bank of its own, and one under 16 is counted in four bits.
#define PAIRS 15
#define EACH_PAIR(DO) EACH_OF_8(DO, 0) EACH_OF_4(DO, 8) DO(12) DO(13) DO(14)
#define TILE (PAIRS * GROUP_SIZE)
// Pair k of a work-item, when neighbours hold neighbouring pairs, and when each holds a run of them.
#define COALESCED(k) ((k) * GROUP_SIZE + LOCAL_ID)
#define IN_RUN(k) (PAIRS * LOCAL_ID + (k))

// The last tile is filled up with pairs that stay behind all the real ones.
#define LOAD_PAIR(k) own[k] = COALESCED(k) < filled ? pairs[COALESCED(k)] : (uint2)(~0u, 0);
#define COUNT_PAIR(k) if (COALESCED(k) < filled) atomic_inc(totals + DIGIT_OF(own[k].x));

kernel void count_digits(global const uint2 *pairs, uint count, uint pass, global uint *counts)
{
    local uint totals[DIGITS];
    const uint filled = min(TILE, count - GROUP_ID * TILE);
    pairs += GROUP_ID * TILE;
    uint2 own[PAIRS];
    EACH_PAIR(LOAD_PAIR)
    for (uint digit = LOCAL_ID; digit < DIGITS; digit += GROUP_SIZE) totals[digit] = 0;
    LOCAL_BARRIER();
    EACH_PAIR(COUNT_PAIR)
    LOCAL_BARRIER();
    for (uint digit = LOCAL_ID; digit < DIGITS; digit += GROUP_SIZE) counts[digit * GROUPS + GROUP_ID] = totals[digit];
}

// The spare word after every 32 keeps strided accesses in different banks.
#define PADDED(index) ((index) + ((index) >> 5))
// A work-item has eight counters. Counter d is for the value d in its low half, and for d + 8 in its high half.
#define COUNTER(d) counters[PADDED((d) * GROUP_SIZE + LOCAL_ID)]
#define RAKED(i) counters[PADDED(8 * LOCAL_ID) + (i)]
#define SUM(item) sums[PADDED(item)]

#define RAKE_UP(i) before[i] = own; own += RAKED(i);
#define RAKE_DOWN(i) RAKED(i) = start + before[i];
#define READ_SUM(i) row[i] = SUM(16 * LOCAL_ID + (i));
#define WRITE_SUM(i) SUM(16 * LOCAL_ID + (i)) = running; running += row[i];

// Turns each count into the sum of all before it: those of lower values, and of earlier work-items.
INLINE void scan_counters(local uint *counters)
{
    local uint *sums = counters + 9 * GROUP_SIZE, *row_sums = counters + 11 * GROUP_SIZE;
    const uint rows = GROUP_SIZE / 16;
    uint before[8], own = 0;
    LOCAL_BARRIER();
    EACH_OF_8(RAKE_UP, 0)
    SUM(LOCAL_ID) = own;
    LOCAL_BARRIER();
    if (LOCAL_ID < rows) {
        uint row[16], running = 0;
        EACH_OF_16(READ_SUM, 0)
        EACH_OF_16(WRITE_SUM, 0)
        row_sums[LOCAL_ID] = running;
    }
    LOCAL_BARRIER();
    uint start = SUM(LOCAL_ID), total = 0;
    for (uint row = 0; row < rows; row += 4) {
        const uint4 four = ((local uint4 *)row_sums)[row / 4];
        const int4 is_earlier = row + (uint4)(0, 1, 2, 3) < LOCAL_ID / 16;
        start += sum_of_lanes(four & as_uint4(is_earlier));
        total += sum_of_lanes(four);
    }
    // All the values of the low halves come before those of the high halves.
    start += total << 16;
    EACH_OF_8(RAKE_DOWN, 0)
    LOCAL_BARRIER();
}

#define VALUE_OF(k) (own[k].x >> shift & 15)
#define READ_RUN(k) own[k] = staged[IN_RUN(k)];
// `seen` holds a count of four bits for each of the 16 values.
#define RANK_IN_RUN(k) places[k] = (uint)(seen >> 4 * VALUE_OF(k)) & 15; seen += (ulong)1 << 4 * VALUE_OF(k);
#define WRITE_COUNTER(d) COUNTER(d) = ((uint)seen >> 4 * (d) & 15) | ((uint)(seen >> 32) >> 4 * (d) & 15) << 16;
#define FIND_PLACE(k) places[k] += COUNTER(VALUE_OF(k) & 7) >> (VALUE_OF(k) & 8) * 2 & 0xffff;
#define MOVE_PAIR(k) staged[places[k]] = own[k];

// Sorts the tile by four bits of its keys. While the pairs are in registers, their room holds the counters.
INLINE void sort_tile(local uint2 *staged, uint shift)
{
    local uint *counters = (local uint *)staged;
    uint2 own[PAIRS];
    uint places[PAIRS];
    ulong seen = 0;
    EACH_PAIR(READ_RUN)
    EACH_PAIR(RANK_IN_RUN)
    LOCAL_BARRIER();
    EACH_OF_8(WRITE_COUNTER, 0)
    scan_counters(counters);
    EACH_PAIR(FIND_PLACE)
    LOCAL_BARRIER();
    EACH_PAIR(MOVE_PAIR)
    LOCAL_BARRIER();
}

#define STAGE_PAIR(k) staged[COALESCED(k)] = own[k];
// The first pair with each digit learns how far all pairs with that digit move.
#define MARK_FIRST(k)                                                                          \
    own[k] = staged[COALESCED(k)];                                                             \
    if (COALESCED(k) == 0 || DIGIT_OF(staged[COALESCED(k) - 1].x) != DIGIT_OF(own[k].x))       \
        moved_by[DIGIT_OF(own[k].x)] -= COALESCED(k);
#define STORE_PAIR(k) if (COALESCED(k) < filled) out[moved_by[DIGIT_OF(own[k].x)] + COALESCED(k)] = own[k];

// `room` holds a tile.
kernel void scatter_by_digit(global const uint2 *pairs, uint count, uint pass, global const uint *starts,
                             local uint4 *room, global uint2 *out)
{
    local uint moved_by[DIGITS];
    local uint2 *staged = (local uint2 *)room;
    const uint filled = min(TILE, count - GROUP_ID * TILE);
    pairs += GROUP_ID * TILE;
    uint2 own[PAIRS];
    EACH_PAIR(LOAD_PAIR)
    for (uint digit = LOCAL_ID; digit < DIGITS; digit += GROUP_SIZE) moved_by[digit] = starts[digit * GROUPS + GROUP_ID];
    EACH_PAIR(STAGE_PAIR)
    LOCAL_BARRIER();
    sort_tile(staged, 8 * pass);
    sort_tile(staged, 8 * pass + 4);
    EACH_PAIR(MARK_FIRST)
    LOCAL_BARRIER();
    EACH_PAIR(STORE_PAIR)
}
