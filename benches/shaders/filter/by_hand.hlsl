#pragma permutation LOOP 0..4
#include "heap.hlsli"
#include "work.hlsli"

struct Narrow { float3 tint; float scale; uint count, source_and_weights, output_taps_and_negate; };
[[vk::push_constant]] Narrow f;

[numthreads(64, 1, 1)]
void CS_main(uint id : SV_DispatchThreadID) {
    uint source = f.source_and_weights & 0xffff, weights = f.source_and_weights >> 16;
    uint output = f.output_taps_and_negate & 0xffff, taps = f.output_taps_and_negate >> 16 & 0xff;
    bool negate = f.output_taps_and_negate >> 24;
    FILTER(id, shader_heap_colors[source], shader_heap_floats[weights], shader_heap_outputs[output], f.count, taps, f.scale, f.tint, negate)
}
