// Built-in functions that NVIDIA's driver has and libclc lacks. Only `inspect --target sm_*` uses them.

#define GB_BUILT_IN inline __attribute__((overloadable, always_inline))

// libclc lacks only the 64-bit ones, but defining one overload hides clang's others of that name.
#define GB_ATOMICS(T, space, ptx_space, ptx_type, constraint)                 \
    GB_BUILT_IN T atom_add(volatile space T *at, T value)                     \
    { return __sync_fetch_and_add(at, value); }                               \
    GB_BUILT_IN T atom_xchg(volatile space T *at, T value)                    \
    { return __sync_lock_test_and_set(at, value); }                           \
    GB_BUILT_IN T atom_cmpxchg(volatile space T *at, T expected, T value)     \
    { return __sync_val_compare_and_swap(at, expected, value); }              \
    GB_BUILT_IN T atom_max(volatile space T *at, T value)                     \
    {                                                                         \
        __asm__ volatile("atom." ptx_space ".max." ptx_type " %0, [%1], %0;"  \
                         : "+" constraint(value) : "l"(at) : "memory");       \
        return value;                                                         \
    }
#define GB_IN_BOTH_SPACES(T, ptx_type, constraint)                            \
    GB_ATOMICS(T, global, "global", ptx_type, constraint) GB_ATOMICS(T, local, "shared", ptx_type, constraint)
GB_IN_BOTH_SPACES(int, "s32", "r")
GB_IN_BOTH_SPACES(uint, "u32", "r")
GB_IN_BOTH_SPACES(long, "s64", "l")
GB_IN_BOTH_SPACES(ulong, "u64", "l")
