kernel void xorshift(global uint *out, uint iterations, uint seed)
{
    uint x = seed + get_global_id(0);
    for (uint i = 0; i < iterations; i++) {
#pragma unroll
        for (int round = 0; round < ROUNDS; round++) {
            x ^= x << 13;
            x ^= x >> 17;
            x ^= x << 5;
        }
    }
    out[get_global_id(0)] = x;
}
