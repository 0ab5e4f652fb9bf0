// -T cs_6_0
[numthreads(1, 1, 1)] void main(uint unread : SV_GroupIndex) {}
