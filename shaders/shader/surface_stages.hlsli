// The mesh stage and the vertex stage that all materials share. Include it, alone, in one program.
#ifndef SHADER_SURFACE_STAGES_HLSLI
#define SHADER_SURFACE_STAGES_HLSLI

#include "surface.hlsli"

DECLARE_ROOT_CONSTANTS(SurfacePassData);

// D3D12 has no draw index: there, have the command signature set `first_draw`.
#ifdef __spirv__
#define SHADER_DRAW_PARAMETER , [[vk::builtin("DrawIndex")]] uint draw : DRAW
#else
#define SHADER_DRAW_PARAMETER
static const uint draw = 0;
#endif

uint InstanceOfDraw(uint draw_index) {
    SurfacePass pass = CreateSurfacePass(RootConstants);
    return pass.draws[pass.first_draw + draw_index];
}

SurfaceVaryings PlaceCorner(uint instance_index, uint corner) {
    SurfaceScene scene = CreateSurfacePass(RootConstants).scene[0];
    SurfaceInstance instance = scene.instances()[instance_index];
    SurfaceVertex vertex = scene.vertices()[instance.first_vertex + scene.indices()[instance.first_index + corner]];
    float3x3 basis = (float3x3)instance.transform();
    // The cofactors turn normals rightly under any scale, once a mirror's sign is taken out.
    float3x3 cofactors = float3x3(cross(basis[1], basis[2]), cross(basis[2], basis[0]), cross(basis[0], basis[1]));
    float handedness = dot(basis[0], cofactors[0]) < 0 ? -1 : 1;
    // A depth pass and a colour pass must agree exactly.
    precise float3 position = mul(instance.transform(), float4(vertex.position, 1));
    precise float4 clip = mul(scene.view_projection, float4(position, 1));
    float4 tangent = float4(mul(basis, vertex.tangent.xyz), vertex.tangent.w * handedness);
    SurfaceVaryings varyings = { clip, position, mul(cofactors, vertex.normal) * handedness, tangent, vertex.uv, instance_index };
    return varyings;
}

// A mirrored instance has its winding reversed, so that its front faces stay in front.
uint WindCorner(uint instance_index, uint corner) {
    SurfaceScene scene = CreateSurfacePass(RootConstants).scene[0];
    SurfaceInstance instance = scene.instances()[instance_index];
    return determinant((float3x3)instance.transform()) < 0 ? corner / 3 * 3 + 2 - corner % 3 : corner;
}

SurfaceVaryings VS_main(uint corner : SV_VertexID SHADER_DRAW_PARAMETER) {
    uint instance = InstanceOfDraw(draw);
    return PlaceCorner(instance, WindCorner(instance, corner));
}

[outputtopology("triangle")]
[numthreads(SURFACE_GROUP_TRIANGLES, 1, 1)]
void MS_main(uint group : SV_GroupID, uint thread : SV_GroupIndex SHADER_DRAW_PARAMETER,
             out vertices SurfaceVaryings corners[3 * SURFACE_GROUP_TRIANGLES], out indices uint3 triangles[SURFACE_GROUP_TRIANGLES]) {
    SurfaceScene scene = CreateSurfacePass(RootConstants).scene[0];
    uint instance = InstanceOfDraw(draw), first = group * SURFACE_GROUP_TRIANGLES;
    uint count = min(scene.instances()[instance].triangle_count - first, SURFACE_GROUP_TRIANGLES);
    SetMeshOutputCounts(3 * count, count);
    if (thread >= count) return;
    for (uint corner = 3 * thread; corner < 3 * thread + 3; ++corner) corners[corner] = PlaceCorner(instance, WindCorner(instance, 3 * first + corner));
    triangles[thread] = 3 * thread + uint3(0, 1, 2);
}

#endif
