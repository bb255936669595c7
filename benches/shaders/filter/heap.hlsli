// These names put the arrays in the heap's set.
[[vk::binding(2, 0)]] StructuredBuffer<float4> shader_heap_colors[];
[[vk::binding(2, 0)]] StructuredBuffer<float> shader_heap_floats[];
[[vk::binding(2, 0)]] RWStructuredBuffer<float4> shader_heap_outputs[];
