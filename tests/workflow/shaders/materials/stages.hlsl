#include "shader/surface_stages.hlsli"
