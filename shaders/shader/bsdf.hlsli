// glTF's metallic-roughness BSDF. Directions point away from the surface, whose normal is +Z.
#ifndef SHADER_BSDF_HLSLI
#define SHADER_BSDF_HLSLI

#include "sampling.hlsli"

float3 FresnelSchlick(float3 f0, float cosine) { return f0 + (1 - f0) * pow(1 - saturate(cosine), 5); }

struct BsdfSample {
    float3 light;
    // The BSDF times the cosine, over the pdf. It is zero below the horizon.
    float3 weight;
    float pdf;
};

struct Bsdf {
    float3 base_color;
    float metallic;
    float roughness;

    // A perfect mirror has no finite density.
    float Alpha() { return max(roughness * roughness, 0.002f); }
    float3 F0() { return lerp(0.04f, base_color, metallic); }

    // Without the cosine.
    float3 Evaluate(float3 view, float3 light) {
        if (view.z <= 0 || light.z <= 0) return 0;
        float3 half_vector = normalize(view + light);
        float specular = GgxDistribution(half_vector, Alpha()) * GgxVisibility(view.z, light.z, Alpha());
        // glTF's sample formula dims the base by Fresnel at the half vector, which gains energy at grazing
        // angles. This dims it by Fresnel at the more grazing direction, which is the same head-on.
        float entering = 1 - FresnelSchlick(0.04f, min(view.z, light.z)).x;
        return (1 - metallic) * entering * base_color / SHADER_PI + specular * FresnelSchlick(F0(), dot(view, half_vector));
    }

    float SpecularChance(float3 view) {
        float specular = dot(FresnelSchlick(F0(), view.z), 1), diffuse = (1 - metallic) * dot(base_color, 1);
        return diffuse > 0 ? max(specular / (specular + diffuse), 0.1f) : 1;
    }

    // It integrates to 1 over the whole sphere.
    float Pdf(float3 view, float3 light) {
        return view.z > 0 ? lerp(CosineHemispherePdf(light.z), GgxReflectionPdf(view, light, Alpha()), SpecularChance(view)) : 0;
    }

    // `u` is three uniform numbers.
    BsdfSample Sample(float3 view, float3 u) {
        BsdfSample result;
        result.light = u.z < SpecularChance(view) ? reflect(-view, SampleGgx(view, Alpha(), u.xy)) : SampleCosineHemisphere(u.xy);
        result.pdf = Pdf(view, result.light);
        result.weight = result.pdf > 0 ? Evaluate(view, result.light) * max(result.light.z, 0) / result.pdf : 0;
        return result;
    }
};

#endif
