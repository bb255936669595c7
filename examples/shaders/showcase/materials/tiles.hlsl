#include "generated/Tiles.hlsli"
#include "shader/random.hlsli"
#include "shader/surface.hlsli"
#include "showcase/sky.hlsli"

// Every other instance is a sphere, so their shadows have a closed form. It gives occlusion and sunlight.
float2 Shadows(SurfaceInput input) {
    float3 sun = normalize(input.scene.lights()[0].position);
    float2 light = 1;
    for (uint index = 1; index < input.scene.instance_count; ++index) {
        SurfaceInstance sphere = input.scene.instances()[index];
        MaterialHead head = LoadMaterialHead(input.scene.materials(), sphere.material);
        float3 to = mul(sphere.transform(), float4(0, 0, 0, 1)) - input.position;
        float radius = sphere.transform()[0][0], solid = head.flags == 0 ? 1 : 0.55, along = max(dot(to, sun), 1e-3);
        light.x *= 1 - solid * saturate(to.y * radius * radius / pow(length(to), 3));
        light.y *= 1 - solid * (1 - smoothstep(-0.12, 0.12, (length(to - sun * along) - radius) / along));
    }
    return light;
}

void TilesSurface(Tiles material, SurfaceInput input, inout SurfaceOutput output) {
    float2 at = input.position.xz * material.density + 0.5;
    float2 edge = abs(frac(at) - 0.5), blur = fwidth(at);
    float2 groove = smoothstep(0.485 - blur, 0.485 + blur, edge);
    float tone = float(PcgHash(uint(int(floor(at.x)) * 7919 + int(floor(at.y)))) >> 24) / 255;
    float2 light = Shadows(input);
    float haze = smoothstep(14, 75, distance(input.position, input.scene.eye));
    output.base_color = material.color * lerp(0.8, 1.2, tone) * (1 - 0.75 * max(groove.x, groove.y)) * lerp(0.4, 1, light.y) * (1 - haze);
    output.roughness = material.roughness + 0.15 * tone;
    output.occlusion = light.x * (1 - haze);
    output.emissive = haze * Sky(float3(1, 0, 0));
}

MATERIAL_PASSES(Tiles, TilesSurface)
