// Numbers that are not one word wide, for generated headers.
#ifndef SHADER_BITS_HLSLI
#define SHADER_BITS_HLSLI

uint ShaderMask(uint bits) { return 0xffffffffu >> (32u - bits); }
uint ShaderBits(uint word, uint shift, uint bits) { return (word >> shift) & ShaderMask(bits); }
int ShaderSignedBits(uint word, uint shift, uint bits) { return int(word << (32u - shift - bits)) >> (32u - bits); }

uint ShaderWithBits(uint word, uint shift, uint bits, uint value) {
    return (word & ~(ShaderMask(bits) << shift)) | ((value & ShaderMask(bits)) << shift);
}

// A shader cannot report an error, so a number too large for its bits saturates instead of wrapping.
uint ShaderFit(uint value, uint bits) { return min(value, ShaderMask(bits)); }
uint ShaderFitSigned(int value, uint bits) {
    int largest = int(ShaderMask(bits) >> 1);
    return uint(clamp(value, -largest - 1, largest));
}

// An index too large for its bits becomes the unset handle, never another resource.
uint ShaderFitIndex(uint index, uint bits) { return index <= ShaderMask(bits) ? index : 0u; }

float ShaderFromHalf(uint raw) { return f16tof32(raw); }
uint ShaderToHalf(float value) { return f32tof16(value); }
float ShaderFromUnorm(uint raw, uint bits) { return float(raw) / float(ShaderMask(bits)); }
uint ShaderToUnorm(float value, uint bits) { return uint(round(saturate(value) * float(ShaderMask(bits)))); }
float ShaderFromSnorm(int raw, uint bits) { return max(float(raw) / float(ShaderMask(bits) >> 1), -1.0f); }
uint ShaderToSnorm(float value, uint bits) {
    return uint(int(round(clamp(value, -1.0f, 1.0f) * float(ShaderMask(bits) >> 1))));
}

uint64_t ShaderJoin(uint low, uint high) { return uint64_t(low) | (uint64_t(high) << 32); }
uint2 ShaderSplit(uint64_t value) { return uint2(uint(value), uint(value >> 32)); }
uint2 ShaderSplitDouble(double value) {
    uint low, high;
    asuint(value, low, high);
    return uint2(low, high);
}

#endif
