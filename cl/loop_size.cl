// A loop of INSTRUCTIONS float adds, in eight chains. Each takes one instruction of the shortest kind.

#define TWICE(ADDS) ADDS ADDS
#define EIGHT_TIMES(ADDS) TWICE(TWICE(TWICE(ADDS)))

// NVIDIA's compiler is many times faster on one long piece of assembly than on as many statements.
#ifdef GB_COUNTER_PTX
#define ADD(k) "add.f32 %" #k ", %" #k ", %8;\n"
#define ADDS_64                                                                                         \
    __asm__ volatile(EIGHT_TIMES(ADD(0) ADD(1) ADD(2) ADD(3) ADD(4) ADD(5) ADD(6) ADD(7))               \
                     : "+f"(x0), "+f"(x1), "+f"(x2), "+f"(x3), "+f"(x4), "+f"(x5), "+f"(x6), "+f"(x7)   \
                     : "f"(one));
#else
#define ADDS_64 EIGHT_TIMES(x0 += one; x1 += one; x2 += one; x3 += one; x4 += one; x5 += one; x6 += one; x7 += one;)
#endif
#define ADDS_512 EIGHT_TIMES(ADDS_64)
#define ADDS_4096 EIGHT_TIMES(ADDS_512)

// `stride` is 1. The compiler does not know that, so it cannot unroll the loop.
kernel void long_loop(uint iterations, global ulong *stamps, global uint *out, uint stride)
{
    const float one = stride, start = LOCAL_ID % 32;
    float x0 = start, x1 = x0 + 1, x2 = x0 + 2, x3 = x0 + 3, x4 = x0 + 4, x5 = x0 + 5, x6 = x0 + 6, x7 = x0 + 7;
    uint done = 0;
    GB_START_COUNTING();
    do {
#if INSTRUCTIONS & 64
        ADDS_64
#endif
#if INSTRUCTIONS & 128
        TWICE(ADDS_64)
#endif
#if INSTRUCTIONS & 256
        TWICE(TWICE(ADDS_64))
#endif
#if INSTRUCTIONS & 512
        ADDS_512
#endif
#if INSTRUCTIONS & 1024
        TWICE(ADDS_512)
#endif
#if INSTRUCTIONS & 2048
        TWICE(TWICE(ADDS_512))
#endif
#if INSTRUCTIONS & 4096
        ADDS_4096
#endif
#if INSTRUCTIONS & 8192
        TWICE(ADDS_4096)
#endif
#if INSTRUCTIONS & 16384
        TWICE(TWICE(ADDS_4096))
#endif
#if INSTRUCTIONS & 32768
        EIGHT_TIMES(ADDS_4096)
#endif
        done += stride;
    } while (done < iterations);
    out[GLOBAL_ID] = (uint)x0 + (uint)x1 + (uint)x2 + (uint)x3 + (uint)x4 + (uint)x5 + (uint)x6 + (uint)x7;
    GB_STOP_COUNTING(stamps);
}
