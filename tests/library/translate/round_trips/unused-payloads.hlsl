// -T lib_6_7
struct [raypayload] Radiance { float2 tint : read(caller) : write(caller, closesthit); };
struct [raypayload] Shadow { float depth : read(caller, miss) : write(caller); };

[shader("closesthit")] void hit(inout Radiance payload, BuiltInTriangleIntersectionAttributes attributes) {}
[shader("miss")] void miss(inout Shadow payload) {}
