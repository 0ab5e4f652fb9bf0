// -T ms_6_5
struct Payload { uint unread; };

[numthreads(1, 1, 1)] [outputtopology("point")] void main(in payload Payload given) { SetMeshOutputCounts(0, 0); }
