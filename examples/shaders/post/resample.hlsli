#pragma once
#include "generated/Resample.hlsli"
#include "shader/samplers.hlsli"

DECLARE_ROOT_CONSTANTS(ResampleData);

// A tent filter around one pixel of the target.
float4 Tent(Resample pass, uint2 pixel, float radius) {
    float4 sum = 0;
    for (int y = -1; y <= 1; ++y)
        for (int x = -1; x <= 1; ++x)
            sum += pass.source.SampleLevel(SamplerLinearClamp(), (pixel + 0.5 + radius * float2(x, y)) / pass.size, 0) * (2 - abs(x)) * (2 - abs(y));
    return sum / 16;
}
