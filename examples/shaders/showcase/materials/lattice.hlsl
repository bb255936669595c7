#include "generated/Lattice.hlsli"
#include "shader/surface.hlsli"

void LatticeSurface(Lattice material, SurfaceInput input, inout SurfaceOutput output) {
    output.base_color = material.color;
    output.metallic = 0.7;
    output.roughness = 0.35;
    output.normal = input.NormalFromTangentSpace(material.normals.Sample(SamplerLinearWrap(), input.uv * 0.5).xyz * 2 - 1);
    output.alpha = length(frac(input.uv * float2(16, 8)) - 0.5) > material.hole;
}

MATERIAL_PASSES(Lattice, LatticeSurface)
