// What differs between targets. The build defines one of SHADER_TARGET_SPIRV, _DXIL, _MSL, _GLSL, _ESSL and _WGSL.
#ifndef SHADER_TARGET_HLSLI
#define SHADER_TARGET_HLSLI

#if defined(__spirv__) && !defined(SHADER_TARGET_MSL) && !defined(SHADER_TARGET_GLSL) && !defined(SHADER_TARGET_ESSL) && !defined(SHADER_TARGET_WGSL)
#define SHADER_CLIP_Y_IS_DOWN 1
#else
#define SHADER_CLIP_Y_IS_DOWN 0
#endif

// Takes a clip position with +Y up and depth from 0 to 1, and gives the one that shows it upright here.
float4 ClipFromYUp(float4 position) {
#if SHADER_CLIP_Y_IS_DOWN
    position.y = -position.y;
#elif defined(SHADER_TARGET_GLSL) || defined(SHADER_TARGET_ESSL)
    position.z = position.z * 2 - position.w;
#endif
    return position;
}

// A member of a vertex output that sets the size of points. D3D12 and WebGPU always draw one pixel.
#if defined(__spirv__) && !defined(SHADER_TARGET_WGSL)
#define DECLARE_POINT_SIZE [[vk::builtin("PointSize")]] float point_size : PSIZE;
#define SET_POINT_SIZE(output, size) (output).point_size = (size)
#else
#define DECLARE_POINT_SIZE
#define SET_POINT_SIZE(output, size)
#endif

#endif
