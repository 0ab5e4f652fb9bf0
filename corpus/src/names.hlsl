// Named globals, functions, parameters, variables and blocks.
// valid/names.clang.spv: clang -cc1 -x hlsl -triple spirv1.6-unknown-vulkan1.3-compute -hlsl-entry main -include prelude.hlsli -O3 -emit-obj | spirv-val --target-env vulkan1.3
// valid/names.spv: dxc -spirv -fspv-target-env=vulkan1.1 -T cs_6_0 -fcgl | spirv-val --target-env vulkan1.1
RWStructuredBuffer<uint> numbers : register(u0);

uint greatestCommonDivisor(uint larger, uint smaller) {
    while (smaller != 0) {
        uint remainder = larger % smaller;
        larger = smaller;
        smaller = remainder;
    }
    return larger;
}

[numthreads(32, 1, 1)]
void main(uint3 id : SV_DispatchThreadID) { numbers[id.x] = greatestCommonDivisor(numbers[id.x], 360); }
