#include "generated/Brush.hlsli"
#include "shader/fullscreen.hlsli"
#include "tint.hlsli"

DECLARE_ROOT_CONSTANTS(Brush);

static const uint RED = 1;

FullScreen VS_main(uint vertex : SV_VertexID) { return FullScreenTriangle(vertex); }
float4 PS_main() : SV_Target { return float4(RED, GREEN, RootConstants.blue, 255) / 255; }
