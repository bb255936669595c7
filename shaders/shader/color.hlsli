// Colour spaces and tone mapping. Linear colours have Rec. 709 primaries.
#ifndef SHADER_COLOR_HLSLI
#define SHADER_COLOR_HLSLI

float3 SrgbToLinear(float3 encoded) {
    return select(encoded <= 0.04045f, encoded / 12.92f, pow((abs(encoded) + 0.055f) / 1.055f, 2.4f));
}

float3 LinearToSrgb(float3 color) {
    return select(color <= 0.0031308f, color * 12.92f, 1.055f * pow(abs(color), 1 / 2.4f) - 0.055f);
}

float Luminance(float3 color) { return dot(color, float3(0.2126f, 0.7152f, 0.0722f)); }

float3 Rec709ToRec2020(float3 color) {
    return mul(float3x3(0.627404f, 0.329283f, 0.043313f, 0.069097f, 0.919540f, 0.011362f, 0.016391f, 0.088013f, 0.895595f), color);
}

float3 RgbToYCoCg(float3 color) { return mul(float3x3(0.25f, 0.5f, 0.25f, 0.5f, 0, -0.5f, -0.25f, 0.5f, -0.25f), color); }
float3 YCoCgToRgb(float3 color) { return mul(float3x3(1, 1, -1, 1, 0, 1, 1, -1, -1), color); }

// Hue, saturation and value are each from 0 to 1.
float3 HsvToRgb(float3 hsv) {
    float3 sector = frac(hsv.x + float3(5, 3, 1) / 6) * 6;
    return hsv.z * (1 - hsv.y * saturate(min(sector, 4 - sector)));
}

// Each of these maps linear radiance to linear colour from 0 to 1.
float3 ToneMapReinhard(float3 color) { return color / (1 + color); }

// Krzysztof Narkowicz's fit of the ACES curve.
float3 ToneMapAces(float3 color) { return saturate(color * (2.51f * color + 0.03f) / (color * (2.43f * color + 0.59f) + 0.14f)); }

// Khronos PBR Neutral, which keeps base colours as they were authored.
float3 ToneMapNeutral(float3 color) {
    const float reflectance = 0.04f, knee = 0.8f - reflectance, desaturation = 0.15f;
    float darkest = min(color.r, min(color.g, color.b));
    color -= darkest < 2 * reflectance ? darkest - darkest * darkest / (4 * reflectance) : reflectance;
    float peak = max(color.r, max(color.g, color.b));
    if (peak <= knee) return color;
    float compressed = 1 - (1 - knee) * (1 - knee) / (peak + 1 - 2 * knee);
    return lerp(compressed, color * compressed / peak, 1 / (desaturation * (peak - compressed) + 1));
}

#endif
