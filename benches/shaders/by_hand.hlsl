#include "filter.hlsli"

struct ByHand { float3 tint; float scale; uint source, weights, output, count, taps, negate; };
[[vk::push_constant]] ByHand f;

// These names put the arrays in the heap's set.
[[vk::binding(2, 0)]] StructuredBuffer<float4> shader_heap_colors[];
[[vk::binding(2, 0)]] StructuredBuffer<float> shader_heap_floats[];
[[vk::binding(2, 0)]] RWStructuredBuffer<float4> shader_heap_outputs[];

[numthreads(64, 1, 1)]
void CS_main(uint id : SV_DispatchThreadID) {
    FILTER(id, shader_heap_colors[f.source], shader_heap_floats[f.weights], shader_heap_outputs[f.output], f.count, f.taps, f.scale, f.tint, f.negate)
}
