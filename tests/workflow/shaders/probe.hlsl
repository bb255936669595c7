// Calls one library function on each case: three vectors in, and two out.
#include "generated/Probe.hlsli"
#include "shader/color.hlsli"
#include "shader/lighting.hlsli"
#include "shader/packing.hlsli"
#include "shader/random.hlsli"

DECLARE_ROOT_CONSTANTS(ProbeData);

// One row's share of several integrals, each by a grid over the sphere and by the BSDF's own samples.
void Integrate(Bsdf bsdf, float3 view, uint row, uint rows, out float4 by_grid, out float4 by_samples) {
    by_grid = by_samples = 0;
    Pcg random = CreatePcg(row, 0);
    float polar = (row + 0.5) / rows * SHADER_PI;
    for (uint column = 0; column < rows; ++column) {
        float3 light = DirectionAtHeight(cos(polar), (column + 0.5) / rows);
        float pdf = bsdf.Pdf(view, light);
        by_grid += float4(pdf, bsdf.Evaluate(view, light).r * light.z, pdf * light.xz) * sin(polar) * 2 * SHADER_PI * SHADER_PI;
        BsdfSample drawn = bsdf.Sample(view, float3(Hammersley(row * rows + column, rows * rows), random.Next()));
        by_samples += float4(1, drawn.weight.r, drawn.light.xz);
    }
    by_grid /= rows * rows;
    by_samples /= rows * rows;
}

[numthreads(8, 1, 1)]
void CS_main(uint index : SV_DispatchThreadID) {
    Probe probe = CreateProbe(RootConstants);
    if (index >= probe.count) return;
    float4 a = probe.inputs[3 * index], b = probe.inputs[3 * index + 1], c = probe.inputs[3 * index + 2], x = 0, y = 0;
    Bsdf bsdf = { a.rgb, a.w, b.w };
    const float3 normal = float3(0, 1, 0);
    Pcg random = CreatePcg(uint(a.x), uint(a.y));
    uint word = 0;
    switch (probe.subject) {
    case Subject::Scattering: x = float4(bsdf.Evaluate(b.xyz, c.xyz), bsdf.Pdf(b.xyz, c.xyz)); break;
    case Subject::Integrals: Integrate(bsdf, b.xyz, uint(c.x), uint(c.y), x, y); break;
    case Subject::Directional: x.rgb = DirectionalLighting(bsdf, normal, b.xyz, c.xyz, 3); break;
    case Subject::PointLight: x.rgb = PointLighting(bsdf, normal, b.xyz, c.xyz, 3, c.w); break;
    case Subject::Ambient: x.rgb = AmbientLighting(bsdf, normal, b.xyz, 1); break;
    case Subject::Srgb: x.rgb = LinearToSrgb(a.rgb); y.rgb = SrgbToLinear(x.rgb); break;
    case Subject::YCoCg: x.rgb = RgbToYCoCg(a.rgb); y.rgb = YCoCgToRgb(x.rgb); break;
    case Subject::Primaries: x = float4(Rec709ToRec2020(a.rgb), Luminance(a.rgb)); break;
    case Subject::Hsv: x.rgb = HsvToRgb(a.xyz); break;
    case Subject::Curves: x.rgb = ToneMapReinhard(a.rgb); y.rgb = ToneMapAces(a.rgb); break;
    case Subject::Neutral: x.rgb = ToneMapNeutral(a.rgb); break;
    case Subject::Mis: x.xy = float2(MisBalance(a.x, a.y), MisPower(a.x, a.y)); break;
    case Subject::Directions: x.xyz = SampleSphere(a.xy); y.xyz = SampleCosineHemisphere(a.xy); break;
    case Subject::Unorm: word = PackUnorm4x8(a); x = UnpackUnorm4x8(word); break;
    case Subject::Snorm: word = PackSnorm2x16(a.xy); x.xy = UnpackSnorm2x16(word); break;
    case Subject::Halves: word = PackHalf2(a.xy); x.xy = UnpackHalf2(word); break;
    case Subject::SharedExponent: word = PackRgb9e5(a.rgb); x.rgb = UnpackRgb9e5(word); break;
    case Subject::Octahedral: x.xyz = UnpackNormal(PackNormal(a.xyz)); break;
    case Subject::Random: word = random.NextUint(); x.xy = random.Next2(); break;
    }
    // In halves, which floats hold exactly.
    if (word != 0) y.xy = float2(word & 0xffff, word >> 16);
    probe.outputs[2 * index] = x;
    probe.outputs[2 * index + 1] = y;
}
