// As barrier.cl, with one hand-over for all 64 barriers, so that they alone are timed. This is only for
// NVIDIA's and LLVM's compilers, which keep every barrier.

#define WAIT(k) LOCAL_BARRIER();

kernel void pass_round(uint iterations, global ulong *stamps, global uint *out, local uint *ring)
{
    const uint source = (LOCAL_ID + 64) % GROUP_SIZE;
    uint value = GLOBAL_ID;
    GB_START_COUNTING();
    for (uint done = 0; done < iterations; done++) {
        ring[LOCAL_ID] = value;
        EACH_OF_16(WAIT, 0) EACH_OF_16(WAIT, 0)
        value = ring[source] + 64;
        EACH_OF_16(WAIT, 0) EACH_OF_16(WAIT, 0)
    }
    out[GLOBAL_ID] = value;
    GB_STOP_COUNTING(stamps);
}
