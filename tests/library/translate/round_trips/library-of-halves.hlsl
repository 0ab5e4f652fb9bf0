// -T lib_6_3 -enable-16bit-types
export half twice(half value) { return value * 2; }
