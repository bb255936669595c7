#include "generated/ReadHeads.hlsli"
#include "shader/surface.hlsli"

DECLARE_ROOT_CONSTANTS(ReadHeadsData);

[numthreads(1, 1, 1)]
void CS_main(uint block : SV_DispatchThreadID) {
    ReadHeads job = CreateReadHeads(RootConstants);
    job.opacities[job.first + block] = LoadMaterialHead(job.materials, block).opacity;
}
