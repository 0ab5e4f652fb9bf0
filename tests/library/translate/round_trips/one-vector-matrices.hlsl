// -T cs_6_0
struct Item {
    column_major uint3x1 columns[2];
    row_major float1x1 cells[2];
    min16uint narrow;
};
StructuredBuffer<Item> items : register(t0);
RWStructuredBuffer<uint> results : register(u1);

[numthreads(1, 1, 1)]
void main() {
    results[0] = items[0].columns[1][0][0] + asuint(items[0].cells[0][0][0]);
    results[1] = items[0].narrow / items[1].narrow;
}
