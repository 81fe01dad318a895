// What every workload's kernel file starts with, after prelude.cl.

#ifdef cl_khr_global_int32_base_atomics
#pragma OPENCL EXTENSION cl_khr_global_int32_base_atomics : enable
#endif
#ifdef cl_khr_global_int32_extended_atomics
#pragma OPENCL EXTENSION cl_khr_global_int32_extended_atomics : enable
#endif
#ifdef cl_khr_local_int32_base_atomics
#pragma OPENCL EXTENSION cl_khr_local_int32_base_atomics : enable
#endif
#ifdef cl_khr_local_int32_extended_atomics
#pragma OPENCL EXTENSION cl_khr_local_int32_extended_atomics : enable
#endif
#ifdef cl_khr_int64_base_atomics
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#endif
#ifdef cl_khr_int64_extended_atomics
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#endif

// OpenCL C 1.0 has the atomics only under their extensions' names.
#if __OPENCL_VERSION__ == 100 || __OPENCL_C_VERSION__ == 100
#define atomic_add atom_add
#define atomic_inc atom_inc
#define atomic_min atom_min
#define atomic_max atom_max
#define atomic_xchg atom_xchg
#define atomic_cmpxchg atom_cmpxchg
#endif

// A call would pass its arrays through memory.
#define INLINE __attribute__((always_inline))

#define GLOBAL_ID ((uint)get_global_id(0))
#define LOCAL_ID ((uint)get_local_id(0))
#define GROUP_ID ((uint)get_group_id(0))
#define GROUP_SIZE ((uint)get_local_size(0))
#define GROUPS ((uint)get_num_groups(0))
#define LOCAL_BARRIER() barrier(CLK_LOCAL_MEM_FENCE)

// A group takes `tile` consecutive indices. That is coalesced on a GPU, and sequential on a CPU
// when the group has one work-item.
#define FOR_TILE(index, tile, count)                                                    \
    for (uint index = GROUP_ID * (tile) + LOCAL_ID,                                     \
              index##_end = min(GROUP_ID * (tile) + (tile), (uint)(count));             \
         index < index##_end; index += GROUP_SIZE)

// Unrolling by hand, since old compilers take no pragma for it.
#define EACH_OF_4(DO, k) DO(k) DO(k + 1) DO(k + 2) DO(k + 3)
#define EACH_OF_8(DO, k) EACH_OF_4(DO, k) EACH_OF_4(DO, k + 4)
#define EACH_OF_16(DO, k) EACH_OF_8(DO, k) EACH_OF_8(DO, k + 8)

// `lanes` neighbouring work-items read a row of four words each, of which this one's begin at `vector`. With LOAD_WORDS
// under 4 it takes its words from several places in the row, so that each narrow load is coalesced.
#define NARROW(space, T, vector, lane, index) ((space const T *)((vector) - (lane)) + (lane))[index]
#define LOAD_WORD_BY_WORD(space, vector, lane, lanes)                                                  \
    (uint4)(NARROW(space, uint, vector, lane, 0), NARROW(space, uint, vector, lane, lanes),            \
            NARROW(space, uint, vector, lane, 2 * (lanes)), NARROW(space, uint, vector, lane, 3 * (lanes)))
#if LOAD_WORDS == 1
#define LOAD_FOUR_WORDS(vector, lane, lanes) LOAD_WORD_BY_WORD(global, vector, lane, lanes)
#elif LOAD_WORDS == 2
#define LOAD_FOUR_WORDS(vector, lane, lanes) \
    as_uint4((ulong2)(NARROW(global, ulong, vector, lane, 0), NARROW(global, ulong, vector, lane, lanes)))
#else
#define LOAD_FOUR_WORDS(vector, lane, lanes) as_uint4(*(vector))
#endif
