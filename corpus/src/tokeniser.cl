// Counts words and numbers in text: bytes, a switch and a goto.
// valid/tokeniser.spv: clang -c --target=spirv64 -cl-std=CL1.2 -O1
kernel void count_tokens(global const uchar *text, global const ulong *lineStarts, volatile global uint *counts) {
    global const uchar *at = text + lineStarts[get_global_id(0)];
    uint words = 0, numbers = 0;
    for (;;) {
        uchar c = *at++;
        switch (c) {
        case 0: case '\n': goto done;
        case ' ': case '\t': continue;
        case '"':
            while (*at != '"') if (*at++ == 0) goto done;
            ++at;
            break;
        default:
            if (c >= '0' && c <= '9') ++numbers; else ++words;
            while (*at > ' ') ++at;
        }
    }
done:
    atomic_add(counts, words);
    atomic_max(counts + 1, numbers);
}
