// 64 barriers in each iteration, after which every work-item holds the value of the one 64 places on, plus 64.

// Some compilers merge barriers that have nothing between them. Here each one hands every value to
// a neighbour, so the output is wrong if one is missing. The ring's halves take turns, which spares
// a second barrier between the read and the next write.
#define PASS(k)                                     \
    (ring + (k) % 2 * GROUP_SIZE)[LOCAL_ID] = value; \
    LOCAL_BARRIER();                                \
    value = (ring + (k) % 2 * GROUP_SIZE)[neighbour] + 1;

kernel void pass_round(uint iterations, global ulong *stamps, global uint *out, local uint *ring)
{
    const uint neighbour = (LOCAL_ID + 1) % GROUP_SIZE;
    uint value = GLOBAL_ID;
    GB_START_COUNTING();
    for (uint done = 0; done < iterations; done++) {
        EACH_OF_16(PASS, 0)
#ifndef SHORT_LOOP
        EACH_OF_16(PASS, 16) EACH_OF_16(PASS, 32) EACH_OF_16(PASS, 48)
#endif
    }
    out[GLOBAL_ID] = value;
    GB_STOP_COUNTING(stamps);
}
