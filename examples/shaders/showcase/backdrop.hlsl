#include "generated/Backdrop.hlsli"
#include "shader/fullscreen.hlsli"
#include "sky.hlsli"

DECLARE_ROOT_CONSTANTS(Backdrop);

FullScreen VS_main(uint vertex : SV_VertexID) {
    FullScreen corner = FullScreenTriangle(vertex);
    corner.position.z = 1;
    return corner;
}

float4 PS_main(FullScreen input) : SV_Target {
    float4 near = mul(RootConstants.clip_to_world, float4(input.uv * 2 - 1, 0, 1));
    float4 far = mul(RootConstants.clip_to_world, float4(input.uv * 2 - 1, 0.9, 1));
    float3 direction = normalize(far.xyz / far.w - near.xyz / near.w);
    return float4(Sky(float3(direction.x, max(direction.y, 0), direction.z)), 1);
}
