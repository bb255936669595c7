#include "generated/Glow.hlsli"
#include "shader/surface.hlsli"

// Its left half is below the cutoff.
void GlowSurface(Glow material, SurfaceInput input, inout SurfaceOutput output) {
    output.emissive = material.color;
    output.alpha = input.uv.x < 0.5 ? 0.4 : 1;
    if (material.under == 0) return;
    SurfaceOutput under = output;
    under.emissive = LoadGlowBlock(input.scene.materials(), material.under).color;
    output = BlendSurfaces(output, under, 0.4);
}

MATERIAL_PASSES(Glow, GlowSurface)
