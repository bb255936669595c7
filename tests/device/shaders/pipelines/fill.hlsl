#include "common.hlsli"
#include "generated/Corner2D.hlsli"
#include "generated/Tint.hlsli"

Painted VS_main(uint index : SV_VertexID) { return Corner(index, CreatePaint(RootConstants).color); }

// Its inputs are in another order than the buffers have them.
Painted VS_buffers(TintAttributes tint, Corner2DAttributes corner) {
    Painted result = { float4(corner.position, 0, 1), corner.color * tint.scales[1] };
    return result;
}

float4 PS_main(Painted input) : SV_Target { return input.color; }
float4 PS_swapped(Painted input) : SV_Target { return input.color.bgra; }
