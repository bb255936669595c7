#include "shader/gltf.hlsli"

MATERIAL_PASSES(GltfMaterial, GltfSurface)
