// -T cs_6_0
struct Item { float weight; min16int count; };
RWStructuredBuffer<Item> items : register(u0);

[numthreads(1, 1, 1)] void main(uint at : SV_GroupIndex) { items[at].count = min16int(at); }
