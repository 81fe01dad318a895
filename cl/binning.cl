// Particles in the unit cube into a grid. Bin b has the members from starts[b] to starts[b + 1].
//
// Most methods give each particle a slot, which is its bin and its rank within it, while they
// count the bins. A scan turns the counts into starts, and `place` fills in the members.

#include "scan.cl"
#include "sort.cl"

// `bins` is a power of two, whose bits are shared among the three sides.
INLINE uint bin_of(float4 particle, uint bins)
{
    const uint bits = 31 - clz(bins);
    const uint4 sides = (uint4)(1u << (bits + 2) / 3, 1u << (bits + 1) / 3, 1u << bits / 3, 0);
    const uint4 cell = convert_uint4(particle * convert_float4(sides));
    return (cell.z * sides.y + cell.y) * sides.x + cell.x;
}

kernel void clear(global uint *words, uint count, uint tile)
{
    FOR_TILE(index, tile, count) words[index] = 0;
}

kernel void place(global const uint2 *slots, uint count, uint tile, global const uint *starts, global uint *members)
{
    FOR_TILE(index, tile, count) members[starts[slots[index].x] + slots[index].y] = index;
}

// With no atomics: sort (bin, particle) pairs, and measure the runs of equal bins.
kernel void pair_with_bins(global const float4 *particles, uint count, uint tile, uint bins, global uint2 *pairs)
{
    FOR_TILE(index, tile, count) pairs[index] = (uint2)(bin_of(particles[index], bins), index);
}

kernel void count_runs(global const uint2 *pairs, uint count, uint tile, global uint *counts, global uint *members)
{
    FOR_TILE(index, tile, count) {
        const uint bin = pairs[index].x;
        members[index] = pairs[index].y;
        if (index + 1 < count && pairs[index + 1].x == bin) continue;
        uint first = 0;
        for (uint last = index; first < last;) {
            const uint middle = (first + last) / 2;
            if (pairs[middle].x < bin) first = middle + 1; else last = middle;
        }
        counts[bin] = index + 1 - first;
    }
}

#ifdef cl_khr_global_int32_base_atomics
kernel void count_globally(global const float4 *particles, uint count, uint tile, uint bins,
                           global uint2 *slots, global uint *counts)
{
    FOR_TILE(index, tile, count) {
        const uint bin = bin_of(particles[index], bins);
        slots[index] = (uint2)(bin, atomic_inc(counts + bin));
    }
}

#define BIN_AT(place) tile[SWIZZLED(place)].x
#define IS_HEAD(place) ((place) == 0 || BIN_AT(place) != BIN_AT((place) - 1))

// Sorts a tile by bin, so that each run of equal bins takes one atomic.
kernel void count_sorted_tiles(global const float4 *particles, uint count, uint size, uint bins,
                               global uint2 *slots, global uint *counts,
                               local uint2 *tile, local uint *bases, local uint *heads)
{
    const uint offset = GROUP_ID * size, filled = min(size, count - offset);
    for (uint at = LOCAL_ID; at < size; at += GROUP_SIZE)
        tile[SWIZZLED(at)] = at < filled ? (uint2)(bin_of(particles[offset + at], bins), offset + at) : PAST_THE_END;
    LOCAL_BARRIER();
    sort_tile(tile, size);

    // Each work-item walks a stretch. A scan of maxima tells it where its first run began.
    const uint stretch = (size + GROUP_SIZE - 1) / GROUP_SIZE;
    const uint first = LOCAL_ID * stretch, end = min(first + stretch, filled);
    uint head = 0;
    for (uint at = first; at < end; at++) head = IS_HEAD(at) ? at : head;
    heads[LOCAL_ID] = head;
    LOCAL_BARRIER();
    for (uint reach = 1; reach < GROUP_SIZE; reach *= 2) {
        if (LOCAL_ID >= reach) head = max(head, heads[LOCAL_ID - reach]);
        LOCAL_BARRIER();
        heads[LOCAL_ID] = head;
        LOCAL_BARRIER();
    }
    const uint inherited = LOCAL_ID > 0 ? heads[LOCAL_ID - 1] : 0;

    head = inherited;
    for (uint at = first; at < end; at++) {
        head = IS_HEAD(at) ? at : head;
        if (at + 1 == filled || IS_HEAD(at + 1)) bases[SWIZZLED(head)] = atomic_add(counts + BIN_AT(at), at + 1 - head);
    }
    LOCAL_BARRIER();
    head = inherited;
    for (uint at = first; at < end; at++) {
        head = IS_HEAD(at) ? at : head;
        slots[tile[SWIZZLED(at)].y] = (uint2)(BIN_AT(at), bases[SWIZZLED(head)] + at - head);
    }
}
#endif

#ifdef cl_khr_local_int32_extended_atomics
// Counts a tile in local memory. That holds `window` bins, so with more the tile is passed over once
// for each window from its least bin to its greatest. With `is_table`, `counts` has a count for each
// bin and group, and ranks are within the group.
kernel void count_locally(global const float4 *particles, uint count, uint tile, uint bins,
                          global uint2 *slots, global uint *counts,
                          uint is_table, uint window, local uint *histogram)
{
    local uint least, greatest;
    if (LOCAL_ID == 0) {
        least = bins;
        greatest = 0;
    }
    LOCAL_BARRIER();
    uint low = bins, high = 0;
    FOR_TILE(index, tile, count) {
        const uint bin = bin_of(particles[index], bins);
        slots[index] = (uint2)(bin, 0);
        low = min(low, bin);
        high = max(high, bin);
    }
    atomic_min(&least, low);
    atomic_max(&greatest, high);
    LOCAL_BARRIER();

    for (uint base = least; base <= greatest; base += window) {
        const uint used = min(window, greatest + 1 - base);
        for (uint at = LOCAL_ID; at < used; at += GROUP_SIZE) histogram[at] = 0;
        LOCAL_BARRIER();
        FOR_TILE(index, tile, count) {
            const uint at = slots[index].x - base;
            if (at < used) slots[index].y = atomic_inc(histogram + at);
        }
        LOCAL_BARRIER();
        for (uint at = LOCAL_ID; at < used; at += GROUP_SIZE) {
            if (histogram[at] == 0) continue;
            if (is_table) counts[(base + at) * GROUPS + GROUP_ID] = histogram[at];
            else histogram[at] = atomic_add(counts + base + at, histogram[at]);
        }
        LOCAL_BARRIER();
        FOR_TILE(index, tile, is_table ? 0 : count) {
            const uint at = slots[index].x - base;
            if (at < used) slots[index].y += histogram[at];
        }
        LOCAL_BARRIER();
    }
}

// `table` has been scanned, and the groups are those that counted it.
kernel void place_by_table(global const uint2 *slots, uint count, uint tile, uint bins,
                           global const uint *table, global uint *starts, global uint *members)
{
    FOR_TILE(index, tile, count) members[table[slots[index].x * GROUPS + GROUP_ID] + slots[index].y] = index;
    FOR_TILE(bin, bins / GROUPS + 1, bins + 1) starts[bin] = table[bin * GROUPS];
}
#endif
