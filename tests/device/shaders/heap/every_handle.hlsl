#include "generated/EveryHandle.hlsli"
#include "shader/samplers.hlsli"

DECLARE_ROOT_CONSTANTS(EveryHandleData);

[RootSignature(ROOT_FLAGS ROOT_CONSTANTS(EveryHandleData))]
[numthreads(4, 1, 1)]
void CS_main(uint thread : SV_GroupIndex) {
    EveryHandle t = CreateEveryHandle(RootConstants);
    InterlockedAdd(t.counts[uint2(0, 0)], 1);
    t.appended.Append(thread + 1);
    // The handle differs between threads.
    t.results[thread] = t.flat[thread].SampleLevel(t.sampler, 0.5, 0).x;
    if (thread != 0) return;

    t.results[4] = t.layered.SampleLevel(SamplerPointClamp(), float3(0.5, 0.5, 1), 0).x;
    t.results[5] = t.volume.SampleLevel(SamplerLinearWrapNoMip(), float3(0.5, 0.5, 0.5), 0).x;
    t.results[6] = t.cube.SampleLevel(SamplerAnisotropicMirror(), float3(0, -1, 0), 0).x;
    t.results[7] = t.cubes.SampleLevel(t.sampler, float4(1, 0, 0, 1), 0).x;
    t.results[8] = t.depth.SampleCmpLevelZero(t.comparison, 0.5, 0.25) + 2 * t.depth.SampleCmpLevelZero(SamplerShadowClamp(), 0.5, 0.75);
    t.results[9] = t.flat[0].SampleLevel(SamplerPointBorder(), 3.0, 0).x;
    t.results[10] = asfloat(t.raw.Load(4));
    t.results[11] = t.elements[0].scale * t.elements[0].texture()[uint2(0, 0)].x;
    t.results[12] = t.has_flat(0) + 2 * t.has_flat(3) + 4 * t.has_raw();
    t.color[uint2(0, 0)] = float4(1, 0, 1, 0);
    t.small_integers[uint2(0, 0)] = 200;
    t.written_layers[uint3(0, 0, 1)] = 7;
    t.written_volume[uint3(0, 0, 1)] = 8;
    t.written_raw.Store(0, 9);
}
