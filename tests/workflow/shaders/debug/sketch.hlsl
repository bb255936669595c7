// DRAWING is off, on, or left out of the source.
#pragma permutation DRAWING 0..3
#define SHADER_DEBUG_DRAW (DRAWING == 1)

#include "generated/Sketch.hlsli"
#include "shader/debug_draw.hlsli"

DECLARE_ROOT_CONSTANTS(Sketch);

[numthreads(1, 1, 1)]
void CS_main(uint index : SV_DispatchThreadID) {
#if DRAWING != 2
    Sketch sketch = RootConstants;
    const float4 color = float4(1, 0.2, 0, 1);
    if (sketch.shape == Figure::Dot) DebugPoint(sketch.lines, sketch.from + index * sketch.to, color, 2, sketch.tests_depth != 0);
    if (sketch.shape == Figure::Stroke) DebugLine(sketch.lines, sketch.from, sketch.to, color, 2, sketch.tests_depth != 0);
    if (sketch.shape == Figure::Bounds) DebugBounds(sketch.lines, sketch.from, sketch.to, color, 2, sketch.tests_depth != 0);
#endif
}
