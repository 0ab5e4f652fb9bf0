// Expands 4-bit weights: 8-, 16- and 64-bit types, and small floats.
// valid/dequantise.spv: glslang -V --target-env vulkan1.3 | spirv-val --target-env vulkan1.3
#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_bfloat16 : require
#extension GL_EXT_float_e4m3 : require
layout(local_size_x = 64) in;
struct Block { float16_t scale; int16_t bias; uint8_t nibbles[16]; };
layout(binding = 0) readonly buffer Blocks { Block blocks[]; };
layout(binding = 1) writeonly buffer Wide { bfloat16_t wide[]; };
layout(binding = 2) writeonly buffer Narrow { floate4m3_t narrow[]; };
layout(push_constant) uniform Range { uint64_t first; };

void main() {
    uint index = uint(first + gl_GlobalInvocationID.x);
    if (index / 32 >= blocks.length()) {
        wide[index] = bfloat16_t(-1.5);
        narrow[index] = floate4m3_t(0.25);
        return;
    }
    uint8_t pair = blocks[index / 32].nibbles[index % 32 / 2];
    int16_t level = int16_t((index & 1) == 0 ? pair & uint8_t(15) : pair >> 4) - blocks[index / 32].bias - 8s;
    float value = float(float16_t(level) * blocks[index / 32].scale * 0.125hf);
    wide[index] = bfloat16_t(value);
    narrow[index] = floate4m3_t(value);
}
