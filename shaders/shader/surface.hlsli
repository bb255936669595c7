// Write `void Function(YourMaterial material, SurfaceInput input, inout SurfaceOutput output)`, and then
// `MATERIAL_PASSES(YourMaterial, Function)`.
#ifndef SHADER_SURFACE_HLSLI
#define SHADER_SURFACE_HLSLI

#include "generated/MaterialHead.hlsli"
#include "generated/SurfacePass.hlsli"
#include "lighting.hlsli"
#include "samplers.hlsli"

struct SurfaceVaryings {
    float4 clip : SV_Position;
    float3 position : POSITION;
    float3 normal : NORMAL;
    float4 tangent : TANGENT;
    float2 uv : TEXCOORD;
    nointerpolation uint instance : INSTANCE;
};

// In world space. On a back face the normal is already flipped.
struct SurfaceInput {
    float3 position;
    float3 normal;
    float3 tangent;
    float3 bitangent;
    // Towards the eye.
    float3 view;
    float2 uv;
    uint instance;
    SurfaceScene scene;

    float3 NormalFromTangentSpace(float3 local) { return normalize(local.x * tangent + local.y * bitangent + local.z * normal); }
};

struct SurfaceOutput {
    float3 base_color;
    float metallic;
    float roughness;
    float3 normal;
    float3 emissive;
    // Scales ambient and image-based light.
    float occlusion;
    // It is multiplied by the head's opacity.
    float alpha;
    float alpha_cutoff;
};

// What a material function starts from.
SurfaceOutput DefaultSurface(SurfaceInput input) {
    SurfaceOutput output = { float3(1, 1, 1), 0, 0.5f, input.normal, float3(0, 0, 0), 1, 1, 0.5f };
    return output;
}

SurfaceOutput BlendSurfaces(SurfaceOutput a, SurfaceOutput b, float amount) {
    SurfaceOutput output = {
        lerp(a.base_color, b.base_color, amount), lerp(a.metallic, b.metallic, amount), lerp(a.roughness, b.roughness, amount),
        normalize(lerp(a.normal, b.normal, amount)), lerp(a.emissive, b.emissive, amount), lerp(a.occlusion, b.occlusion, amount),
        lerp(a.alpha, b.alpha, amount), lerp(a.alpha_cutoff, b.alpha_cutoff, amount),
    };
    return output;
}

// The head of any material.
MaterialHead LoadMaterialHead(ByteAddressBuffer materials, uint block) {
    uint3 words = materials.Load3(block * 32);
    MaterialHead head = { words.x, words.y, asfloat(words.z), 0 };
    return head;
}

// The mesh stage's groups each take this many triangles.
static const uint SURFACE_GROUP_TRIANGLES = 32;

// The indirect arguments that draw an instance, for the mesh stage or for the vertex stage.
uint4 SurfaceDrawArguments(SurfaceInstance instance, bool uses_mesh_stage) {
    uint groups = (instance.triangle_count + SURFACE_GROUP_TRIANGLES - 1) / SURFACE_GROUP_TRIANGLES;
    return uses_mesh_stage ? uint4(groups, 1, 1, 0) : uint4(instance.triangle_count * 3, 1, 0, 0);
}

SurfaceInput ReadSurface(SurfaceScene scene, SurfaceVaryings varyings, bool is_front) {
    SurfaceInput input;
    float side = is_front ? 1 : -1;
    float3 normal = normalize(varyings.normal), tangent = varyings.tangent.xyz - normal * dot(normal, varyings.tangent.xyz);
    // A mesh without tangents gets any.
    tangent = dot(tangent, tangent) > 1e-12f ? normalize(tangent) : BasisAround(normal)[0];
    input.position = varyings.position;
    input.normal = side * normal;
    input.tangent = side * tangent;
    input.bitangent = side * cross(normal, tangent) * (varyings.tangent.w < 0 ? -1 : 1);
    input.view = normalize(scene.eye - varyings.position);
    input.uv = varyings.uv;
    input.instance = varyings.instance;
    input.scene = scene;
    return input;
}

float3 LightSurface(SurfaceInput input, SurfaceOutput output) {
    Bsdf bsdf = { output.base_color, output.metallic, output.roughness };
    SurfaceScene scene = input.scene;
    float3 color = AmbientLighting(bsdf, output.normal, input.view, scene.ambient);
    if (scene.has_environment()) color += ImageBasedLighting(bsdf, output.normal, input.view, scene.environment(), SamplerLinearClamp());
    color = color * output.occlusion + output.emissive;
    for (uint index = 0; index < scene.light_count; ++index) {
        SurfaceLight light = scene.lights()[index];
        color += light.range > 0 ? PointLighting(bsdf, output.normal, input.view, light.position - input.position, light.color, light.range)
                                 : DirectionalLighting(bsdf, output.normal, input.view, normalize(light.position), light.color);
    }
    return color;
}

// Define this before MATERIAL_PASSES to light surfaces your own way.
#ifndef LIGHT_SURFACE
#define LIGHT_SURFACE LightSurface
#endif

#define SHADER_SURFACE_PASS(Material, Function, signature, ending)                    \
    [shader("pixel")] signature {                                                       \
        SurfaceInput input = ReadSurface(CreateSurfacePass(RootConstants).scene[0], varyings, is_front); \
        uint block = input.scene.instances()[input.instance].material;                  \
        Material material = Load##Material##Block(input.scene.materials(), block);      \
        SurfaceOutput output = DefaultSurface(input);                                   \
        Function(material, input, output);                                              \
        float alpha = output.alpha * material.head.opacity;                             \
        ending                                                                          \
    }
#define SHADER_SURFACE_INPUTS SurfaceVaryings varyings, bool is_front : SV_IsFrontFace
#define SHADER_SURFACE_TEST if (alpha < output.alpha_cutoff) discard;

// The pixel stages of one material. Only those that test alpha discard, so the others keep early depth tests.
// An opaque depth pass needs no pixel stage.
#define MATERIAL_PASSES(Material, Function)                                                                 \
    DECLARE_ROOT_CONSTANTS(SurfacePassData);                                                                \
    SHADER_SURFACE_PASS(Material, Function, float4 PS_opaque(SHADER_SURFACE_INPUTS) : SV_Target,            \
                        return float4(LIGHT_SURFACE(input, output), 1);)                                    \
    SHADER_SURFACE_PASS(Material, Function, float4 PS_blended(SHADER_SURFACE_INPUTS) : SV_Target,           \
                        return float4(LIGHT_SURFACE(input, output), alpha);)                                \
    SHADER_SURFACE_PASS(Material, Function, float4 PS_alpha_tested(SHADER_SURFACE_INPUTS) : SV_Target,      \
                        SHADER_SURFACE_TEST return float4(LIGHT_SURFACE(input, output), 1);)                \
    SHADER_SURFACE_PASS(Material, Function, void PS_alpha_tested_depth(SHADER_SURFACE_INPUTS), SHADER_SURFACE_TEST)

#endif
