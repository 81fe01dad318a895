// Sharpens an image: each pixel moves away from the mean of those around it.

typedef struct {
    int radius;
    float4 amount;
} Settings;

float4 sharpened(float4 own, float4 sum, Settings settings)
{
    const int side = 2 * settings.radius + 1;
    return own + settings.amount * (own - sum / (side * side));
}

// Each work-item makes `rows` pixels of a column, and slides its window down from one to the next.
kernel void sharpen(read_only image2d_t from, write_only image2d_t to, sampler_t edges, Settings settings)
{
    const int x = get_global_id(0), top = get_global_id(1) * rows, radius = settings.radius;
    if (x >= get_image_width(to)) return;
    float4 sum = 0;
    for (int y = top - radius; y < min(top + rows, get_image_height(to)) + radius; y++) {
        for (int across = -radius; across <= radius; across++) sum += read_imagef(from, edges, (int2)(x + across, y));
        if (y < top + radius) continue;
        const int2 place = (int2)(x, y - radius);
        write_imagef(to, place, sharpened(read_imagef(from, edges, place), sum, settings));
        for (int across = -radius; across <= radius; across++) sum -= read_imagef(from, edges, place + (int2)(across, -radius));
    }
}

kernel void plain(read_only image2d_t from, write_only image2d_t to, sampler_t edges, Settings settings)
{
    const int2 place = (int2)(get_global_id(0), get_global_id(1));
    float4 sum = 0;
    for (int down = -settings.radius; down <= settings.radius; down++)
        for (int across = -settings.radius; across <= settings.radius; across++)
            sum += read_imagef(from, edges, place + (int2)(across, down));
    write_imagef(to, place, sharpened(read_imagef(from, edges, place), sum, settings));
}
