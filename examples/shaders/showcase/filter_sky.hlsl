#include "generated/FilterSky.hlsli"
#include "shader/lighting.hlsli"
#include "shader/random.hlsli"
#include "sky.hlsli"

DECLARE_ROOT_CONSTANTS(FilterSkyData);

[RootSignature(ROOT_FLAGS ROOT_CONSTANTS(FilterSkyData))]
[numthreads(8, 8, 1)]
void CS_main(uint3 texel : SV_DispatchThreadID) {
    FilterSky pass = CreateFilterSky(RootConstants);
    if (any(texel.xy >= pass.size)) return;
    float3 normal = CubeDirection(texel.z, (texel.xy + 0.5) / pass.size);
    uint count = pass.roughness > 0 ? 1024 : 1;
    float4 sum = 0;
    for (uint index = 0; index < count; ++index) {
        float4 light = PrefilterDirection(normal, pass.roughness, Hammersley(index, count));
        sum += float4(Sky(light.xyz), 1) * light.w;
    }
    pass.faces[texel] = sum / sum.w;
}
