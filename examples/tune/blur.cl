// Each pixel becomes the mean of its 3 x 3 neighbourhood. Past the edge, the nearest pixel stands in.
// A work-item makes `rows` pixels, one below the other, and so sums each row of three only once.

#ifndef rows
#define rows 1
#endif

float4 row_sum(global const float4 *from, int x, int y, int width, int height)
{
    global const float4 *row = from + clamp(y, 0, height - 1) * width;
    return row[max(x - 1, 0)] + row[x] + row[min(x + 1, width - 1)];
}

kernel void blur(global float4 *to, global const float4 *from, int width, int height)
{
    const int x = get_global_id(0), top = get_global_id(1) * rows;
    if (x >= width) return;
    float4 above = row_sum(from, x, top - 1, width, height), here = row_sum(from, x, top, width, height);
    for (int y = top; y < top + rows && y < height; y++) {
        const float4 below = row_sum(from, x, y + 1, width, height);
        to[y * width + x] = (above + here + below) * (1.0f / 9);
        above = here;
        here = below;
    }
}
