// Global memory. Plain reads are `sum_tiles` in scan.cl, and latencies are in chase.cl.

#include "chase.cl"
#include "scan.cl"

// Bits that no hardware can compress. src/workload/algorithm/streams.rs does the same.
INLINE uint4 noise(uint vector)
{
    const uint bits = (vector + 1) * 0x9e3779b1u;
    return rotate((uint4)(bits ^ bits >> 15), (uint4)(0, 7, 13, 21));
}

#define WRITE_ROW(k) if (ROW(k) < vectors) out[ROW(k)] = noise(ROW(k));
#define STORE_ROW(k) if (ROW(k) < vectors) out[ROW(k)] = rows[k];

kernel void write_tiles(global uint4 *out, uint vectors, uint rounds)
{
    FOR_ROUNDS(first, rounds) { EACH_OF_4(WRITE_ROW, 0) }
}

kernel void copy_tiles(global const uint4 *in, uint vectors, uint rounds, global uint4 *out)
{
    FOR_ROUNDS(first, rounds) {
        uint4 rows[4];
        EACH_OF_4(LOAD_ROW, 0)
        EACH_OF_4(STORE_ROW, 0)
    }
}

#define ADD_STRIDED(k) sum += first + (k) * GROUP_SIZE < count ? in[(first + (k) * GROUP_SIZE) * stride] : 0;

kernel void read_strided(global const uint *in, uint count, uint rounds, uint stride, global uint *sums,
                         local uint *scratch)
{
    uint sum = 0, first = GROUP_ID * rounds * 16 * GROUP_SIZE + LOCAL_ID;
    for (uint round = 0; round < rounds; round++, first += 16 * GROUP_SIZE) { EACH_OF_16(ADD_STRIDED, 0) }
    sum = group_sum(sum, scratch);
    if (LOCAL_ID == 0) sums[GROUP_ID] = sum;
}

#define ADD_NEXT(k) sum += LOAD_FOUR_WORDS(at, GLOBAL_ID % lanes, lanes); at += lanes;

// In each iteration, `lanes` neighbouring work-items read one random block of 4 KiB. With no
// order to the blocks, no group can run in the wake of another and live on its cache lines.
kernel void read_working_set(uint iterations, global ulong *stamps, global uint *sums,
                             global const uint4 *in, uint blocks, uint lanes)
{
    uint state = GLOBAL_ID / lanes * 0x9e3779b1u;
    uint4 sum = 0;
    in += GLOBAL_ID % lanes;
    for (uint done = 0; done < iterations; done++) {
        state = state * 1664525u + 1013904223u;
        global const uint4 *at = in + mul_hi(state, blocks) * 256;
        for (uint read = 0; read < 256; read += 8 * lanes) { EACH_OF_8(ADD_NEXT, 0) }
    }
    sums[GLOBAL_ID] = sum_of_lanes(sum);
}

// Arithmetic that needs no memory, to run beside a copy. src/workload/algorithm/concurrent.rs does the same.
kernel void keep_busy(global uint *out, uint steps)
{
    uint x = GLOBAL_ID % 4 + 1;
    for (uint step = 0; step < steps; step++) x = x * 0x9e3779b1u + (x >> 15);
    out[GLOBAL_ID] = x;
}
