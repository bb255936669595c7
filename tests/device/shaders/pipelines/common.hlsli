#pragma once
#include "generated/Paint.hlsli"

DECLARE_ROOT_CONSTANTS(PaintData);

struct Painted {
    float4 position : SV_Position;
    float4 color : COLOR;
};

// A corner of a triangle that covers the target.
Painted Corner(uint index, float4 color) {
    Painted corner = { float4(index == 1 ? 3 : -1, index == 2 ? 3 : -1, 0, 1), color };
    return corner;
}
