// Classifies tiles, refines them recursively and counts the leaves: one node of each launch mode.
// valid/work-graph.dxil: dxc -T lib_6_8
// valid/work-graph.debug.dxil: dxc -T lib_6_8 -Zi -Qembed_debug
// valid/work-graph.spv: dxc -spirv -fspv-target-env=vulkan1.3 -T lib_6_8 | spirv-val --target-env vulkan1.3
struct Frame { uint2 groups : SV_DispatchGrid; float threshold; };
struct Tile { uint2 corner; uint size; };
struct Leaf { uint area; };
Texture2D<float> contrast : register(t0);
RWStructuredBuffer<uint> totals : register(u1);

[Shader("node")] [NodeLaunch("broadcasting")] [NodeIsProgramEntry] [NodeMaxDispatchGrid(64, 64, 1)] [NumThreads(4, 4, 1)]
void classify(uint2 at : SV_DispatchThreadID, DispatchNodeInputRecord<Frame> frame, [MaxRecords(16)] NodeOutput<Tile> refine) {
    bool isBusy = contrast[at] > frame.Get().threshold;
    ThreadNodeOutputRecords<Tile> tile = refine.GetThreadNodeOutputRecords(isBusy ? 1 : 0);
    if (isBusy) {
        tile.Get().corner = at * 16;
        tile.Get().size = 16;
    }
    tile.OutputComplete();
}

[Shader("node")] [NodeLaunch("thread")] [NodeMaxRecursionDepth(3)]
void refine(ThreadNodeInputRecord<Tile> parent, [MaxRecords(4)] [NodeID("refine")] NodeOutput<Tile> children,
            [MaxRecords(1)] NodeOutput<Leaf> count) {
    uint size = parent.Get().size / 2;
    bool isLeaf = GetRemainingRecursionLevels() == 0;
    ThreadNodeOutputRecords<Tile> tiles = children.GetThreadNodeOutputRecords(isLeaf ? 0 : 4);
    for (uint i = 0; i < 4 && !isLeaf; ++i) {
        tiles.Get(i).corner = parent.Get().corner + uint2(i & 1, i >> 1) * size;
        tiles.Get(i).size = size;
    }
    tiles.OutputComplete();
    ThreadNodeOutputRecords<Leaf> leaf = count.GetThreadNodeOutputRecords(isLeaf ? 1 : 0);
    if (isLeaf) leaf.Get().area = size * size * 4;
    leaf.OutputComplete();
}

[Shader("node")] [NodeLaunch("coalescing")] [NumThreads(32, 1, 1)]
void count(uint lane : SV_GroupIndex, [MaxRecords(32)] GroupNodeInputRecords<Leaf> leaves) {
    if (lane < leaves.Count()) InterlockedAdd(totals[0], leaves.Get(lane).area);
}
