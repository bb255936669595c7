// The work that the table and its hand-written twin both do.
#define FILTER(id, source, weights, output, count, taps, scale, tint, negate)                   \
    if (id >= count) return;                                                                    \
    float4 sum = 0;                                                                             \
    for (uint tap = 0; tap < taps; ++tap) sum += source[(id + tap * 33) % count] * weights[tap]; \
    output[id] = float4(tint, 1) * sum * (negate ? -scale : scale);
