// -T vs_6_4
void main(out uint rate : SV_ShadingRate, out float4 at : SV_Position) {
    rate = 1;
    at = 0;
}
