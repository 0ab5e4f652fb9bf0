// -T ds_6_0
struct Point { float4 at : POSITION; };

[domain("tri")] float4 main(float size : SIZE, const OutputPatch<Point, 3> points) : SV_Position {
    return points[1].at * size;
}
