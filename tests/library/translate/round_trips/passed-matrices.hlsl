// -T lib_6_3
float2x3 turn(int3x2 steps);

export float2x3 scaled(int3x2 steps, float scale) { return turn(steps + 1) * scale; }
