#pragma once

// A dusk sky with two broad lights in it, over dark ground.
float3 Sky(float3 direction) {
    float3 horizon = float3(0.62, 0.42, 0.33);
    float3 above = lerp(horizon, float3(0.07, 0.14, 0.34), sqrt(saturate(direction.y * 2.2)));
    float3 color = lerp(above, float3(0.1, 0.1, 0.115), smoothstep(0.0, 0.25, -direction.y));
    color += float3(7, 6, 4.6) * smoothstep(0.955, 0.975, dot(direction, normalize(float3(-0.55, 0.7, 0.45))));
    return color + float3(0.9, 1.4, 2.4) * smoothstep(0.93, 0.96, dot(direction, normalize(float3(0.8, 0.5, -0.1))));
}
