// The radiance that a surface sends along `view`. Vectors are unit length, in world space.
#ifndef SHADER_LIGHTING_HLSLI
#define SHADER_LIGHTING_HLSLI

#include "bsdf.hlsli"

float3 DirectionalLighting(Bsdf bsdf, float3 normal, float3 view, float3 towards_light, float3 irradiance) {
    float3x3 basis = BasisAround(normal);
    float3 local_view = mul(basis, view), local_light = mul(basis, towards_light);
    // A mapped normal can face slightly away from the eye.
    local_view = normalize(float3(local_view.xy, max(local_view.z, 1e-3f)));
    return bsdf.Evaluate(local_view, local_light) * max(local_light.z, 0) * irradiance;
}

// It falls off with the square of the distance, and fades to nothing at `range` as glTF's point lights do.
float3 PointLighting(Bsdf bsdf, float3 normal, float3 view, float3 offset_to_light, float3 intensity, float range) {
    float squared = max(dot(offset_to_light, offset_to_light), 1e-8f), fraction = squared / (range * range);
    return DirectionalLighting(bsdf, normal, view, offset_to_light * rsqrt(squared), intensity * saturate(1 - fraction * fraction) / squared);
}

// Light that has been averaged for the diffuse and the specular lobe, weighted by Brian Karis's fit of the
// specular albedo.
float3 PrefilteredLighting(Bsdf bsdf, float view_cosine, float3 diffuse_radiance, float3 specular_radiance) {
    float4 fit = bsdf.roughness * float4(-1, -0.0275f, -0.572f, 0.022f) + float4(1, 0.0425f, 1.04f, -0.04f);
    float grazing = min(fit.x * fit.x, exp2(-9.28f * saturate(view_cosine))) * fit.x + fit.y;
    float2 scale_and_bias = float2(-1.04f, 1.04f) * grazing + fit.zw;
    float3 specular = saturate(bsdf.F0() * scale_and_bias.x + scale_and_bias.y);
    return specular * specular_radiance + (1 - specular) * (1 - bsdf.metallic) * bsdf.base_color * diffuse_radiance;
}

float3 AmbientLighting(Bsdf bsdf, float3 normal, float3 view, float3 radiance) {
    return PrefilteredLighting(bsdf, dot(normal, view), radiance, radiance);
}

// The levels of `environment` go from roughness 0 to 1. The last one stands in for the irradiance.
float3 ImageBasedLighting(Bsdf bsdf, float3 normal, float3 view, TextureCube<float4> environment, SamplerState trilinear) {
    uint width, height, levels;
    environment.GetDimensions(0, width, height, levels);
    float3 specular = environment.SampleLevel(trilinear, reflect(-view, normal), bsdf.roughness * (levels - 1)).rgb;
    return PrefilteredLighting(bsdf, dot(normal, view), environment.SampleLevel(trilinear, normal, levels - 1).rgb, specular);
}

// To fill those levels, average the sky over these directions, weighted by `w`.
float4 PrefilterDirection(float3 normal, float roughness, float2 u) {
    float3 light = reflect(float3(0, 0, -1), SampleGgx(float3(0, 0, 1), max(roughness * roughness, 1e-4f), u));
    return float4(mul(light, BasisAround(normal)), max(light.z, 0));
}

// The direction of a point on a cube face, with `uv` from 0 to 1.
float3 CubeDirection(uint face, float2 uv) {
    float2 p = uv * 2 - 1;
    float side = face % 2 == 0 ? 1 : -1;
    return normalize(face < 2 ? float3(side, -p.y, -side * p.x) : face < 4 ? float3(p.x, side, side * p.y) : float3(side * p.x, -p.y, side));
}

#endif
