#pragma permutation NEGATE bool
#pragma permutation SCALE [1, 10, 100]
#pragma permutation STEP 1..=3
#pragma permutation SHAPE [SQUARE, CUBE]
#pragma permutation BIAS enum Bias
#pragma exclude NEGATE=true SCALE=100

[[vk::constant_id(3)]] const float offset = 0;
RWStructuredBuffer<float> result : register(u0);

[numthreads(1, 1, 1)]
void CS_main() { result[0] = (NEGATE ? -1 : 1) * SCALE * (SHAPE == SHAPE_CUBE ? STEP * STEP * STEP : STEP * STEP) + BIAS + offset; }
