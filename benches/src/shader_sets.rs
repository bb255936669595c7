//! Generated shaders to build. Every compile in a set has different text.

use std::path::Path;

use crate::measure::write;

const LIGHTING: &str = r"#pragma once
struct Light { float3 position; float range; float3 color; float power; float4x4 shadow; };
struct Surface { float3 position, normal, view, albedo; float roughness, metallic; };
cbuffer Frame : register(b0) { float4x4 view_projection; float4x4 bones[32]; float3 eye; float time; Light lights[16]; uint light_count; }
Texture2D maps[4] : register(t0);
Texture2DArray<float> shadows : register(t8);
SamplerState linear_wrap : register(s0);
SamplerComparisonState compare : register(s1);
struct Varyings { float4 clip : SV_Position; float3 position : POSITION; float3 normal : NORMAL; float2 uv : TEXCOORD; };

float3 Shade(Surface s, float3 direction, float3 radiance) {
    float3 h = normalize(direction + s.view), f0 = lerp(0.04, s.albedo, s.metallic);
    float nl = saturate(dot(s.normal, direction)), nv = abs(dot(s.normal, s.view)) + 1e-5, nh = saturate(dot(s.normal, h));
    float a2 = pow(s.roughness, 4), d = nh * nh * (a2 - 1) + 1;
    float visibility = 0.5 / (nl * sqrt(nv * nv * (1 - a2) + a2) + nv * sqrt(nl * nl * (1 - a2) + a2));
    float3 fresnel = f0 + (1 - f0) * pow(1 - saturate(dot(h, s.view)), 5);
    return ((1 - fresnel) * (1 - s.metallic) * s.albedo / 3.14159 + fresnel * a2 / (3.14159 * d * d) * visibility) * radiance * nl;
}

float Shadow(Light light, float3 position, uint layer, int radius) {
    float4 p = mul(light.shadow, float4(position, 1));
    float sum = 0;
    for (int y = -radius; y <= radius; ++y)
        for (int x = -radius; x <= radius; ++x)
            sum += shadows.SampleCmpLevelZero(compare, float3(p.xy / p.w + float2(x, y) / 2048, layer), p.z / p.w);
    return sum / pow(2 * radius + 1, 2);
}

float3 Direct(Surface s, uint index, int radius) {
    float3 to = lights[index].position - s.position;
    float falloff = pow(saturate(1 - pow(length(to) / lights[index].range, 4)), 2) / dot(to, to);
    return Shade(s, normalize(to), lights[index].color * lights[index].power * falloff * (radius < 0 ? 1 : Shadow(lights[index], s.position, index, radius)));
}

Surface Sample(Varyings input, float scale) {
    float4 detail = maps[1].Sample(linear_wrap, input.uv * scale);
    Surface s = { input.position, normalize(input.normal), normalize(eye - input.position), maps[0].Sample(linear_wrap, input.uv).rgb, detail.g, detail.b };
    return s;
}
";

const UBER: &str = r#"#include "lighting.hlsli"
#pragma permutation SKINNED bool for VS_main
#pragma permutation WIND bool for VS_main
#pragma permutation NORMAL_MAP bool for PS_main
#pragma permutation SHADOW_RADIUS [-1, 1] for PS_main
#pragma permutation FOG 0..LEVELS for PS_main

Varyings VS_main(float3 position : POSITION, float3 normal : NORMAL, float2 uv : TEXCOORD, uint4 joints : JOINTS, float4 weights : WEIGHTS) {
#if SKINNED
    float4x4 skin = bones[joints.x] * weights.x + bones[joints.y] * weights.y + bones[joints.z] * weights.z + bones[joints.w] * weights.w;
    position = mul(skin, float4(position, 1)).xyz;
    normal = mul((float3x3)skin, normal);
#endif
#if WIND
    position.xz += sin(time + position.xz) * position.y * 0.1;
#endif
    Varyings output = { mul(view_projection, float4(position, 1)), position, normal, uv };
    return output;
}

float4 PS_main(Varyings input) : SV_Target {
    Surface s = Sample(input, 1);
#if NORMAL_MAP
    float3 bump = maps[2].Sample(linear_wrap, input.uv).xyz * 2 - 1, tangent = normalize(ddx(input.position));
    s.normal = normalize(mul(bump, float3x3(tangent, cross(s.normal, tangent), s.normal)));
#endif
    float3 color = 0;
    for (uint index = 0; index < light_count; ++index) color += Direct(s, index, SHADOW_RADIUS);
    return float4(lerp(0.5, color, exp(-FOG * 0.01 * length(eye - s.position))), 1);
}
"#;

