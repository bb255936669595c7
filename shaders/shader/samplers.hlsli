// The sampler presets, which the heap holds from index 1. Rust's `SamplerPreset` has the same numbering.
#ifndef SHADER_SAMPLERS_HLSLI
#define SHADER_SAMPLERS_HLSLI

#include "heap.hlsli"

#ifndef SHADER_HEAP_OF_SamplerState
#define SHADER_HEAP_OF_SamplerState
DECLARE_HEAP(SamplerState, SamplerState, SAMPLERS)
#endif
#ifndef SHADER_HEAP_OF_SamplerComparisonState
#define SHADER_HEAP_OF_SamplerComparisonState
DECLARE_HEAP(SamplerComparisonState, SamplerComparisonState, SAMPLERS)
#endif

#define SHADER_PRESET(Type, Name, index) \
    Type Sampler##Name() { return HEAP(Type, index); }

// Defines Sampler<Filter><Address>() and Sampler<Filter><Address>NoMip().
#define SHADER_PRESETS(Type, Filter, first)            \
    SHADER_PRESET(Type, Filter##Clamp, first)          \
    SHADER_PRESET(Type, Filter##ClampNoMip, first + 1) \
    SHADER_PRESET(Type, Filter##Wrap, first + 2)       \
    SHADER_PRESET(Type, Filter##WrapNoMip, first + 3)  \
    SHADER_PRESET(Type, Filter##Mirror, first + 4)     \
    SHADER_PRESET(Type, Filter##MirrorNoMip, first + 5) \
    SHADER_PRESET(Type, Filter##Border, first + 6)     \
    SHADER_PRESET(Type, Filter##BorderNoMip, first + 7)

SHADER_PRESETS(SamplerState, Linear, 1)
SHADER_PRESETS(SamplerState, Point, 9)
SHADER_PRESETS(SamplerState, Anisotropic, 17)
SHADER_PRESETS(SamplerComparisonState, Shadow, 25)

#endif
