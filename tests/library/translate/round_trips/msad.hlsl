// -T ps_6_0
uint4 main(uint3 words : WORDS, uint4 sums : SUMS) : SV_Target { return msad4(words.x, words.yz, sums); }
