#pragma permutation LOOP 0..4
#include "work.hlsli"
#include "generated/WideFilter.hlsli"

DECLARE_ROOT_CONSTANTS(WideFilterData);

[numthreads(64, 1, 1)]
void CS_main(uint id : SV_DispatchThreadID) {
    WideFilter f = CreateWideFilter(RootConstants);
    FILTER(id, f.source, f.weights, f.output, f.count, f.taps, f.scale, f.tint, f.negate)
}
