#include "shader/material_scatter.hlsli"
