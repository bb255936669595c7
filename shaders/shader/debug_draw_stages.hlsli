// The stages that draw debug lines. Include it, alone, in one program, and give that to `DebugDraw::pipeline`.
#ifndef SHADER_DEBUG_DRAW_STAGES_HLSLI
#define SHADER_DEBUG_DRAW_STAGES_HLSLI

#include "debug_draw.hlsli"
#include "generated/DebugLinesPass.hlsli"

DECLARE_ROOT_CONSTANTS(DebugLinesPassData);

struct DebugVaryings {
    float4 position : SV_Position;
    nointerpolation float4 color : COLOR;
};

// Each line is a strip of four vertices, with square caps.
DebugVaryings VS_main(uint vertex : SV_VertexID, uint index : SV_InstanceID) {
    DebugLinesPass pass = CreateDebugLinesPass(RootConstants);
    uint at = DEBUG_LINES_START + index * DEBUG_LINE_BYTES;
    uint4 first = pass.lines.Load4(at), second = pass.lines.Load4(at + 16);
    float4 from = mul(pass.view_projection, float4(asfloat(first.xyz), 1)), to = mul(pass.view_projection, float4(asfloat(second.xyz), 1));
    float2 thickness_and_test = UnpackHalf2(second.w);

    // Cut it at the near plane first, since a point behind the eye has no place on the screen.
    float2 inside = pass.is_depth_reversed ? float2(from.w - from.z, to.w - to.z) : float2(from.z, to.z);
    DebugVaryings output = { float4(2, 2, 2, 1), UnpackUnorm4x8(first.w) };
    if (all(inside < 0)) return output;
    if (inside.x < 0) from = lerp(from, to, inside.x / (inside.x - inside.y));
    if (inside.y < 0) to = lerp(to, from, inside.y / (inside.y - inside.x));

    float2 along = (to.xy / to.w - from.xy / from.w) * pass.viewport_size;
    along = dot(along, along) > 1e-8f ? normalize(along) : float2(1, 0);
    float2 offset = along * (vertex < 2 ? -1 : 1) + float2(-along.y, along.x) * (vertex % 2 == 0 ? -1 : 1);
    output.position = vertex < 2 ? from : to;
    output.position.xy += offset * thickness_and_test.x / pass.viewport_size * output.position.w;
    // At the near plane a line passes any depth test, so both kinds fit in one draw.
    if (thickness_and_test.y == 0) output.position.z = pass.is_depth_reversed ? output.position.w : 0;
    return output;
}

float4 PS_main(DebugVaryings input) : SV_Target { return input.color; }

#endif
