// Root constants and root buffers.
#ifndef SHADER_CORE_HLSLI
#define SHADER_CORE_HLSLI

// DECLARE_ROOT_CONSTANTS(T) declares `RootConstants`. The others declare `name`, in a slot from 0 to 3.
#ifdef __spirv__
// Without ConstantBuffer, DXC can emit an invalid load when the struct is copied whole.
#define DECLARE_ROOT_CONSTANTS(T) [[vk::push_constant]] ConstantBuffer<T> RootConstants
#define DECLARE_ROOT_CBV(T, name, slot) [[vk::binding(1000 + slot, 1)]] ConstantBuffer<T> name
#define DECLARE_ROOT_SRV(T, name, slot) [[vk::binding(1004 + slot, 1)]] StructuredBuffer<T> name
#define DECLARE_ROOT_UAV(T, name, slot) [[vk::binding(1008 + slot, 1)]] RWStructuredBuffer<T> name
#else
#define DECLARE_ROOT_CONSTANTS(T) ConstantBuffer<T> RootConstants : register(b0, space100)
#define DECLARE_ROOT_CBV(T, name, slot) ConstantBuffer<T> name : register(b##slot, space101)
#define DECLARE_ROOT_SRV(T, name, slot) StructuredBuffer<T> name : register(t##slot, space101)
#define DECLARE_ROOT_UAV(T, name, slot) RWStructuredBuffer<T> name : register(u##slot, space101)
#endif

// Fragments of a D3D12 root signature, to be written one after another with ROOT_FLAGS first:
// [RootSignature(ROOT_FLAGS ROOT_CONSTANTS(ShadeData) ROOT_CBV(0))]
#define ROOT_FLAGS \
    "RootFlags(ALLOW_INPUT_ASSEMBLER_INPUT_LAYOUT | CBV_SRV_UAV_HEAP_DIRECTLY_INDEXED | SAMPLER_HEAP_DIRECTLY_INDEXED)"
#define ROOT_CONSTANTS(T) ", " T##_ROOT_CONSTANTS
#define ROOT_CBV(slot) ", CBV(b" #slot ", space = 101)"
#define ROOT_SRV(slot) ", SRV(t" #slot ", space = 101)"
#define ROOT_UAV(slot) ", UAV(u" #slot ", space = 101)"

#endif
