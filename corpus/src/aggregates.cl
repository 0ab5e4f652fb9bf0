// Structs with arrays as arguments and results, several at once.
// valid/aggregates.spv: clang -c --target=spirv64 -cl-std=CL2.0 -O1
typedef struct { float low[3], high[3]; } Box;
typedef struct { Box box; short count; char isLeaf; } Node;

__attribute__((noinline)) Node merge(Node a, Node b, Box limits) {
    Node node = {limits, a.count + b.count, 0};
    for (int axis = 0; axis < 3; ++axis) {
        node.box.low[axis] = fmax(limits.low[axis], fmin(a.box.low[axis], b.box.low[axis]));
        node.box.high[axis] = fmin(limits.high[axis], fmax(a.box.high[axis], b.box.high[axis]));
    }
    return node;
}

kernel void refit(global Node *nodes, Box world) {
    size_t i = get_global_id(0);
    nodes[i] = merge(nodes[2 * i + 1], nodes[2 * i + 2], world);
}
