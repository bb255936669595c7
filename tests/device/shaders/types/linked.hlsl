#include "generated/Walk.hlsli"

DECLARE_ROOT_CONSTANTS(WalkData);

[RootSignature(ROOT_FLAGS ROOT_CONSTANTS(WalkData))]
[numthreads(1, 1, 1)]
void CS_main() {
    Walk walk = CreateWalk(RootConstants);
    Node node = walk.first[0];
    uint sum = node.value;
    while (node.has_next()) {
        node = node.next()[0];
        sum += node.value;
    }
    walk.sum[0] = sum;
}
