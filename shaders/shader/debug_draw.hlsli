// Lines, boxes and points from any stage, in world space. Thickness is in pixels.
// With SHADER_DEBUG_DRAW defined as 0, calls leave nothing in the compiled shader.
#ifndef SHADER_DEBUG_DRAW_HLSLI
#define SHADER_DEBUG_DRAW_HLSLI

#include "generated/DebugLines.hlsli"
#include "packing.hlsli"

#ifndef SHADER_DEBUG_DRAW
#define SHADER_DEBUG_DRAW 1
#endif

// The buffer holds the arguments of an indirect draw, the count of attempts, the count of draws, and then 32 bytes for each line.
static const uint DEBUG_LINES_DRAWN_AT = 4, DEBUG_LINES_ATTEMPTED_AT = 16, DEBUG_LINES_START = 32, DEBUG_LINE_BYTES = 32;

void DebugLine(DebugLines lines, float3 from, float3 to, float4 color, float thickness = 1, bool tests_depth = true) {
#if SHADER_DEBUG_DRAW
    if (!lines.has_buffer()) return;
    uint index;
    lines.buffer().InterlockedAdd(DEBUG_LINES_ATTEMPTED_AT, 1, index);
    if (index >= lines.capacity) return;
    lines.buffer().InterlockedMax(DEBUG_LINES_DRAWN_AT, index + 1);
    uint at = DEBUG_LINES_START + index * DEBUG_LINE_BYTES;
    lines.buffer().Store4(at, uint4(asuint(from), PackUnorm4x8(color)));
    lines.buffer().Store4(at + 16, uint4(asuint(to), PackHalf2(float2(thickness, tests_depth))));
#endif
}

// A square of `size` pixels.
void DebugPoint(DebugLines lines, float3 position, float4 color, float size = 4, bool tests_depth = true) {
    DebugLine(lines, position, position, color, size, tests_depth);
}

// The twelve edges of the cube from -1 to 1, transformed.
void DebugBox(DebugLines lines, float3x4 transform, float4 color, float thickness = 1, bool tests_depth = true) {
#if SHADER_DEBUG_DRAW
    for (uint edge = 0; edge < 12; ++edge) {
        float3 from = float3(-1, edge & 1 ? 1 : -1, edge & 2 ? 1 : -1), to = float3(1, from.yz);
        from = edge < 4 ? from : edge < 8 ? from.zxy : from.yzx;
        to = edge < 4 ? to : edge < 8 ? to.zxy : to.yzx;
        DebugLine(lines, mul(transform, float4(from, 1)), mul(transform, float4(to, 1)), color, thickness, tests_depth);
    }
#endif
}

void DebugBounds(DebugLines lines, float3 lowest, float3 highest, float4 color, float thickness = 1, bool tests_depth = true) {
    float3 extent = (highest - lowest) / 2, middle = (highest + lowest) / 2;
    DebugBox(lines, float3x4(extent.x, 0, 0, middle.x, 0, extent.y, 0, middle.y, 0, 0, extent.z, middle.z), color, thickness, tests_depth);
}

#endif
