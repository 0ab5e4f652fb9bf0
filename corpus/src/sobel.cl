// Edge strength, from one image to another.
// valid/sobel.spv: clang -c --target=spirv64 -cl-std=CL1.2 -O2
constant sampler_t CLAMPED = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
constant float WEIGHTS[3][3] = {{-1, 0, 1}, {-2, 0, 2}, {-1, 0, 1}};

kernel void sobel(read_only image2d_t source, write_only image2d_t target) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    if (at.x >= get_image_width(target) || at.y >= get_image_height(target)) return;
    float4 across = 0, down = 0;
    for (int y = 0; y < 3; ++y) {
        for (int x = 0; x < 3; ++x) {
            float4 texel = read_imagef(source, CLAMPED, at + (int2)(x - 1, y - 1));
            across += texel * WEIGHTS[y][x];
            down += texel * WEIGHTS[x][y];
        }
    }
    write_imagef(target, at, hypot(across, down));
}
