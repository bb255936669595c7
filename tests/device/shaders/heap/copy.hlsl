#include "generated/AddOne.hlsli"

DECLARE_ROOT_CONSTANTS(AddOneData);

[numthreads(64, 1, 1)]
void CS_main(uint id : SV_DispatchThreadID) {
    AddOne t = CreateAddOne(RootConstants);
    if (id < t.count) t.to[id] = t.from[id] + 1;
}
