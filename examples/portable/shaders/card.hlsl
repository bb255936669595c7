// A textured card under two lamps.
#include "generated/Corner.hlsli"
#include "generated/Lighting.hlsli"
#include "generated/Pose.hlsli"
#include "shader/target.hlsli"

DECLARE_ROOT_CONSTANTS(PoseData);
ConstantBuffer<Lighting> lighting : register(b0);
Texture2D pattern : register(t0);
SamplerState point_wrap : register(s0);

struct Point {
    float4 clip : SV_Position;
    float2 position : POSITION;
    float2 uv : TEXCOORD;
};

Point VS_main(CornerAttributes corner) {
    Pose pose = CreatePose(RootConstants);
    float4 placed = mul(pose.transform, float4(corner.position, 0, 1));
    Point output = { ClipFromYUp(placed), placed.xy, corner.uv * pose.repeats };
    return output;
}

float4 PS_main(Point input) : SV_Target {
    Lighting all = lighting;
    float3 light = all.ambient;
    for (uint index = 0; index < 2; index++) {
        Lamp lamp = all.lamps[index];
        light += lamp.color * saturate(1 - distance(lamp.position, input.position) / lamp.reach);
    }
    return mul(all.grade, float4(light * pattern.Sample(point_wrap, input.uv).rgb, 1));
}
