// A deep zoom in double precision.
// valid/mandelbrot-double.dxil: dxc -T cs_6_0
// valid/mandelbrot-double.spv: dxc -spirv -fspv-target-env=vulkan1.0 -T cs_6_0 | spirv-val --target-env vulkan1.0
cbuffer View : register(b0) { double2 centre; double pixelSize; uint limit; };
RWTexture2D<unorm float4> image : register(u1);
RWByteAddressBuffer orbitEnds : register(u2);

[numthreads(8, 8, 1)]
void main(uint2 at : SV_DispatchThreadID) {
    double2 c = centre + double2(int2(at) - 512) * pixelSize, z = 0;
    uint steps = 0;
    while (z.x * z.x + z.y * z.y < 4 && steps++ < limit)
        z = double2(z.x * z.x - z.y * z.y + c.x, fma(2 * z.x, z.y, c.y));
    uint low, high;
    asuint(z.x / pixelSize, low, high);
    orbitEnds.Store2((at.y * 1024 + at.x) * 8, uint2(low, high));
    image[at] = steps > limit ? 0 : 0.5 + 0.5 * cos(steps * 0.1 + float4(0, 2, 4, 0));
}
