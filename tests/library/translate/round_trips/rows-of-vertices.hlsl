// -T gs_6_0
struct Vertex { float2 taps[2] : TAP; };
struct Point { float2 tap : TAP; };
cbuffer Choice : register(b0) { uint vertex; uint row; };

[maxvertexcount(1)] void main(triangle Vertex vertices[3], inout PointStream<Point> points) {
    Point chosen = { vertices[vertex].taps[row] };
    points.Append(chosen);
}
