// Vectors in one word. The first component is in the lowest bits.
#ifndef SHADER_PACKING_HLSLI
#define SHADER_PACKING_HLSLI

uint PackUnorm4x8(float4 value) {
    uint4 bytes = uint4(round(saturate(value) * 255)) << uint4(0, 8, 16, 24);
    return bytes.x | bytes.y | bytes.z | bytes.w;
}
float4 UnpackUnorm4x8(uint word) { return float4((word >> uint4(0, 8, 16, 24)) & 255) / 255; }

uint PackSnorm2x16(float2 value) {
    // For SPIR-V, DXC turns uint2(int2(x)) into one unsigned conversion, which loses negative values.
    uint2 halves = asuint(int2(round(clamp(value, -1, 1) * 32767)));
    return (halves.x & 0xffff) | (halves.y << 16);
}
float2 UnpackSnorm2x16(uint word) { return max(float2(int2(word << uint2(16, 0)) >> 16) / 32767, -1); }

uint PackHalf2(float2 value) { return f32tof16(value.x) | (f32tof16(value.y) << 16); }
float2 UnpackHalf2(uint word) { return f16tof32(uint2(word & 0xffff, word >> 16)); }

// Three 9-bit mantissas and a shared exponent, as the RGB9E5 texture format has them.
uint PackRgb9e5(float3 color) {
    color = clamp(color, 0, 65408.0f);
    float peak = max(color.r, max(color.g, color.b));
    int exponent = max(int(asuint(peak) >> 23) - 127, -16) + 16;
    if (floor(peak * exp2(float(24 - exponent)) + 0.5f) >= 512) ++exponent;
    uint3 mantissas = uint3(floor(color * exp2(float(24 - exponent)) + 0.5f));
    return mantissas.r | (mantissas.g << 9) | (mantissas.b << 18) | (uint(exponent) << 27);
}
float3 UnpackRgb9e5(uint word) { return float3((word >> uint3(0, 9, 18)) & 511) * exp2(float(word >> 27) - 24); }

// A unit vector, folded onto an octahedron.
uint PackNormal(float3 normal) {
    normal /= dot(abs(normal), 1);
    return PackSnorm2x16(normal.z >= 0 ? normal.xy : (1 - abs(normal.yx)) * select(normal.xy >= 0, 1.0f, -1.0f));
}
float3 UnpackNormal(uint word) {
    float2 folded = UnpackSnorm2x16(word);
    float z = 1 - dot(abs(folded), 1);
    return normalize(float3(folded - max(-z, 0) * select(folded >= 0, 1.0f, -1.0f), z));
}

#endif
