// Exported functions with no entry point, one of which calls an import.
// valid/noise-library.dxil: dxc -T lib_6_3
// valid/noise-library.renamed.dxil: dxc -T lib_6_6 -exports value-noise=valueNoise;fractalNoise
// invalid/noise-library.offline.dxil: dxc -T lib_6_x
// valid/noise-library.spv: dxc -spirv -fspv-target-env=universal1.5 -T lib_6_3 -DSTANDALONE
struct Octaves { uint count; float gain; float2x2 twist; };

float hash(int2 cell) {
    uint bits = reversebits(cell.x * 374761393u) ^ (cell.y * 668265263u);
    return (bits ^ (bits >> 13)) * 1274126177u / 4294967296.0;
}

#ifdef STANDALONE
float shape(float value) { return abs(value * 2 - 1); }
#else
float shape(float value);
#endif

export float valueNoise(float2 at) {
    int2 cell = floor(at);
    float2 t = smoothstep(0, 1, frac(at));
    return lerp(lerp(hash(cell), hash(cell + int2(1, 0)), t.x), lerp(hash(cell + int2(0, 1)), hash(cell + 1), t.x), t.y);
}

export void fractalNoise(float2 at, Octaves octaves, out float sum, inout float amplitude) {
    sum = 0;
    for (uint i = 0; i < octaves.count; ++i, amplitude *= octaves.gain) {
        sum += amplitude * shape(valueNoise(at));
        at = mul(octaves.twist, at);
    }
}
