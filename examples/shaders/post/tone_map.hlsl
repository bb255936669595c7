#include "generated/ToneMap.hlsli"
#include "shader/color.hlsli"
#include "shader/samplers.hlsli"

DECLARE_ROOT_CONSTANTS(ToneMapData);

[RootSignature(ROOT_FLAGS ROOT_CONSTANTS(ToneMapData))]
[numthreads(8, 8, 1)]
void CS_main(uint2 pixel : SV_DispatchThreadID) {
    ToneMap pass = CreateToneMap(RootConstants);
    if (any(pixel >= pass.size)) return;
    float3 bloom = pass.bloom.SampleLevel(SamplerLinearClamp(), (pixel + 0.5) / pass.size, 0).rgb, sum = 0;
    // Samples are mapped before they are averaged, so that bright edges stay smooth.
    for (uint index = 0; index < 4; ++index) {
        float2 uv = (pixel + 0.25 + 0.5 * float2(index % 2, index / 2)) / pass.size;
        sum += ToneMapNeutral(pass.exposure * lerp(pass.scene.SampleLevel(SamplerPointClamp(), uv, 0).rgb, bloom, pass.bloom_share));
    }
    pass.target[pixel] = float4(LinearToSrgb(sum / 4), 1);
}
