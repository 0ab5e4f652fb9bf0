// -T cs_6_0
RWBuffer<min16uint> texels : register(u0);

[numthreads(1, 1, 1)] void main(uint at : SV_GroupIndex) { texels[at] = min16uint(at); }
