// Walks a tree with a stack in a local array: nested loops, early exits and member functions.
// valid/bvh-walk.dxil: dxc -T cs_6_0
// valid/bvh-walk.unoptimised.dxil: dxc -T cs_6_6 -Od
// valid/bvh-walk.spv: dxc -spirv -fspv-target-env=vulkan1.1 -T cs_6_0 | spirv-val --target-env vulkan1.1
struct Node { float3 low; uint first; float3 high; uint count; };
struct Stack {
    uint items[24];
    uint depth;
    void push(uint item) { items[depth++] = item; }
    uint pop() { return items[--depth]; }
};
StructuredBuffer<Node> nodes : register(t0);
StructuredBuffer<float4> spheres : register(t1);
StructuredBuffer<float4> queries : register(t2);
RWStructuredBuffer<int> contacts : register(u3);

int firstContact(float4 query) {
    Stack stack = (Stack)0;
    stack.push(0);
    while (stack.depth > 0) {
        Node node = nodes[stack.pop()];
        if (any(query.xyz + query.w < node.low) || any(query.xyz - query.w > node.high)) continue;
        if (node.count == 0) {
            if (stack.depth > 22) return -2;
            stack.push(node.first);
            stack.push(node.first + 1);
        }
        for (uint i = node.first; i < node.first + node.count; ++i)
            if (distance(spheres[i].xyz, query.xyz) < spheres[i].w + query.w) return i;
    }
    return -1;
}

[numthreads(32, 1, 1)]
void main(uint index : SV_DispatchThreadID) { contacts[index] = firstContact(queries[index]); }
