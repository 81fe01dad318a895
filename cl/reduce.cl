// A sum of words, and the mean and standard deviation of floats.

#include "scan.cl"

// One group adds up the sums of the tiles.
kernel void sum_last(global const uint *sums, uint count, global uint *total, local uint *scratch)
{
    uint own = 0;
    FOR_TILE(index, count, count) own += sums[index];
    own = group_sum(own, scratch);
    if (LOCAL_ID == 0) *total = own;
}

// A count, a mean less the input's first value, and the sum of squared distances from that mean.
// The two floats are kept as bits. Clover 25.0 crashes on a kernel's `local` pointer to a typedef.
#define Moments uint4

INLINE Moments moments_of(uint count, float mean, float squares)
{
    return (uint4)(count, as_uint(mean), as_uint(squares), 0);
}

// The pairwise update of Chan, Golub and LeVeque.
INLINE Moments merge_moments(Moments a, Moments b)
{
    const float gap = as_float(b.y) - as_float(a.y), share = (float)b.x / (float)max(a.x + b.x, 1u);
    return moments_of(a.x + b.x, as_float(a.y) + gap * share,
                      as_float(a.z) + as_float(b.z) + gap * gap * share * (float)a.x);
}

// Only the first work-item gets the group's moments.
INLINE Moments group_moments(Moments own, local Moments *scratch)
{
    for (uint active = GROUP_SIZE / 2; active > 0; active /= 2) {
        if (LOCAL_ID >= active && LOCAL_ID < 2 * active) scratch[LOCAL_ID] = own;
        LOCAL_BARRIER();
        if (LOCAL_ID < active) own = merge_moments(own, scratch[LOCAL_ID + active]);
    }
    return own;
}

#define LOAD_DISTANCE(k) rows[k] = (ROW(k) < vectors ? in[ROW(k)] : (float4)pivot) - pivot;
#define ACCUMULATE(k) sum += rows[k]; squares += rows[k] * rows[k]; count += ROW(k) < vectors ? 4 : 0;

// A work-item measures from a value of its own, so that its squares do not cancel.
INLINE Moments tile_moments(global const float4 *in, uint vectors, uint rounds, local Moments *scratch)
{
    const float pivot = in[min(GROUP_ID * rounds * 4 * GROUP_SIZE + LOCAL_ID, vectors - 1)].x;
    float4 sum = 0, squares = 0;
    uint count = 0;
    FOR_ROUNDS(first, rounds) {
        float4 rows[4];
        EACH_OF_4(LOAD_DISTANCE, 0)
        EACH_OF_4(ACCUMULATE, 0)
    }
    const float total = dot(sum, (float4)1), mean = total / (float)max(count, 1u);
    return group_moments(moments_of(count, pivot - in[0].x + mean, dot(squares, (float4)1) - total * mean), scratch);
}

// The count, the mean and the standard deviation.
INLINE uint4 statistics(Moments all, global const float4 *in)
{
    return (uint4)(all.x, as_uint(in[0].x + as_float(all.y)), as_uint(sqrt(as_float(all.z) / (float)all.x)), 0);
}

kernel void moments_of_tiles(global const float4 *in, uint vectors, uint rounds, global Moments *partial,
                             local Moments *scratch)
{
    const Moments moments = tile_moments(in, vectors, rounds, scratch);
    if (LOCAL_ID == 0) partial[GROUP_ID] = moments;
}

kernel void moments_last(global const Moments *partial, uint count, global const float4 *in,
                         global uint4 *result, local Moments *scratch)
{
    Moments own = 0;
    FOR_TILE(index, count, count) own = merge_moments(own, partial[index]);
    own = group_moments(own, scratch);
    if (LOCAL_ID == 0) *result = statistics(own, in);
}

#ifdef cl_khr_global_int32_base_atomics
// `total` starts at zero.
kernel void sum_atomic(global const uint4 *in, uint vectors, uint rounds, global uint *total, local uint *scratch)
{
    const uint sum = tile_sum(in, vectors, rounds, scratch);
    if (LOCAL_ID == 0) atomic_add(total, sum);
}

// The group that ends last merges the others' moments. They pass through atomics, the only
// accesses that OpenCL 1.x makes visible between groups. `ended` starts at zero.
kernel void moments_atomic(global const float4 *in, uint vectors, uint rounds, global uint *partial,
                           global uint *ended, global uint4 *result, local Moments *scratch)
{
    local uint ticket;
    const Moments bits = tile_moments(in, vectors, rounds, scratch);
    if (LOCAL_ID == 0) {
        global uint *own = partial + 4 * GROUP_ID;
        // Waiting for the old values proves that the new ones have arrived, and a fence might not.
        const uint old = atomic_xchg(own, bits.x) | atomic_xchg(own + 1, bits.y) | atomic_xchg(own + 2, bits.z);
        mem_fence(CLK_GLOBAL_MEM_FENCE);
        ticket = atomic_add(ended, 1 + (vectors == 0 ? old : 0));
    }
    LOCAL_BARRIER();
    if (ticket != GROUPS - 1) return;
    Moments all = 0;
    for (uint group = LOCAL_ID; group < GROUPS; group += GROUP_SIZE) {
        global uint *other = partial + 4 * group;
        const Moments theirs = (uint4)(atomic_add(other, 0), atomic_add(other + 1, 0), atomic_add(other + 2, 0), 0);
        all = merge_moments(all, theirs);
    }
    all = group_moments(all, scratch);
    if (LOCAL_ID == 0) *result = statistics(all, in);
}
#endif
