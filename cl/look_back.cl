// What the kernels share in which a group waits for the sums of earlier tiles.
//
// A group takes its tile by a ticket, so every earlier tile belongs to a group that has started.
// NVIDIA promises from capability 7.0 on that such a group goes on running. OpenCL does not.

#include "ptx.cl"

#define LANE (LOCAL_ID % 32)
#define WARP (LOCAL_ID / 32)

// A tile publishes its own sum as soon as it can, and later the sum up to its end.
#define NOTHING_YET 0
#define OWN_SUM 1
#define RUNNING_SUM 2

// A poll takes some hundreds of nanoseconds, and a sound wait a few polls.
#ifndef MOST_POLLS
#define MOST_POLLS (1 << 18)
#endif

// Counts a poll that found nothing. Once any group has given up, the others soon do. Each must
// still publish a running sum, though a wrong one, and stay within its buffers.
INLINE bool gives_up(uint *polls, global uint *gave_up)
{
    if (++*polls % 256 != 0 || (*polls < MOST_POLLS && !load_coherent(gave_up))) return false;
    store_coherent(gave_up, 1);
    return true;
}

kernel void clear_state(global uint4 *state, uint vectors)
{
    if (GLOBAL_ID < vectors) state[GLOBAL_ID] = 0;
}
