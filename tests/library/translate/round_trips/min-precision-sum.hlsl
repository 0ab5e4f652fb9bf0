// -T ps_6_0
float main(float2 pair : PAIR) : SV_Target { return min16uint(pair.x) + min16uint(pair.y); }
