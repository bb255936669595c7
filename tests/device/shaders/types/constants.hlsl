#include "generated/Awkward.hlsli"
#include "generated/BIG.hlsli"
#include "generated/COUNT.hlsli"
#include "generated/EDGES.hlsli"
#include "generated/Existing.hlsli"
#include "generated/LOWEST.hlsli"
#include "generated/PRECISE.hlsli"
#include "generated/THIRD.hlsli"
#include "generated/UP.hlsli"

DECLARE_ROOT_CONSTANTS(Awkward);
DECLARE_ROOT_SRV(Existing, existing, 3);
DECLARE_ROOT_UAV(uint, words, 1);

[RootSignature(ROOT_FLAGS ROOT_CONSTANTS(Awkward) ROOT_SRV(3) ROOT_UAV(1))]
[numthreads(1, 1, 1)]
void CS_main() {
    uint next = 0;
    words[next++] = asuint(THIRD);
    for (uint i = 0; i < COUNT; ++i) words[next++] = asuint(EDGES[i]);
    words[next++] = uint(BIG >> 32);
    words[next++] = asuint(LOWEST);
    words[next++] = asuint(UP.y);
    uint low, high;
    asuint(PRECISE, low, high);
    words[next++] = low;

    Awkward a = RootConstants;
    words[next++] = a.point_ + a.line_ + a.default_ + a.in_ + a.static_ + a.uint_ + a.other;
    words[next++] = a.sum();
    words[next++] = (a.layers & Layers::Shadow) != 0 && a.quality == Quality::High && a.enabled;
    words[next++] = uint(existing[1].tint.z + existing[1].scale + a.distance);
}
