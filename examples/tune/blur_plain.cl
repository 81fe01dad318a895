// The same blur, written to be obviously right.
kernel void blur(global float4 *to, global const float4 *from, int width, int height)
{
    const int x = get_global_id(0), y = get_global_id(1);
    float4 sum = 0;
    for (int row = y - 1; row <= y + 1; row++)
        for (int column = x - 1; column <= x + 1; column++)
            sum += from[clamp(row, 0, height - 1) * width + clamp(column, 0, width - 1)];
    to[y * width + x] = sum / 9;
}