/// `count` full-screen passes.
pub fn small(root: &Path, count: usize) -> anyhow::Result<()> {
    (0..count).try_for_each(|index| {
        let source = format!(
            "Texture2D source : register(t0);\nSamplerState linear_clamp : register(s0);\ncbuffer Pass : register(b0) {{ float4 tint; float2 step; }}\n\
             float4 PS_main(float2 uv : TEXCOORD) : SV_Target {{\n    \
             return (source.Sample(linear_clamp, uv - step) + source.Sample(linear_clamp, uv + step * {index}.5)) * tint;\n}}\n"
        );
        write(root, &format!("shaders/pass{index}.hlsl"), &source)
    })
}

/// One shader with `count` variants of two stages.
pub fn uber(root: &Path, count: usize) -> anyhow::Result<()> {
    write(root, "shaders/lighting.hlsli", LIGHTING)?;
    write(root, "shaders/uber.hlsl", &UBER.replace("LEVELS", &count.div_ceil(16).to_string()))
}

/// `count` layered materials, each lit by several shadowed lights.
pub fn large(root: &Path, count: usize) -> anyhow::Result<()> {
    write(root, "shaders/lighting.hlsli", LIGHTING)?;
    (0..count).try_for_each(|index| {
        let layer = |layer: usize| format!("    s = Sample(input, {}.{index});\n    color = color * s.metallic + Direct(s, {layer}, 1) + Direct(s, {}, 2);\n", layer + 1, (layer + index) % 16);
        let layers: String = (0..4 + index % 3).map(layer).collect();
        let source = format!("#include \"lighting.hlsli\"\nfloat4 PS_main(Varyings input) : SV_Target {{\n    Surface s;\n    float3 color = 0;\n{layers}    return float4(color, 1);\n}}\n");
        write(root, &format!("shaders/material{index}.hlsl"), &source)
    })
}

/// `count` compute programs, each with a Rust struct of its own, that share a struct and a header.
pub fn simulation(root: &Path, count: usize) -> anyhow::Result<()> {
    let mut rust = "#![allow(dead_code)]\nuse shader_runtime::prelude::*;\nmod shaders { shader_runtime::include_shaders!(); }\nfn main() {}\n\
                    #[shader_struct]\npub struct World { wind: [f32; 3], time: f32 }\n".to_owned();
    let header = "#include \"generated/World.hlsli\"\n#include \"shader/random.hlsli\"\ncbuffer Limits : register(b0) { float3 low; float3 high; }\n\
                  float3 Fall(World world, float3 p) { return clamp(p + (world.wind - float3(0, 9.8, 0)) * world.time, low, high); }\n";
    write(root, "shaders/integrate.hlsli", header)?;
    for index in 0..count {
        let extra: String = (0..index % 7).map(|field| format!("extra{field}: [u32; 2], ")).collect();
        rust += &format!("#[shader_struct]\npub struct Job{index} {{ count: u32, world: World, {extra} }}\n");
        let source = format!(
            "#include \"generated/Job{index}.hlsli\"\n#include \"integrate.hlsli\"\nDECLARE_ROOT_CONSTANTS(Job{index});\nRWStructuredBuffer<float4> state : register(u0);\n\
             [numthreads(32, 1, 1)] void CS_main(uint id : SV_DispatchThreadID) {{\n    \
             if (id < RootConstants.count) state[id].xyz = Fall(RootConstants.world, state[id].xyz * 0.5 + {index});\n}}\n"
        );
        write(root, &format!("shaders/step{index}.hlsl"), &source)?;
    }
    write(root, "src/main.rs", &rust)
}

/// 500 files of 10 KB, of which one in ten declares two types.
pub fn rust(root: &Path) -> anyhow::Result<()> {
    write(root, "src/lib.rs", &(1..500).map(|index| format!("mod file{index};\n")).collect::<String>())?;
    (1..500).try_for_each(|index| {
        let mut source = format!("use std::collections::HashMap;\nuse crate::file1::*;\nconst LIMIT_{index}: usize = {index};\n");
        for name in ["A", "B"].iter().filter(|_| index % 10 == 1) {
            source += &format!("/// Shared.\n#[shader_struct]\npub struct {name}{index} {{\n    pub transform: Mat4,\n    pub color: Vec3,\n    pub weights: [f32; 6],\n}}\n");
        }
        while source.len() < 10_000 {
            source += &format!(
                "/// Counts the words.\npub fn count_{}(text: &str) -> HashMap<&str, usize> {{\n    let mut counts = HashMap::new();\n    \
                 for word in text.split(' ') {{\n        *counts.entry(word).or_default() += 1; // Tally.\n    }}\n    counts\n}}\n",
                source.len()
            );
        }
        write(root, &format!("src/file{index}.rs"), &source)
    })
}
