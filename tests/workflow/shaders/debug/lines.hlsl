#include "shader/debug_draw_stages.hlsli"
