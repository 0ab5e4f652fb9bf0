// YUV to RGB with saturating conversions and integer built-ins.
// valid/colour-conversion.spv: clang -c --target=spirv64 -cl-std=CL1.2 -O2
kernel void to_rgba(global const uchar *luma, global const uchar2 *chroma, global uchar4 *pixels, int width) {
    int x = get_global_id(0), y = get_global_id(1);
    int light = 298 * sub_sat(luma[mad24(y, width, x)], (uchar)16);
    int2 tint = convert_int2(chroma[y / 2 * (width / 2) + x / 2]) - 128;
    int4 colour = (int4)(light + 409 * tint.y, light - 100 * tint.x - 208 * tint.y, light + 516 * tint.x, 0xffff);
    pixels[mad24(y, width, x)] = convert_uchar4_sat((colour + 128) >> 8);
}
