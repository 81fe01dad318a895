// The lanes of a warp on different paths.

// src/workload/algorithm/control.rs does the same. Each path has constants of its own, and neighbouring
// paths end differently, so that a compiler cannot merge them. The values stay odd, and so never settle.
#define PAIR(k) x = x * y + 4 * (k); y = y * x + 4 * (k) + 2;
// A macro cannot expand within itself, so EACH_OF_16 serves only for the paths.
#define FOUR_PAIRS(k) PAIR(k) PAIR(k + 1) PAIR(k + 2) PAIR(k + 3)
#define SIXTEEN_PAIRS(k) FOUR_PAIRS(k) FOUR_PAIRS(k + 4) FOUR_PAIRS(k + 8) FOUR_PAIRS(k + 12)
#define PATH(path)                      \
    case path:                          \
        SIXTEEN_PAIRS(16 * (path) + 1)  \
        if ((path) % 2) x += 2;         \
        else y ^= 2;                    \
        break;

// A lane's path changes with each iteration, so the branch cannot be taken out of the loop.
kernel void diverge(uint iterations, global ulong *stamps, global uint *out, uint paths)
{
    uint x = 2 * (LOCAL_ID % 32) + 3, y = 5;
    GB_START_COUNTING();
    for (uint done = 0; done < iterations; done++) {
        switch ((LOCAL_ID + done) & (paths - 1) & 31) {
            EACH_OF_16(PATH, 0)
            EACH_OF_16(PATH, 16)
        }
    }
    out[GLOBAL_ID] = 33 * x + y;
    GB_STOP_COUNTING(stamps);
}
