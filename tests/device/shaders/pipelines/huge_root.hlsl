struct Huge { float4 values[512]; };
[[vk::push_constant]] Huge huge;
RWStructuredBuffer<float4> result;

[numthreads(1, 1, 1)]
void CS_main() { result[0] = huge.values[511]; }
