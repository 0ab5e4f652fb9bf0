#version 320 es
// A mobile anti-aliasing pass in medium precision.
// valid/edge-smoothing.spv: glslang -V --target-env vulkan1.0 | spirv-val --target-env vulkan1.0
precision mediump float;
layout(binding = 0) uniform mediump sampler2D scene;
layout(location = 0) in highp vec2 uv;
layout(location = 0) out lowp vec4 colour;

void main() {
    vec4 greens = textureGatherOffset(scene, uv, ivec2(-1, 0), 1);
    vec2 slope = vec2(greens.x + greens.y - greens.z - greens.w, greens.x + greens.w - greens.y - greens.z);
    colour = textureLod(scene, uv, 0.0);
    if (dot(slope, slope) < 0.004) return;
    highp vec2 along = normalize(slope) / vec2(textureSize(scene, 0));
    colour = (colour + textureLod(scene, uv + along, 0.0) + textureLod(scene, uv - along, 0.0)) / 3.0;
}
