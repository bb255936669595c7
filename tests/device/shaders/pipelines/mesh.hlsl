#include "common.hlsli"

struct Payload { float4 color; };
groupshared Payload payload;

[numthreads(1, 1, 1)]
void AS_main() {
    payload.color = CreatePaint(RootConstants).color;
    DispatchMesh(1, 1, 1, payload);
}

[outputtopology("triangle")]
[numthreads(3, 1, 1)]
void MS_main(uint thread : SV_GroupIndex, in payload Payload given, out vertices Painted corners[3], out indices uint3 triangles[1]) {
    SetMeshOutputCounts(3, 1);
    corners[thread] = Corner(thread, given.color);
    triangles[0] = uint3(0, 1, 2);
}
