// What OpenCL C cannot say to an NVIDIA card of capability 7.0 or later. All 32 lanes of a warp
// must reach a ballot, a shuffle or a warp's barrier together.

#define WARP_BARRIER() __asm__ volatile("bar.warp.sync -1;" : : : "memory")

INLINE uint ballot(bool vote)
{
    uint lanes;
    __asm__ volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, -1; }"
                     : "=r"(lanes) : "r"((uint)vote));
    return lanes;
}

// The lanes whose `word` has the same `bit` as this lane's.
INLINE uint lanes_agreeing(uint word, uint bit)
{
    uint lanes;
    __asm__ volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, -1;"
                     "  @!p not.b32 %0, %0; }"
                     : "=r"(lanes) : "r"(word & bit));
    return lanes;
}

// The assembler leaves two ands as two instructions.
INLINE uint and3(uint a, uint b, uint c)
{
    __asm__("lop3.b32 %0, %0, %1, %2, 0x80;" : "+r"(a) : "r"(b), "r"(c));
    return a;
}

// Each of the four low nibbles of `choices` picks one of the eight bytes of `low` and `high`.
INLINE uint permute_bytes(uint low, uint high, uint choices)
{
    __asm__("prmt.b32 %0, %0, %1, %2;" : "+r"(low) : "r"(high), "r"(choices));
    return low;
}

INLINE uint from_lane(uint word, uint lane)
{
    __asm__ volatile("shfl.sync.idx.b32 %0, %0, %1, 31, -1;" : "+r"(word) : "r"(lane));
    return word;
}

// The sum over this lane and all before it.
INLINE uint warp_scan(uint word)
{
#pragma unroll
    for (uint reach = 1; reach < 32; reach *= 2)
        __asm__ volatile("{ .reg .pred p; .reg .u32 other; shfl.sync.up.b32 other|p, %0, %1, 0, -1;"
                         "  @p add.u32 %0, %0, other; }"
                         : "+r"(word) : "r"(reach));
    return word;
}

// These go to the cache that all groups share, and each is one access, so no fence is needed.
INLINE uint load_coherent(global const uint *at)
{
    uint word;
    __asm__ volatile("ld.relaxed.gpu.global.u32 %0, [%1];" : "=r"(word) : "l"(at) : "memory");
    return word;
}

INLINE ulong load_coherent64(global const ulong *at)
{
    ulong word;
    __asm__ volatile("ld.relaxed.gpu.global.u64 %0, [%1];" : "=l"(word) : "l"(at) : "memory");
    return word;
}

INLINE void store_coherent(global uint *at, uint word)
{
    __asm__ volatile("st.relaxed.gpu.global.u32 [%0], %1;" : : "l"(at), "r"(word) : "memory");
}

INLINE void store_coherent64(global ulong *at, ulong word)
{
    __asm__ volatile("st.relaxed.gpu.global.u64 [%0], %1;" : : "l"(at), "l"(word) : "memory");
}

// OpenCL's own `prefetch` compiles to nothing.
INLINE void prefetch_line(global const void *at)
{
    __asm__ volatile("prefetch.global.L2 [%0];" : : "l"(at));
}
