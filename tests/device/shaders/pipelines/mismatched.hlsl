float4 PS_absent(float4 color : COLOR, float2 uv : TEXCOORD) : SV_Target { return color * uv.x; }
float4 PS_retyped(nointerpolation uint4 color : COLOR) : SV_Target { return color; }
float4 PS_moved(float4 other : OTHER, float4 color : COLOR) : SV_Target { return color; }
