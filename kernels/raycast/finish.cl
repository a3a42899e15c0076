/* Finishes a frame: averages its rays down to pixels, draws the marker's strokes and fills in the background.
 * The rays' colours come multiplied by their alpha. It goes over the picture's rows. */
#include "rows.h"

/* How much of a pixel a stroke covers, with soft edges. */
static float coverage(Stroke stroke, float2 centre)
{
    const float2 along = stroke.to - stroke.from, offset = centre - stroke.from;
    const float share = clamp(dot(offset, along) / fmax(dot(along, along), 1e-6f), 0.0f, 1.0f);
    return clamp(stroke.radius + 0.5f - length(offset - share * along), 0.0f, 1.0f);
}

kernel void finish_rows(constant Finish *finish, global const Stroke *strokes,
                        global const uchar4 *restrict rays, global uchar4 *restrict picture)
{
    const int y = ROW_Y, factor = finish->factor;
    const size_t ray_row = (size_t)finish->size.x * factor;
    const float to_level = 1.0f / (255 * factor * factor);
    ALONG_ROW (x, 1, finish->size.x) {
        float4 colour = 0;
        for (int down = 0; down < factor; down++)
            for (int across = 0; across < factor; across++)
                colour += convert_float4(rays[(y * factor + down) * ray_row + x * factor + across]);
        colour *= to_level;
        colour += (1 - colour.w) * finish->background;
        if (x < finish->marker_side && y >= finish->size.y - finish->marker_side)
            for (int i = 0; i < finish->stroke_count; i++)
                colour = mix(colour, strokes[i].colour, coverage(strokes[i], (float2)(x, y) + 0.5f));
        /* A highlight can be brighter than its alpha allows, and must not be lost. */
        colour.w = max(max(colour.x, colour.y), max(colour.z, colour.w));
        colour = min(colour, 1.0f);
        colour.xyz /= max(colour.w, 1e-6f);
        picture[(size_t)y * finish->size.x + x] = convert_uchar4(colour * 255 + 0.5f);
    }
}
