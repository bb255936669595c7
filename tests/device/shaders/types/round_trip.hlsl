#include "generated/Scene.hlsli"

DECLARE_ROOT_CONSTANTS(Scene);
ConstantBuffer<Scene> constants : register(b0);
StructuredBuffer<Scene> elements : register(t0);
RWStructuredBuffer<Scene> copies : register(u0);

#define COPY(from, index)                                     \
    copies[index].exposure = from.exposure;                   \
    copies[index].light.direction = from.light.direction;     \
    copies[index].light.range = from.light.range;             \
    copies[index].light.color = from.light.color;             \
    copies[index].size = from.size;                           \
    copies[index].transform = from.transform;                 \
    copies[index].set_weights(thread, from.weights(thread));

// Each thread copies another weight, so that index varies.
[numthreads(5, 1, 1)]
void CS_main(uint thread : SV_GroupIndex) {
    COPY(RootConstants, 0)
    COPY(constants, 1)
    COPY(elements[1], 2)
}
