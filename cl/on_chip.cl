// What a compute unit has on its own chip: local memory, and caches for constants and images.

// 32-bit words in each read.
#if WORDS == 4
typedef uint4 Word;
#define TOTAL(sum) (sum.x + sum.y + sum.z + sum.w)
#define EACH_READ(DO) EACH_OF_16(DO, 0)
#elif WORDS == 2
typedef uint2 Word;
#define TOTAL(sum) (sum.x + sum.y)
#define EACH_READ(DO) EACH_OF_16(DO, 0) EACH_OF_16(DO, 16)
#elif WORDS == 1 || !defined(WORDS)
typedef uint Word;
#define TOTAL(sum) sum
#define EACH_READ(DO) EACH_OF_16(DO, 0) EACH_OF_16(DO, 16) EACH_OF_16(DO, 32) EACH_OF_16(DO, 48)
#else
#error WORDS is 1, 2 or 4
#endif

#define TABLE_WORDS 1216
#define TABLE_LENGTH (4 * TABLE_WORDS / sizeof(Word))

// A work-item reads 256 bytes in each iteration, from a place that moves so that no read can be
// hoisted. Neighbours read `spread` elements apart: 0 is a broadcast, and 32 a 32-way conflict.
#define TIMED_READS(EACH, ADD)                                      \
    const uint own = (LOCAL_ID & 63) * spread & 1023;               \
    GB_START_COUNTING();                                            \
    for (uint done = 0; done < iterations; done++) {                \
        const uint first = own + (done * step & 48);                \
        EACH(ADD)                                                   \
    }
#define ADD_FROM_TABLE(k) sum += (table + first)[2 * (k)];

kernel void read_local(uint iterations, global ulong *stamps, global uint *sums, uint spread, uint step,
                       global const Word *in)
{
    local Word table[TABLE_LENGTH];
    for (uint at = LOCAL_ID; at < TABLE_LENGTH; at += GROUP_SIZE) table[at] = in[at];
    LOCAL_BARRIER();
    Word sum = 0;
    TIMED_READS(EACH_READ, ADD_FROM_TABLE)
    sums[GLOBAL_ID] = TOTAL(sum);
    GB_STOP_COUNTING(stamps);
}

kernel void read_constant(uint iterations, global ulong *stamps, global uint *sums, uint spread, uint step,
                          constant Word *table)
{
    Word sum = 0;
    TIMED_READS(EACH_READ, ADD_FROM_TABLE)
    sums[GLOBAL_ID] = TOTAL(sum);
    GB_STOP_COUNTING(stamps);
}

#ifdef __IMAGE_SUPPORT__
#define EACH_TEXEL(DO) EACH_OF_16(DO, 0)
#define ADD_TEXEL(k) sum += read_imageui(image, nearest, (int2)(first + 2 * (k), 0));

kernel void read_image(uint iterations, global ulong *stamps, global uint *sums, uint spread, uint step,
                       read_only image2d_t image)
{
    const sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;
    uint4 sum = 0;
    TIMED_READS(EACH_TEXEL, ADD_TEXEL)
    sums[GLOBAL_ID] = sum.x + sum.y + sum.z + sum.w;
    GB_STOP_COUNTING(stamps);
}

// Each sample lies where four texels meet, so four times an iteration's total is a whole number.
#define ADD_SAMPLE(k) total += read_imagef(image, linear, (float2)(left + (2 * (k) + 1), 1));
#define SAMPLE_STRIP(ADD)                       \
    const float left = first;                   \
    float4 total = 0;                           \
    EACH_TEXEL(ADD)                             \
    sum += convert_uint4(4 * total + 0.5f);

kernel void sample_image(uint iterations, global ulong *stamps, global uint *sums, uint spread, uint step,
                         read_only image2d_t image)
{
    const sampler_t linear = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
    uint4 sum = 0;
    TIMED_READS(SAMPLE_STRIP, ADD_SAMPLE)
    sums[GLOBAL_ID] = sum.x + sum.y + sum.z + sum.w;
    GB_STOP_COUNTING(stamps);
}
#endif

#define HOP(k) at = next[at];
#ifdef SHORT_LOOP
#define EACH_HOP EACH_OF_4
#else
#define EACH_HOP EACH_OF_16
#endif

kernel void chase_local(uint iterations, global ulong *stamps, global uint *out,
                        global const uint *cycle, uint at, uint nodes, uint node_words)
{
    local uint next[256];
    for (uint node = LOCAL_ID; node < nodes; node += GROUP_SIZE) next[node] = cycle[node];
    LOCAL_BARRIER();
    if (LOCAL_ID > 0) return;
    GB_START_COUNTING();
    for (uint done = 0; done < iterations; done++) { EACH_HOP(HOP, 0) }
    out[0] = at;
    GB_STOP_COUNTING(stamps);
}
