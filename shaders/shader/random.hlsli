// Melissa O'Neill's PCG, in its 32-bit RXS-M-XS form.
#ifndef SHADER_RANDOM_HLSLI
#define SHADER_RANDOM_HLSLI

uint PcgStep(uint state) { return state * 747796405u + 2891336453u; }

uint PcgOutput(uint state) {
    uint mixed = ((state >> ((state >> 28) + 4)) ^ state) * 277803737u;
    return (mixed >> 22) ^ mixed;
}

uint PcgHash(uint value) { return PcgOutput(PcgStep(value)); }

struct Pcg {
    uint state;

    uint NextUint() {
        state = PcgStep(state);
        return PcgOutput(state);
    }

    // At least 0, and less than 1.
    float Next() { return float(NextUint() >> 8) / 16777216.0f; }

    float2 Next2() {
        float first = Next();
        return float2(first, Next());
    }
};

// A generator for one pixel or particle, and one frame.
Pcg CreatePcg(uint index, uint frame) {
    Pcg generator = { PcgHash(index + PcgHash(frame)) };
    return generator;
}

// Point `index` of `count` that cover the unit square evenly.
float2 Hammersley(uint index, uint count) { return float2((index + 0.5f) / count, float(reversebits(index) >> 8) / 16777216.0f); }

#endif
