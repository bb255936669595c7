// A triangle that covers the target. Draw three vertices with no buffer.
#ifndef SHADER_FULLSCREEN_HLSLI
#define SHADER_FULLSCREEN_HLSLI

#include "target.hlsli"

struct FullScreen {
    float4 position : SV_Position;
    // From 0 at the top left to 1 at the bottom right.
    float2 uv : TEXCOORD;
};

FullScreen FullScreenTriangle(uint vertex) {
    FullScreen corner;
    corner.uv = float2(vertex == 1 ? 2 : 0, vertex == 2 ? 2 : 0);
    corner.position = ClipFromYUp(float4(corner.uv.x * 2 - 1, 1 - corner.uv.y * 2, 0, 1));
    return corner;
}

#endif
