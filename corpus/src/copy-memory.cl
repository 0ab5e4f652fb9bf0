// Copies of whole records, and of part of one.
// valid/copy-memory.spv: clang -c --target=spirv64 -cl-std=CL2.0 -O2
typedef struct { ulong key; float payload[30]; } Record;

kernel void gather(global const Record *records, global const uint *order, global Record *sorted, global char *previews) {
    size_t i = get_global_id(0);
    sorted[i] = records[order[i]];
    __builtin_memcpy(previews + i * 40, records[i].payload, 40);
}
