// Stable radix sort of (key, value) pairs, four bits in each pass, with no atomics.
//
// A pass counts each tile's digits, scans those counts, and scatters. A tile is `runs` runs of
// `length` pairs. Each of the first `runs` work-items has a column of `table` to count in.

#include "scan.cl"

#define DIGIT_BITS 4
#define DIGITS (1 << DIGIT_BITS)
#define DIGIT_OF(key) ((key) >> DIGIT_BITS * pass & (DIGITS - 1))
#define COUNTER(digit) table[(digit) * runs + LOCAL_ID]

// Turns each count into the sum of all before it: those of lower digits, and of earlier columns.
INLINE void scan_table(local ushort *table, uint runs, local uint *sums)
{
    const bool has_share = LOCAL_ID < runs;
    uint own = 0;
    LOCAL_BARRIER();
    if (has_share)
        for (uint k = 0; k < DIGITS; k++) own += table[DIGITS * LOCAL_ID + k];
    uint running = own;
    for (uint reach = 1; reach < runs; reach *= 2) {
        if (has_share) sums[LOCAL_ID] = running;
        LOCAL_BARRIER();
        if (has_share && LOCAL_ID >= reach) running += sums[LOCAL_ID - reach];
        LOCAL_BARRIER();
    }
    if (has_share) {
        uint before = running - own;
        for (uint k = 0; k < DIGITS; k++) {
            const uint counted = table[DIGITS * LOCAL_ID + k];
            table[DIGITS * LOCAL_ID + k] = before;
            before += counted;
        }
    }
    LOCAL_BARRIER();
}

kernel void count_digits(global const uint2 *pairs, uint count, uint runs, uint length, uint pass,
                         global uint *counts, local ushort *table, local uint *sums)
{
    const uint first = GROUP_ID * runs * length, filled = min(runs * length, count - first);
    if (LOCAL_ID < runs) {
        for (uint digit = 0; digit < DIGITS; digit++) COUNTER(digit) = 0;
        // The order does not matter yet, so the loads can be coalesced.
        for (uint at = LOCAL_ID; at < filled; at += runs) COUNTER(DIGIT_OF(pairs[first + at].x))++;
    }
    scan_table(table, runs, sums);
    for (uint digit = LOCAL_ID; digit < DIGITS; digit += GROUP_SIZE) {
        const uint end = digit + 1 < DIGITS ? table[(digit + 1) * runs] : filled;
        counts[digit * GROUPS + GROUP_ID] = end - table[digit * runs];
    }
}

// The tile is put in order locally first, so that neighbours write to neighbouring places.
kernel void scatter_by_digit(global const uint2 *pairs, uint count, uint runs, uint length, uint pass,
                             global const uint *starts, local ushort *table, local uint *sums,
                             local uint2 *staged, local ushort *order, global uint2 *out)
{
    local uint moved_by[DIGITS];
    const uint first = GROUP_ID * runs * length, filled = min(runs * length, count - first);
    // It is empty for a work-item that has no column.
    const uint run = LOCAL_ID * length, run_end = min(run + length, filled);
    for (uint at = LOCAL_ID; at < filled; at += GROUP_SIZE) staged[at] = pairs[first + at];
    if (LOCAL_ID < runs)
        for (uint digit = 0; digit < DIGITS; digit++) COUNTER(digit) = 0;
    LOCAL_BARRIER();
    for (uint at = run; at < run_end; at++) COUNTER(DIGIT_OF(staged[at].x))++;
    scan_table(table, runs, sums);
    for (uint digit = LOCAL_ID; digit < DIGITS; digit += GROUP_SIZE)
        moved_by[digit] = starts[digit * GROUPS + GROUP_ID] - table[digit * runs];
    LOCAL_BARRIER();
    for (uint at = run; at < run_end; at++) order[COUNTER(DIGIT_OF(staged[at].x))++] = at;
    LOCAL_BARRIER();
    for (uint place = LOCAL_ID; place < filled; place += GROUP_SIZE) {
        const uint2 pair = staged[order[place]];
        out[moved_by[DIGIT_OF(pair.x)] + place] = pair;
    }
}
