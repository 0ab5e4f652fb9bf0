// -T ps_6_0
cbuffer Shapes : register(b0) {
    float3x3 turn;
    bool isCalm;
    float1x1 single;
    float2x1 column;
    row_major int3x1 rows[2];
    bool2x2 tests;
};

float4 main() : SV_Target { return turn._12 + isCalm + single._11 + column._21 + rows[1]._31 + tests._22; }
