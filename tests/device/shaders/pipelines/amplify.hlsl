#include "common.hlsli"

struct Factors {
    float edges[3] : SV_TessFactor;
    float inside : SV_InsideTessFactor;
};

Factors HS_factors() {
    Factors factors = { { 2, 2, 2 }, 2 };
    return factors;
}

[domain("tri")] [partitioning("integer")] [outputtopology("triangle_cw")] [outputcontrolpoints(3)] [patchconstantfunc("HS_factors")]
Painted HS_main(InputPatch<Painted, 3> patch, uint index : SV_OutputControlPointID) { return patch[index]; }

[domain("tri")]
Painted DS_main(Factors factors, float3 at : SV_DomainLocation, const OutputPatch<Painted, 3> patch) {
    Painted result = { patch[0].position * at.x + patch[1].position * at.y + patch[2].position * at.z, patch[0].color.gbra };
    return result;
}

[maxvertexcount(3)]
void GS_main(triangle Painted corners[3], inout TriangleStream<Painted> stream) {
    for (uint index = 0; index < 3; ++index) {
        Painted corner = corners[index];
        corner.color.a = 0;
        stream.Append(corner);
    }
}
