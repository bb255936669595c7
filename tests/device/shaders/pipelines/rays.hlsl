#include "generated/Rays.hlsli"

DECLARE_ROOT_CONSTANTS(RaysData);

struct Payload { uint value; };

// The triangle is in front of ray 0 only. Rays 1 and 2 take different miss shaders.
[shader("raygeneration")]
void generate() {
    Rays rays = CreateRays(RootConstants);
    uint index = DispatchRaysIndex().x;
    RayDesc ray = { float3(0.25 + index * 10, 0.25, -1), 0, float3(0, 0, 1), 10 };
    Payload payload = { 0 };
    TraceRay(rays.scene, RAY_FLAG_NONE, 0xff, 0, 0, index / 2, ray, payload);
    CallShader(0, payload);
    rays.results[index] = payload.value;
}

[shader("closesthit")] void hit(inout Payload payload, BuiltInTriangleIntersectionAttributes at) { payload.value = 1; }
[shader("miss")] void sky(inout Payload payload) { payload.value = 2; }
[shader("miss")] void ground(inout Payload payload) { payload.value = 3; }
[shader("callable")] void scale(inout Payload payload) { payload.value *= 10; }
