// -T ps_6_0
uint4 main(uint2 words : WORDS) : SV_Target { return msad4(0x10002030, words, 0); }
