// Stages that are translated apart and drawn together.
// valid/run-stages.place.dxil: dxc -T vs_6_0 -E place
// valid/run-stages.position.dxil: dxc -T ps_6_0 -E position
// valid/run-stages.vary.dxil: dxc -T vs_6_0 -E vary
// valid/run-stages.some.dxil: dxc -T ps_6_0 -E some
// valid/run-stages.clipped.dxil: dxc -T vs_6_0 -E clipped
// valid/run-stages.slopes.dxil: dxc -T ps_6_0 -E slopes
// valid/run-stages.discards.dxil: dxc -T ps_6_6 -E discards
// valid/run-stages.helpers.dxil: dxc -T ps_6_0 -E helpers
// valid/run-stages.tinted.dxil: dxc -T vs_6_0 -E tinted
// valid/run-stages.hull.dxil: dxc -T hs_6_0 -E hull
// valid/run-stages.domain.dxil: dxc -T ds_6_0 -E domain
// valid/run-stages.geometry.dxil: dxc -T gs_6_0 -E geometry
// valid/run-stages.tint.dxil: dxc -T ps_6_0 -E tint
float4 place(float4 at : POSITION) : SV_Position { return at; }

float4 position(float4 at : SV_Position) : SV_Target { return at; }

// Direct3D packs these into shared rows. The pixel shader reads only some.
struct Varyings {
    float4 at : SV_Position;
    float3 unread : UNREAD;
    float perspective : PERSPECTIVE;
    float2 beside : BESIDE;
    float2 rows[2] : ROWS;
    noperspective float screen : SCREEN;
    nointerpolation uint vertex : VERTEX;
    nointerpolation float flat : FLAT;
    nointerpolation int instance : INSTANCE;
};

Varyings vary(float4 at : POSITION, float4 unused : UNUSED, float4 data : DATA, uint vertex : SV_VertexID, uint instance : SV_InstanceID) {
    Varyings result = {at, float3(-1, -2, -3), data.x, data.zw, float2(1, 2), float2(3, 4), data.x, vertex, data.y, instance};
    return result;
}

void some(Varyings v, out float4 interpolated : SV_Target0, out uint4 ids : SV_Target1, out float4 packed : SV_Target2) {
    interpolated = float4(v.perspective, v.screen, v.flat, 1);
    ids = uint4(v.vertex, v.instance, 0, 0);
    packed = float4(uint(v.at.x) & 1 ? v.rows[1] : v.rows[0], v.beside.y, 1);
}

void clipped(float4 at : POSITION, out float4 placed : SV_Position, out float2 planes : SV_ClipDistance0, out float more : SV_ClipDistance1) {
    placed = at;
    planes = float2(1, at.x);
    more = at.y;
}

void slopes(float4 at : SV_Position, out float4 fine : SV_Target0, out float4 coarse : SV_Target1) {
    float curved = at.x * at.y, flat = 3 * at.x - 5 * at.y;
    fine = float4(ddx_fine(curved), ddy_fine(curved), ddx(flat), ddy(flat));
    coarse = float4(ddx_coarse(flat), ddy_coarse(flat), fwidth(flat), 1);
}

RWStructuredBuffer<uint> visits : register(u0);

#if __SHADER_TARGET_MINOR >= 6
float4 discards(float4 at : SV_Position) : SV_Target {
    uint2 pixel = uint2(at.xy);
    bool wasHelper = IsHelperLane();
    if (pixel.x == 1) discard;
    visits[pixel.y * 4 + pixel.x] = 1;
    float curved = at.x * at.x * at.y;
    return float4(ddx_fine(curved), QuadReadAcrossX(curved), QuadReadAcrossX(uint(IsHelperLane())), QuadReadAcrossX(uint(wasHelper)));
}
#endif

// One pixel is left, so every other lane is a helper.
float4 helpers(float4 at : SV_Position) : SV_Target {
    uint number = uint(at.y) * 4 + uint(at.x);
    if (number != 5) discard;
    uint votes = WaveActiveAllTrue(number == 5) + 2 * WaveActiveAnyTrue(number != 5) + 4 * WaveIsFirstLane() + 8 * WaveActiveAllEqual(number);
    return float4(WaveActiveSum(number) + 100 * WavePrefixSum(number + 1), WaveActiveCountBits(true) + 100 * WaveReadLaneFirst(number),
                  votes, QuadReadAcrossDiagonal(number + 7));
}

struct Tinted { float4 at : SV_Position; float4 tint : TINT; };
struct Patch { float edges[3] : SV_TessFactor; float inside : SV_InsideTessFactor; float total : TOTAL; };

Tinted tinted(float4 at : POSITION, float4 tint : TINT) {
    Tinted result = {at, tint};
    return result;
}

Patch patch(InputPatch<Tinted, 3> before, const OutputPatch<Tinted, 3> after) {
    Patch result = {2, 2, 2, 2, before[1].tint.x + after[2].tint.y};
    return result;
}

[domain("tri")] [partitioning("integer")] [outputtopology("triangle_cw")] [outputcontrolpoints(3)] [patchconstantfunc("patch")]
Tinted hull(InputPatch<Tinted, 3> points, uint index : SV_OutputControlPointID) {
    Tinted result = points[index];
    result.tint.y = 10 * result.tint.x;
    return result;
}

[domain("tri")]
Tinted domain(Patch constants, float3 weights : SV_DomainLocation, const OutputPatch<Tinted, 3> points) {
    Tinted result = {points[0].at * weights.x + points[1].at * weights.y + points[2].at * weights.z,
                     points[0].tint * weights.x + points[1].tint * weights.y + points[2].tint * weights.z};
    result.tint.z = constants.total + constants.edges[1];
    return result;
}

[maxvertexcount(3)]
void geometry(triangle Tinted corners[3], inout TriangleStream<Tinted> stream) {
    [loop] for (uint i = 0; i < 3; i++) {
        Tinted corner = corners[i];
        corner.tint.w = corners[2].tint.x;
        stream.Append(corner);
    }
}

float4 tint(Tinted pixel) : SV_Target { return pixel.tint; }
