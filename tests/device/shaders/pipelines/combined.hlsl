// `b0`, `t0`, `s0` and `u0` are all in use.
cbuffer Scale : register(b0) { float scale; }
Texture2D<float> separate : register(t0);
SamplerState point_clamp : register(s0);
RWStructuredBuffer<float> result : register(u0);
[[vk::binding(7, 1)]] [[vk::combinedImageSampler]] Texture2D<float> together;
[[vk::binding(7, 1)]] [[vk::combinedImageSampler]] SamplerState together_sampler;

[numthreads(1, 1, 1)]
void CS_main() { result[0] = scale * separate.SampleLevel(point_clamp, 0.5, 0) + together.SampleLevel(together_sampler, 0.5, 0); }
