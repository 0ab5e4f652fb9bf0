// Counts the lanes that shade the same material. Helper lanes must not be among them.
// valid/wave-match.dxil: dxc -T ps_6_5

float4 main(nointerpolation uint material : MATERIAL) : SV_Target {
    return countbits(WaveMatch(material));
}
