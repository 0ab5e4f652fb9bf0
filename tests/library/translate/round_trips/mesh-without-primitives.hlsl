// -T ms_6_5
struct Vertex { float4 at : SV_Position; };

[numthreads(1, 1, 1)] [outputtopology("triangle")]
void main(out vertices Vertex vertices[3]) {
    SetMeshOutputCounts(3, 0);
    vertices[0].at = 1;
}
