// `sum_tiles` for a CPU. One stream of addresses leaves most of a core's requests to memory unused,
// so each work-item reads in STREAMS distant parts of the buffer at once, a cache line from each in turn.

#define LINE_VECTORS 4

kernel void sum_tiles(global const uint4 *in, uint vectors, uint rounds, global uint *sums, local uint *scratch)
{
    // A work-item has `rounds` lines, which are `share` vectors in each part.
    const uint share = rounds / STREAMS * LINE_VECTORS;
    const uint readers = share ? vectors / (STREAMS * share) : 0, part = readers * share;
    uint16 sum = 0;
    if (GLOBAL_ID < readers)
        for (uint at = GLOBAL_ID * share; at < (GLOBAL_ID + 1) * share; at += LINE_VECTORS)
            #pragma unroll
            for (uint stream = 0; stream < STREAMS; stream++)
                sum += vload16(0, (global const uint *)(in + at + stream * part));
    uint4 total = sum.lo.lo + sum.lo.hi + sum.hi.lo + sum.hi.hi;
    for (uint at = STREAMS * part + GLOBAL_ID; at < vectors; at += GROUPS) total += in[at];
    // A group is one work-item.
    sums[GROUP_ID] = total.x + total.y + total.z + total.w;
}
