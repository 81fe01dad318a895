// Latency: one work-item follows a cycle in which each node holds the place of the next.
// Every kernel first reads `warm` nodes into the caches, and that is not timed.

#define HOP(k) at = next[at];

#define TIMED_HOPS(HOP, last_place)                                             \
    GB_START_COUNTING();                                                        \
    for (uint done = 0; done < iterations; done++) { EACH_OF_16(HOP, 0) }       \
    out[0] = last_place;                                                        \
    GB_STOP_COUNTING(stamps);

// Only the first work-item goes on. The compiler cannot tell that it is the only one, so its address is one that
// may differ between lanes, and AMD's compilers must use vector loads.
#define KEEP_FIRST_ITEM(sum)                \
    out[1 + LOCAL_ID] = sum;                \
    barrier(CLK_GLOBAL_MEM_FENCE);          \
    if (LOCAL_ID * node_words > 0) return;  \
    at += LOCAL_ID;

kernel void chase(uint iterations, global ulong *stamps, global uint *out,
                  global const uint *next, uint at, uint warm, uint node_words)
{
    uint sum = 0;
    for (uint node = LOCAL_ID; node < warm; node += GROUP_SIZE) sum += next[node * node_words];
    KEEP_FIRST_ITEM(sum)
    TIMED_HOPS(HOP, at)
}

INLINE uint parity(uint bits)
{
    bits ^= bits >> 16;
    bits ^= bits >> 8;
    return 0x6996u >> ((bits ^ bits >> 4) & 15) & 1;
}

// src/workload/algorithm/chase.rs does the same, and says why.
INLINE uint spread_place(uint node, uint node_words)
{
    const uint quarter = node_words / 4;
    return node * node_words + (2 * parity(node) + parity(node & 0x55555555u)) * quarter
           + (node * 0x9e3779b1u >> 12 & (quarter - 1) & ~15u);
}

#define CHASE_SPREAD(name, qualifier)                                                                   \
    kernel void name(uint iterations, global ulong *stamps, global uint *out,                           \
                     global qualifier uint *next, uint at, uint warm, uint node_words)                  \
    {                                                                                                   \
        uint sum = 0;                                                                                   \
        for (uint node = LOCAL_ID; node < warm; node += GROUP_SIZE)                                     \
            sum += next[spread_place(node, node_words)];                                                \
        KEEP_FIRST_ITEM(sum)                                                                            \
        TIMED_HOPS(HOP, at)                                                                             \
    }

CHASE_SPREAD(chase_lines, const)
// A GPU's first cache is indexed by virtual address, and so hides misses of the TLB. A volatile load passes it by.
CHASE_SPREAD(chase_pages, volatile)

// These are launched with one work-item. No address depends on it, and no store comes before a load, so a compiler
// may use the scalar unit.
#define CHASE_UNIFORM(name, Pointer)                                                                    \
    kernel void name(uint iterations, global ulong *restrict stamps, global uint *restrict out,         \
                     Pointer next, uint at, uint warm, uint node_words)                                 \
    {                                                                                                   \
        uint all = ~0u;                                                                                 \
        for (uint node = 0; node < warm; node++) all &= next[node * node_words];                        \
        /* No place is odd, but the first hop has to wait for those reads. */                           \
        at += all & 1;                                                                                  \
        TIMED_HOPS(HOP, at)                                                                             \
    }

CHASE_UNIFORM(chase_scalar, global const uint *restrict)
CHASE_UNIFORM(chase_constant, constant uint *restrict)

#ifdef __IMAGE_SUPPORT__
// A texel holds the coordinates of the next, so no arithmetic stands between two reads.
#define HOP_BY_TEXEL(k) texel = read_imagei(next, nearest, texel).xy;

kernel void chase_image(uint iterations, global ulong *stamps, global uint *out,
                        read_only image2d_t next, uint at, uint warm, uint node_words)
{
    const sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;
    const uint width = get_image_width(next);
    uint sum = 0;
    for (uint node = LOCAL_ID; node < warm; node += GROUP_SIZE) {
        const uint index = node * node_words / 4;
        sum += read_imagei(next, nearest, (int2)(index % width, index / width)).x;
    }
    KEEP_FIRST_ITEM(sum)
    int2 texel = (int2)(at / 4 % width, at / 4 / width);
    TIMED_HOPS(HOP_BY_TEXEL, 4 * (texel.y * width + texel.x))
}
#endif
