// Each column shows one result of the stock material, or of image-based lighting.
#include "generated/Inspect.hlsli"
#include "shader/fullscreen.hlsli"
#include "shader/gltf.hlsli"

DECLARE_ROOT_CONSTANTS(InspectData);

FullScreen VS_main(uint vertex : SV_VertexID) { return FullScreenTriangle(vertex); }

float4 PS_main(FullScreen pixel) : SV_Target {
    Inspect job = CreateInspect(RootConstants);
    SurfaceInput input = (SurfaceInput)0;
    input.tangent = float3(0, 1, 0);
    input.bitangent = float3(0, 0, 1);
    input.normal = float3(1, 0, 0);
    SurfaceOutput output = DefaultSurface(input);
    GltfSurface(LoadGltfMaterialBlock(job.materials, job.block), input, output);
    float4 results[4] = {
        float4(output.base_color, output.alpha), float4(output.roughness, output.metallic, output.occlusion, output.alpha_cutoff),
        float4(output.emissive, 0), float4(output.normal * 0.5 + 0.5, 0),
    };
    uint column = uint(pixel.position.x);
    if (column < 4) return results[column];
    Bsdf mirror = { float3(1, 1, 1), 1, 0 };
    float3 normal = CubeDirection((column - 4) % 6, 0.5);
    return float4(ImageBasedLighting(mirror, normal, normal, job.environment, SamplerLinearClamp()), 0);
}
