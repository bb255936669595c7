// Moves changed blocks into the material buffer. `MaterialBuffer` has it built in; a renderer on another API can
// include it, alone, in a program.
#ifndef SHADER_MATERIAL_SCATTER_HLSLI
#define SHADER_MATERIAL_SCATTER_HLSLI

#include "generated/MaterialScatterPass.hlsli"

DECLARE_ROOT_CONSTANTS(MaterialScatterPassData);

[numthreads(64, 1, 1)]
void CS_main(uint index : SV_DispatchThreadID) {
    MaterialScatterPass pass = CreateMaterialScatterPass(RootConstants);
    if (index >= pass.count) return;
    uint from = index * 32, to = pass.changes.Load(pass.count * 32 + index * 4) * 32;
    pass.materials.Store4(to, pass.changes.Load4(from));
    pass.materials.Store4(to + 16, pass.changes.Load4(from + 16));
}

#endif
