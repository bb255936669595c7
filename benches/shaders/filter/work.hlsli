// The work that the tables and their hand-written twins all do. LOOP chooses how a tap is taken.
#if LOOP == 0
#define TAP(id, source, weights, count) sum += source[(id + tap * 33) % count] * weights[tap]
#elif LOOP == 1
#define TAP(id, source, weights, count) sum += source[min(id + tap, count - 1)] * weights[tap]
#elif LOOP == 2
#define TAP(id, source, weights, count) sum = sin(sum + source[id]) * weights[tap]
#else
#define TAP(id, source, weights, count) sum = max(sum, source[id ^ tap] * weights[tap & 7])
#endif

#define FILTER(id, source, weights, output, count, taps, scale, tint, negate) \
    if (id >= count) return;                                                  \
    float4 sum = 0;                                                           \
    for (uint tap = 0; tap < taps; ++tap) TAP(id, source, weights, count);    \
    output[id] = float4(tint, 1) * sum * (negate ? -scale : scale);
