// The cycle counter of cl_khr_kernel_clock, for prelude.cl. It names no CU, so each warp stands alone.
#define GB_READ_CYCLES(into) into = clock_read_sub_group()
#define GB_READ_UNIT(into) into = get_global_id(0) / GB_WARP_SIZE
