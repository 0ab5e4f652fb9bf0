// Members in the tail padding of arrays and matrices, nested structs and packoffset, under each layout rule.
// valid/cbuffer-layout.dxil: dxc -T cs_6_0
// valid/cbuffer-layout.spv: dxc -spirv -fspv-target-env=vulkan1.1 -T cs_6_0 | spirv-val --target-env vulkan1.1
// valid/cbuffer-layout.gl.spv: dxc -spirv -fspv-target-env=vulkan1.0 -T cs_6_0 -fvk-use-gl-layout | spirv-val --target-env vulkan1.0
// invalid/cbuffer-layout.dx.spv: dxc -spirv -fspv-target-env=vulkan1.1 -T cs_6_0 -fvk-use-dx-layout -Vd | spirv-val --target-env vulkan1.1 --scalar-block-layout
struct Wave { float2 direction; float speed; };
cbuffer Water : register(b0) {
    float amplitudes[3];
    float afterArray;
    float3x3 basis;
    float afterMatrix;
    Wave waves[2];
    row_major float2x3 shear;
    bool isCalm;
};
cbuffer Placed : register(b1) { float3 origin : packoffset(c1); float time : packoffset(c1.w); float2 extent : packoffset(c3.z); };
RWStructuredBuffer<float4> surface : register(u2);

[numthreads(16, 1, 1)]
void main(uint index : SV_DispatchThreadID) {
    Wave copies[2] = waves;
    Wave wave = copies[index & 1];
    float3 at = mul(basis, origin + mul(extent * index, shear));
    surface[index] = float4(at * afterMatrix, isCalm ? afterArray : amplitudes[index % 3] * sin(dot(wave.direction, at.xz) + time * wave.speed));
}
