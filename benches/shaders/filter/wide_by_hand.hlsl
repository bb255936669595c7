#pragma permutation LOOP 0..4
#include "heap.hlsli"
#include "work.hlsli"

struct Plain { float3 tint; float scale; uint source, weights, output, count, taps, negate; };
[[vk::push_constant]] Plain f;

[numthreads(64, 1, 1)]
void CS_main(uint id : SV_DispatchThreadID) {
    FILTER(id, shader_heap_colors[f.source], shader_heap_floats[f.weights], shader_heap_outputs[f.output], f.count, f.taps, f.scale, f.tint, f.negate)
}
