#include "generated/SortDraws.hlsli"
#include "shader/debug_draw.hlsli"
#include "shader/surface.hlsli"

DECLARE_ROOT_CONSTANTS(SortDrawsData);

[RootSignature(ROOT_FLAGS ROOT_CONSTANTS(SortDrawsData))]
[numthreads(64, 1, 1)]
void CS_main(uint index : SV_DispatchThreadID) {
    SortDraws sort = CreateSortDraws(RootConstants);
    SurfaceScene scene = sort.scene[0];
    if (index >= scene.instance_count) return;

    // The head is enough to choose a pipeline, whatever the material is.
    SurfaceInstance instance = scene.instances()[index];
    MaterialHead head = LoadMaterialHead(scene.materials(), instance.material);
    uint pass = head.flags & MaterialFlag::Blended ? 2 : head.flags & MaterialFlag::AlphaTested ? 1 : 0;
    uint bucket = pass * sort.type_count + head.shader_index, place;
    InterlockedAdd(sort.counts[bucket], 1, place);
    sort.arguments[bucket * scene.instance_count + place] = SurfaceDrawArguments(instance, sort.uses_mesh_stage);
    sort.draws[bucket * scene.instance_count + place] = index;

    if (index != sort.selected) return;
    DebugBox(scene.debug, instance.transform(), float4(1, 0.75, 0.1, 1), 1.5);
    float3 top = mul(instance.transform(), float4(0, 1, 0, 1));
    for (uint axis = 0; axis < 3; ++axis) {
        float3 unit = float3(axis == 0, axis == 1, axis == 2);
        DebugLine(scene.debug, top, top + 0.6 * unit, float4(unit, 1), 2.5, false);
        DebugPoint(scene.debug, top + 0.6 * unit, float4(unit, 1), 7, false);
    }
}
