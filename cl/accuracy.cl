// Finds the worst errors of a function of one float. gpubench defines EXACT, which is that function in doubles.
// The rules are those of `Exact::error_of` on the host, which confirms the worst cases.

#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define recip(x) (1.0 / (x))
#define divide(x, y) ((x) / (y))

// `results` are those of the floats whose bits are `first`, `first + 1` and so on. Each work-item keeps five words in
// `worst` from one launch to the next: the largest absolute error and its input, the same in ulps, and a count of inputs.
kernel void compare(global const float *results, global uint *worst, uint first, uint count)
{
    global uint *own = worst + 5 * get_global_id(0);
    float most_absolute = as_float(own[0]), most_ulps = as_float(own[2]);
    uint absolute_at = own[1], ulps_at = own[3], tested = own[4];

    for (uint index = get_global_id(0); index < count; index += get_global_size(0)) {
        const double x = as_float(first + index), exact = EXACT(x);
        if (!isfinite((float)exact)) continue;
        const float result = results[index];
        const double found = isinf(result) ? copysign(0x1p128, (double)result) : (double)result;
        const bool is_flushed = result == 0.0f && fabs(exact) < 0x1p-126;
        const double error = is_flushed ? 0.0 : fabs(found - exact);
        // A float's last place is 23 bits under its first. This is the power of two that makes it 1.
        const ulong exponent = as_ulong(fmax(fabs(exact), 0x1p-126)) >> 52;
        const double scale = as_double((2046 + 23 - exponent) << 52);
        const float absolute = fmin((float)error, FLT_MAX), ulps = fmin((float)(error * scale), FLT_MAX);
        if (absolute > most_absolute || tested == 0) { most_absolute = absolute; absolute_at = first + index; }
        if (ulps > most_ulps || tested == 0) { most_ulps = ulps; ulps_at = first + index; }
        tested++;
    }
    own[0] = as_uint(most_absolute);
    own[1] = absolute_at;
    own[2] = as_uint(most_ulps);
    own[3] = ulps_at;
    own[4] = tested;
}
