#include "generated/Brush.hlsli"
#include "shader/fullscreen.hlsli"

DECLARE_ROOT_CONSTANTS(Brush);

FullScreen VS_main(uint vertex : SV_VertexID) { return FullScreenTriangle(vertex); }
float4 PS_main() : SV_Target { return RootConstants.blue / 255; }
