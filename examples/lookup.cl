kernel void lookup(global uint *out, global const uint *table, uint mask, uint iterations)
{
    uint x = get_global_id(0);
    for (uint i = 0; i < iterations; i++)
        x += table[x & mask];
    out[get_global_id(0)] = x;
}
