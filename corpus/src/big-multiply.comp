// Long multiplication with carries, and functions that return two results.
// valid/big-multiply.spv: glslang -V --target-env vulkan1.0 | spirv-val --target-env vulkan1.0
#version 450
layout(local_size_x = 32) in;
struct Number { uint limbs[4]; float estimate; };
layout(binding = 0) buffer Numbers { Number numbers[]; };

void main() {
    Number a = numbers[gl_GlobalInvocationID.x * 2], b = numbers[gl_GlobalInvocationID.x * 2 + 1];
    uint product[4] = uint[](0, 0, 0, 0);
    for (int i = 0; i < 4; ++i) {
        uint carry = 0;
        for (int j = 0; i + j < 4; ++j) {
            uint high, low, first, second;
            umulExtended(a.limbs[i], b.limbs[j], high, low);
            product[i + j] = uaddCarry(uaddCarry(product[i + j], low, first), carry, second);
            carry = high + first + second;
        }
    }
    int exponent;
    float whole, mantissa = frexp(a.estimate, exponent);
    numbers[gl_GlobalInvocationID.x * 2] = Number(product, ldexp(modf(mantissa * b.estimate, whole), exponent + findMSB(product[3])));
}
