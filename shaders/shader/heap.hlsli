// The bindless heap. Index 0 is the unset handle: it reads as zero and ignores writes.
#ifndef SHADER_HEAP_HLSLI
#define SHADER_HEAP_HLSLI

// The heap's Vulkan bindings. Define them to use a heap of your own.
#ifndef SHADER_HEAP_SET
#define SHADER_HEAP_SET 0
#endif
#ifndef SHADER_HEAP_TEXTURES
#define SHADER_HEAP_TEXTURES 0
#endif
#ifndef SHADER_HEAP_RW_TEXTURES
#define SHADER_HEAP_RW_TEXTURES 1
#endif
#ifndef SHADER_HEAP_BUFFERS
#define SHADER_HEAP_BUFFERS 2
#endif
#ifndef SHADER_HEAP_SAMPLERS
#define SHADER_HEAP_SAMPLERS 3
#endif
#ifndef SHADER_HEAP_ACCELERATION_STRUCTURES
#define SHADER_HEAP_ACCELERATION_STRUCTURES 4
#endif

#define SHADER_D3D_HEAP_TEXTURES ResourceDescriptorHeap
#define SHADER_D3D_HEAP_RW_TEXTURES ResourceDescriptorHeap
#define SHADER_D3D_HEAP_BUFFERS ResourceDescriptorHeap
#define SHADER_D3D_HEAP_SAMPLERS SamplerDescriptorHeap
#define SHADER_D3D_HEAP_ACCELERATION_STRUCTURES ResourceDescriptorHeap

// DECLARE_HEAP(Name, Type, group) views the heap as `Type`, where `group` is TEXTURES, RW_TEXTURES, BUFFERS,
// SAMPLERS or ACCELERATION_STRUCTURES. HEAP(Name, index) is then a resource. The index may differ between
// threads. HEAP is a macro because DXC cannot return an RWStructuredBuffer through two functions.
#ifdef __spirv__
#define DECLARE_HEAP(Name, Type, group) [[vk::binding(SHADER_HEAP_##group, SHADER_HEAP_SET)]] Type shader_heap_##Name[];
#ifdef SHADER_MARKS_NON_UNIFORM
// shader-build marks just the accesses whose index can vary, and defines the macro above to say so.
#define HEAP(Name, index) shader_heap_##Name[index]
#else
#define HEAP(Name, index) shader_heap_##Name[NonUniformResourceIndex(index)]
#endif
#else
#define DECLARE_HEAP(Name, Type, group)                                          \
    Type shader_heap_##Name(uint index) {                                        \
        Type resource = SHADER_D3D_HEAP_##group[NonUniformResourceIndex(index)]; \
        return resource;                                                         \
    }
#define HEAP(Name, index) shader_heap_##Name(index)
#endif

// A list that threads append to. Append returns false, and stores nothing, when it is full. The counter counts
// every attempt, so an overflow can be seen afterwards.
#define DECLARE_APPEND_BUFFER(Name, ItemsHeap, T)                             \
    struct Name {                                                             \
        uint items_index;                                                     \
        uint counter_index;                                                   \
        bool Append(T item) {                                                 \
            uint index, capacity, stride;                                     \
            HEAP(RWByteAddressBuffer, counter_index).InterlockedAdd(0, 1, index); \
            HEAP(ItemsHeap, items_index).GetDimensions(capacity, stride);     \
            if (index < capacity) HEAP(ItemsHeap, items_index)[index] = item; \
            return index < capacity;                                          \
        }                                                                     \
    };

#endif
