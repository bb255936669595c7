// The stock glTF material. A program of it is this header and `MATERIAL_PASSES(GltfMaterial, GltfSurface)`.
#ifndef SHADER_GLTF_HLSLI
#define SHADER_GLTF_HLSLI

#include "generated/GltfMaterial.hlsli"
#include "surface.hlsli"

void GltfSurface(GltfMaterial material, SurfaceInput input, inout SurfaceOutput output) {
    const uint anisotropic_wrap = 19;
    SamplerState filter = HEAP(SamplerState, material.has_texture_sampler() ? material.texture_sampler_index : anisotropic_wrap);
    float4 color = material.base_color;
    float2 roughness_and_metallic = float2(material.roughness, material.metallic);
    output.emissive = material.emissive;
    if (material.has_base_color_texture()) color *= material.base_color_texture.Sample(filter, input.uv);
    if (material.has_metallic_roughness_texture()) roughness_and_metallic *= material.metallic_roughness_texture.Sample(filter, input.uv).gb;
    if (material.has_emissive_texture()) output.emissive *= material.emissive_texture.Sample(filter, input.uv).rgb;
    if (material.has_occlusion_texture()) output.occlusion = lerp(1, material.occlusion_texture.Sample(filter, input.uv).r, material.occlusion_strength);
    if (material.has_normal_texture()) {
        float3 local = material.normal_texture.Sample(filter, input.uv).xyz * 2 - 1;
        output.normal = input.NormalFromTangentSpace(local * float3(material.normal_scale.xx, 1));
    }
    output.base_color = color.rgb;
    output.alpha = color.a;
    output.alpha_cutoff = material.alpha_cutoff;
    output.roughness = roughness_and_metallic.x;
    output.metallic = roughness_and_metallic.y;
}

#endif
