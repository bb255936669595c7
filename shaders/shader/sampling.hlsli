// Sampling directions about +Z from two uniform numbers. A pdf is per unit solid angle.
#ifndef SHADER_SAMPLING_HLSLI
#define SHADER_SAMPLING_HLSLI

static const float SHADER_PI = 3.14159265358979f;

// Its rows are a tangent, a bitangent and the unit `normal`: mul(basis, v) is local, and mul(v, basis) is world.
float3x3 BasisAround(float3 normal) {
    float3 tangent = normalize(cross(abs(normal.z) < 0.9f ? float3(0, 0, 1) : float3(1, 0, 0), normal));
    return float3x3(tangent, cross(normal, tangent), normal);
}

float3 DirectionAtHeight(float z, float turn) {
    return float3(sqrt(saturate(1 - z * z)) * float2(cos(2 * SHADER_PI * turn), sin(2 * SHADER_PI * turn)), z);
}

float3 SampleSphere(float2 u) { return DirectionAtHeight(1 - 2 * u.x, u.y); }
float SpherePdf() { return 1 / (4 * SHADER_PI); }

float3 SampleHemisphere(float2 u) { return DirectionAtHeight(1 - u.x, u.y); }
float HemispherePdf() { return 1 / (2 * SHADER_PI); }

float3 SampleCosineHemisphere(float2 u) { return DirectionAtHeight(sqrt(1 - u.x), u.y); }
float CosineHemispherePdf(float cosine) { return max(cosine, 0) / SHADER_PI; }

// GGX's density of microfacet normals. `alpha` is the square of the roughness.
float GgxDistribution(float3 half_vector, float alpha) {
    float spread = dot(half_vector.xy, half_vector.xy) / (alpha * alpha) + half_vector.z * half_vector.z;
    return half_vector.z > 0 ? 1 / (SHADER_PI * alpha * alpha * spread * spread) : 0;
}

float GgxRoot(float cosine, float alpha) { return sqrt(alpha * alpha + (1 - alpha * alpha) * cosine * cosine); }

// Height-correlated Smith masking, divided by 4 n.v n.l.
float GgxVisibility(float view_cosine, float light_cosine, float alpha) {
    return 0.5f / (light_cosine * GgxRoot(view_cosine, alpha) + view_cosine * GgxRoot(light_cosine, alpha));
}

// A microfacet normal that `view` can see, by Dupuy and Benyoub's spherical caps.
float3 SampleGgx(float3 view, float alpha, float2 u) {
    float3 stretched = normalize(float3(view.xy * alpha, view.z));
    float3 normal = DirectionAtHeight((1 - u.x) * (1 + stretched.z) - stretched.z, u.y) + stretched;
    return normalize(float3(normal.xy * alpha, normal.z));
}

// The density of `view` reflected about SampleGgx's normal. Some of it lies below the horizon.
float GgxReflectionPdf(float3 view, float3 light, float alpha) {
    return GgxDistribution(normalize(view + light), alpha) / (2 * (view.z + GgxRoot(view.z, alpha)));
}

// The weight of a sample drawn with `pdf`, where another strategy would have had `other_pdf`.
float MisBalance(float pdf, float other_pdf) { return pdf > 0 ? 1 / (1 + other_pdf / pdf) : 0; }
float MisPower(float pdf, float other_pdf) { return pdf > 0 ? 1 / (1 + (other_pdf / pdf) * (other_pdf / pdf)) : 0; }

#endif
