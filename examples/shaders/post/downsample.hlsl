#include "resample.hlsli"

[RootSignature(ROOT_FLAGS ROOT_CONSTANTS(ResampleData))]
[numthreads(8, 8, 1)]
void CS_main(uint2 pixel : SV_DispatchThreadID) {
    Resample pass = CreateResample(RootConstants);
    if (all(pixel < pass.size)) pass.target[pixel] = Tent(pass, pixel, 0.5);
}
