// Entry points of three stages in one library, with thread counts and wave sizes.
// valid/entry-points.dxil: dxc -T lib_6_8
// valid/entry-points.spv: dxc -spirv -fspv-target-env=vulkan1.3 -T lib_6_6 -DFIXED_WAVE | spirv-val --target-env vulkan1.3
RWStructuredBuffer<float4> colours : register(u1);

[shader("compute")] [numthreads(1024, 1, 1)] [WaveSize(32)]
void clear(uint index : SV_DispatchThreadID) { colours[index] = 0; }

[shader("compute")] [numthreads(2, 2, 64)]
#ifndef FIXED_WAVE
[WaveSize(16, 64, 32)]
#endif
void average(uint index : SV_GroupIndex) { colours[index] = WaveActiveSum(colours[index]) / WaveGetLaneCount(); }

[shader("vertex")]
float4 place(float2 position : POSITION) : SV_Position { return float4(position, 0, 1); }

[shader("pixel")]
float4 fill(uint primitive : SV_PrimitiveID) : SV_Target { return colours[primitive]; }
