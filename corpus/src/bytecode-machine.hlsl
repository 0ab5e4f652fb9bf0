// Interprets a material program: a switch in a loop, with shared cases.
// valid/bytecode-machine.dxil: dxc -T cs_6_2
// valid/bytecode-machine.spv: dxc -spirv -fspv-target-env=vulkan1.1 -T cs_6_0 | spirv-val --target-env vulkan1.1
Buffer<uint> program : register(t0);
RWTexture2D<float> result : register(u1);
static float registers[8];

[numthreads(8, 8, 1)]
void main(uint2 at : SV_DispatchThreadID) {
    registers[0] = at.x / 256.0;
    registers[1] = at.y / 256.0;
    for (uint counter = 0, fuel = 1000; fuel > 0; --fuel) {
        uint word = program[counter++], target = (word >> 4) & 7;
        float a = registers[(word >> 8) & 7], b = registers[(word >> 12) & 7];
        switch (word & 15) {
        case 0: result[at] = a; return;
        case 1: registers[target] = f16tof32(word >> 16); break;
        case 2: registers[target] = a + b; break;
        case 3: registers[target] = a * b; break;
        case 4: case 5: registers[target] = (word & 1) ? atan2(a, b) : fmod(a, b); break;
        case 6: registers[target] = tanh(a) + rsqrt(abs(b)); break;
        case 7: registers[target] = round(a) - trunc(b) + firstbithigh(word) - firstbitlow(word); break;
        case 8: if (a < b) { counter = word >> 16; continue; } break;
        default: registers[target] = 0;
        }
    }
}
