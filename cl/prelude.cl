// What every generated kernel starts with.

// Ends each load of a starting value before the next begins. Otherwise LLVM waits for them inside
// the timed loop, and holds all their addresses at once, which costs more registers than the loop.
#ifdef __AMDGCN__
#define GB_FINISH_LOAD(value) \
    __asm__ volatile("" : "+v"(gb_in) : "v"(value), "s"(gb_iterations), "s"(gb_stride), "s"(gb_c), "s"(gb_d))
#else
#define GB_FINISH_LOAD(value)
#endif

// Cycle counters. gpubench defines GB_COUNTER_PTX or GB_COUNTER_AMD where it wants them read.
// The first lane of each warp records when the warp started and ended, and on which counter.

#if defined(GB_COUNTER_PTX)
#define GB_READ_CYCLES(into) __asm__ volatile("mov.u64 %0, %%clock64;" : "=l"(into) : : "memory")
#define GB_READ_UNIT(into) __asm__ volatile("mov.u32 %0, %%smid;" : "=r"(into))
#elif defined(GB_COUNTER_AMD)
#define GB_READ_CYCLES(into) into = __builtin_readcyclecounter()
// The CU is not read, so each wavefront stands alone.
#define GB_READ_UNIT(into) into = get_global_id(0) / GB_WARP_SIZE
#endif

#ifdef GB_READ_CYCLES
#define GB_START_COUNTING() \
    ulong gb_start;         \
    GB_READ_CYCLES(gb_start)
#define GB_STOP_COUNTING(stamps)                                                \
    ulong gb_end;                                                               \
    uint gb_unit;                                                               \
    GB_READ_CYCLES(gb_end);                                                     \
    GB_READ_UNIT(gb_unit);                                                      \
    if (get_global_id(0) % GB_WARP_SIZE == 0) {                                 \
        global ulong *gb_stamp = stamps + get_global_id(0) / GB_WARP_SIZE * 3;  \
        gb_stamp[0] = gb_start;                                                 \
        gb_stamp[1] = gb_end;                                                   \
        gb_stamp[2] = gb_unit;                                                  \
    }
#else
#define GB_START_COUNTING()
#define GB_STOP_COUNTING(stamps)
#endif
