// Reads floats from one level of memory, and makes `ops` multiply-adds for each.

#if WORDS == 16
typedef float16 Floats;
typedef uint16 Words;
#define AS_WORDS as_uint16
#define LOAD_global(at) *(at)
#define FOUR_WORDS(words) (words.s0123 + words.s4567 + words.s89ab + words.scdef)
#elif WORDS == 4 || !defined(WORDS)
typedef float4 Floats;
typedef uint4 Words;
#define AS_WORDS as_uint4
#define LOAD_global(at) as_float4(LOAD_FOUR_WORDS(at, GLOBAL_ID % lanes, lanes))
#define FOUR_WORDS(words) words
#else
#error WORDS is 4 or 16
#endif

// A driver that splits vectors may not read local memory in another width than it was written in.
#if defined(LOAD_WORDS) && WORDS != 16
#define LOAD_local(at) as_float4(LOAD_WORD_BY_WORD(local, at, GLOBAL_ID % lanes, lanes))
#else
#define LOAD_local(at) *(at)
#endif
#define LOAD(space, at) LOAD_##space(at)

#define BLOCK_VECTORS (4096 / sizeof(Floats))
#define LOCAL_BLOCKS 2

#define ADD(k) sums[k] = mad(sums[k], one, values[k]);
#define ADD_ONCE EACH_OF_4(ADD, 0)
#define ADD_TWICE ADD_ONCE ADD_ONCE
#define ADD_4_TIMES ADD_TWICE ADD_TWICE
#define ADD_16_TIMES ADD_4_TIMES ADD_4_TIMES ADD_4_TIMES ADD_4_TIMES

// In each iteration, `lanes` neighbouring work-items read one random block of 4 KiB, as in
// `read_working_set`. The sums start afresh for each block, so they stay exact.
#define TIMED_READS(space, set)                                                                 \
    uint state = GLOBAL_ID / lanes * 0x9e3779b1u;                                               \
    const Floats one = (float)stride;                                                           \
    Words totals = 0;                                                                           \
    GB_START_COUNTING();                                                                        \
    for (uint done = 0; done < iterations; done++) {                                            \
        state = state * 1664525u + 1013904223u;                                                 \
        space const Floats *at = set + mul_hi(state, blocks) * BLOCK_VECTORS + GLOBAL_ID % lanes; \
        Floats sums[4] = { (Floats)0, (Floats)0, (Floats)0, (Floats)0 }, values[4];             \
        for (uint read = 0; read < BLOCK_VECTORS; read += 4 * lanes, at += 4 * lanes) {         \
            values[0] = LOAD(space, at), values[1] = LOAD(space, at + lanes);                   \
            values[2] = LOAD(space, at + 2 * lanes), values[3] = LOAD(space, at + 3 * lanes);   \
            if (ops == 1) { ADD_ONCE }                                                          \
            else if (ops == 2) { ADD_TWICE }                                                    \
            else if (ops == 4) { ADD_4_TIMES }                                                  \
            else if (ops == 8) { ADD_4_TIMES ADD_4_TIMES }                                      \
            else for (uint made = 0; made < ops; made += 16 * stride) { ADD_16_TIMES }          \
        }                                                                                       \
        totals += AS_WORDS((sums[0] + sums[1]) + (sums[2] + sums[3]));                          \
    }                                                                                           \
    const uint4 four = FOUR_WORDS(totals);                                                      \
    out[GLOBAL_ID] = four.x + four.y + four.z + four.w;                                         \
    GB_STOP_COUNTING(stamps);

// `stride` is 1, which the compiler does not know.
kernel void from_global(uint iterations, global ulong *stamps, global uint *out, global const Floats *in,
                        uint blocks, uint lanes, uint ops, uint stride)
{
    TIMED_READS(global, in)
}

kernel void from_local(uint iterations, global ulong *stamps, global uint *out, global const Floats *in,
                       uint blocks, uint lanes, uint ops, uint stride)
{
    local Floats copy[LOCAL_BLOCKS * BLOCK_VECTORS];
    for (uint at = LOCAL_ID; at < LOCAL_BLOCKS * BLOCK_VECTORS; at += GROUP_SIZE) copy[at] = in[at];
    LOCAL_BARRIER();
    TIMED_READS(local, copy)
}
