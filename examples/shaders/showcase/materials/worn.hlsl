#include "generated/Worn.hlsli"
#include "shader/gltf.hlsli"
#include "shader/random.hlsli"

float Noise(float3 at) {
    float sum = 0;
    float3 blend = smoothstep(0, 1, frac(at));
    for (uint corner = 0; corner < 8; ++corner) {
        int3 step = (corner >> uint3(0, 1, 2)) & 1;
        uint3 cell = uint3(int3(floor(at)) + step);
        float3 weight = select(step == 1, blend, 1 - blend);
        sum += weight.x * weight.y * weight.z * float(PcgHash(cell.x + PcgHash(cell.y + PcgHash(cell.z))) >> 16) / 65535;
    }
    return sum;
}

SurfaceOutput Layer(uint material, SurfaceInput input) {
    SurfaceOutput output = DefaultSurface(input);
    if (material != 0) GltfSurface(LoadGltfMaterialBlock(input.scene.materials(), material), input, output);
    return output;
}

void WornSurface(Worn material, SurfaceInput input, inout SurfaceOutput output) {
    float3 at = input.position * material.patch_scale;
    float depth = 0.6 * Noise(at) + 0.28 * Noise(at * 2.7) + 0.12 * Noise(at * 8);
    output = BlendSurfaces(Layer(material.coat, input), Layer(material.base, input), smoothstep(-0.01, 0.01, material.wear - depth));
}

MATERIAL_PASSES(Worn, WornSurface)
