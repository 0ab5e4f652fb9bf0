//! The rows of "Logical addressing" in `docs/features.md`, and the layout and the choice of buffers.

use super::compute;
use crate::pipeline::THREADS;
use crate::values::{numbered, values};
use crate::vulkan::Resource::{Constants, Storage};

/// Words that hold their own number.
fn counting(words: u32) -> crate::vulkan::Resource {
    Storage((0..words).collect())
}

#[test]
#[ignore = "needs clang and a Vulkan driver"]
fn reference_gep_first_index() {
    let source = "
        struct Cell { uint key; uint2 values[3]; };
        static uint table[2][3] = { 1, 2, 3, 4, 5, 6 };
        MAIN {
            Cell cells[4];
            for (uint i = 0; i < 4; i++) {
                cells[i].key = i * 10;
                for (uint j = 0; j < 3; j++) cells[i].values[j] = uint2(i, j + words.x);
            }
            table[words.x % 2][1] = 9;
            put(cells[words.x % 4].key); putAll(cells[3 - words.x % 4].values[words.x % 3]); put(table[1][words.x % 3]);
        }";
    for pipeline in compute(source) {
        pipeline.check(&numbered(12), |[x, ..]| {
            values![[x % 4 * 10, 3 - x % 4, x % 3 + x, if x % 6 == 1 { 9 } else { 4 + x % 3 }]]
        });
    }
}

/// Four threads share each vector, so a store of more than one element would lose the others'.
#[test]
#[ignore = "needs clang and a Vulkan driver"]
fn reference_gep_byte_offset() {
    let source = "
        RWStructuredBuffer<uint4> shares : register(u3);
        MAIN {
            switch (thread % 4) {
                case 0: shares[thread / 4].x = 100 + thread; break;
                case 1: shares[thread / 4].y = 100 + thread; break;
                case 2: shares[thread / 4].z = 100 + thread; break;
                default: shares[thread / 4].w = 100 + thread;
            }
            put(words.x);
        }";
    for pipeline in compute(source) {
        let done = pipeline.bind("u3", counting(32)).check(&numbered(THREADS), |[x, ..]| values![x]);
        assert_eq!(done.words("u3"), Vec::from_iter(100..132));
    }
}

#[test]
#[ignore = "needs clang and a Vulkan driver"]
fn reference_pointer_casts() {
    let source = "
        RWStructuredBuffer<float4> floats : register(u3);
        RWStructuredBuffer<bool4> flags : register(u4);
        MAIN {
            putAll(asuint(floats[words.x]).xyz);
            put(flags[0].w); put(all(flags[1].yz));
        }";
    for pipeline in compute(source) {
        let pipeline = pipeline.bind("u3", Storage((0..8).map(|word| 0x4000_0000 + word).collect()));
        let pipeline = pipeline.bind("u4", Storage(vec![0, 0, 0, 1, 1, 1, 0, 1]));
        pipeline.check(&numbered(2), |[x, ..]| values![[0, 1, 2].map(|lane| 0x4000_0000 + 4 * x + lane), true, false]);
    }
}

#[test]
#[ignore = "needs clang and a Vulkan driver"]
fn reference_copy_memory() {
    let source = "
        struct Item { uint key; uint2 pair; uint list[2]; };
        RWStructuredBuffer<Item> items : register(u3);
        MAIN {
            Item locals[2] = { items[thread], items[thread] };
            locals[words.x % 2].list[1] = 999;
            Item copies[2] = locals;
            items[32 + thread] = copies[1];
            items[64 + thread] = items[thread];
            put(copies[1 - words.x % 2].list[1]);
        }";
    for pipeline in compute(source) {
        let done = pipeline.bind("u3", counting(480)).check(&numbered(THREADS), |[x, ..]| values![5 * x + 4]);
        let changed = (0..160).map(|word| if word % 10 == 9 { 999 } else { word });
        assert_eq!(done.words("u3"), Vec::from_iter((0..160).chain(changed).chain(0..160)));
    }
}

#[test]
#[ignore = "needs clang and a Vulkan driver"]
fn reference_long_vectors() {
    let source = "
        RWStructuredBuffer<vector<int, 8> > longs : register(u3);
        MAIN {
            vector<float, 8> floats = longs[thread];
            floats = mad(floats, floats, (vector<float, 8>)1) - abs(-floats);
            floats[words.x % 8] = 7;
            longs[thread] = floats;
            put(floats[7 - words.x % 8]);
        }";
    let computed = |word: u32| if word % 8 == word / 8 % 8 { 7 } else { word * word + 1 - word };
    for pipeline in compute(source) {
        let pipeline = pipeline.bind("u3", counting(256));
        let done = pipeline.check(&numbered(THREADS), |[x, ..]| values![computed(8 * x + 7 - x % 8) as f32]);
        assert_eq!(done.words("u3"), Vec::from_iter((0..256).map(computed)));
    }
}

#[test]
#[ignore = "needs clang and a Vulkan driver"]
fn reference_matrices() {
    let source = r#"
        typedef vector<int, 6> Six;
        Six multiply(int4, Six, int, int, int) __asm("llvm.matrix.multiply.v6i32.v4i32.v6i32");
        Six transpose(Six, int, int) __asm("llvm.matrix.transpose.v6i32");
        RWStructuredBuffer<int2x3> stored : register(u3);
        MAIN {
            int2x3 twice = stored[0] + stored[0];
            Six columns;
            for (int i = 0; i < 6; i++) columns[i] = twice[i % 2][i / 2];
            putAll(multiply(int4(1, 2, 3, words.x), columns, 2, 2, 3));
            putAll(transpose(columns, 2, 3));
        }"#;
    for pipeline in compute(source) {
        pipeline.bind("u3", counting(6)).check(&numbered(3), |[x, ..]| {
            let product = [0, 4, 8].map(|top| [top + 3 * (top + 2), 2 * top + x * (top + 2)]);
            values![product, [0, 4, 8, 2, 6, 10]]
        });
    }
}

/// clang counts 60 bytes for this struct, and Direct3D 56 with a gap before the `double`.
#[test]
#[ignore = "needs clang and a Vulkan driver"]
fn reference_structured_buffers_have_direct3ds_layout() {
    let source = "
        struct Particle { uint3 place; uint ages[2]; double mass; uint3 speed; uint tags[2]; };
        RWStructuredBuffer<Particle> particles : register(u3);
        RWStructuredBuffer<uint3> points : register(u4);
        MAIN {
            Particle particle = particles[thread];
            putAll(particle.place); putAll(particle.speed); put(particles[thread].tags[words.x % 2]);
            put(particles[thread].ages[words.x % 2 - 1 + words.y]); putAll(points[thread]);
            particles[32 + thread] = particles[thread];
            particles[32 + thread].tags[words.x % 2] = 999;
            uint count, stride;
            points.GetDimensions(count, stride);
            put(count);
        }";
    let cases: Vec<_> = (0..THREADS as u32).map(|x| [x, 1, 0, 0]).collect();
    for pipeline in compute(source) {
        let done = pipeline.bind("u3", counting(64 * 14)).bind("u4", counting(96)).check(&cases, |[x, ..]| {
            values![
                [0, 1, 2, 8, 9, 10, 11 + x % 2, 3 + x % 2].map(|word| 14 * x + word),
                [0, 1, 2].map(|it| 3 * x + it),
                32
            ]
        });
        let expected = |word: u32| match word % 14 {
            5 | 13 => 32 * 14 + word,
            tag if tag == 11 + word / 14 % 2 => 999,
            _ => word,
        };
        assert_eq!(done.words("u3")[32 * 14..], Vec::from_iter((0..32 * 14).map(expected)));
    }
}

#[test]
#[ignore = "needs clang and a Vulkan driver"]
fn reference_resources_in_variables() {
    let source = "
        RWStructuredBuffer<uint> low : register(u3);
        RWStructuredBuffer<uint> high : register(u4);
        uint read(RWStructuredBuffer<uint> both[2], uint index) { return both[0][index] + 10 * both[1][index]; }
        MAIN {
            RWStructuredBuffer<uint> both[2];
            both[0] = high;
            both[1] = low;
            RWStructuredBuffer<uint> chosen = low;
            if (words.x % 2) chosen = high;
            put(read(both, words.x)); put(chosen[words.x]);
        }";
    for pipeline in compute(source) {
        let pipeline = pipeline.bind("u3", counting(4)).bind("u4", Storage(vec![1000; 4]));
        pipeline.check(&numbered(4), |[x, ..]| values![1000 + 10 * x, if x % 2 == 1 { 1000 } else { x }]);
    }
}

/// At `-O3` the copy of a `Pair` is one word, which starts in the middle of another for every second thread.
#[test]
#[ignore = "needs clang and a Vulkan driver"]
fn reference_short_copies_at_odd_places() {
    let source = "
        struct Pair { uint16_t low, high; };
        struct Item { uint16_t key; Pair pair; };
        RWStructuredBuffer<Item> from : register(u3);
        RWStructuredBuffer<Item> to : register(u4);
        MAIN { to[thread].pair = from[31 - thread].pair; put(words.x); }";
    let packed =
        |half: &dyn Fn(u32) -> u32| Vec::from_iter((0..48).map(|word| half(2 * word) | half(2 * word + 1) << 16));
    for pipeline in compute(source) {
        let pipeline = pipeline.bind("u3", Storage(packed(&|half| half))).bind("u4", Storage(packed(&|_| 999)));
        let done = pipeline.check(&numbered(THREADS), |[x, ..]| values![x]);
        assert_eq!(done.words("u4"), packed(&|half| if half % 3 == 0 { 999 } else { 3 * (31 - half / 3) + half % 3 }));
    }
}

/// For the SPIR-V triple clang counts 20 bytes for each element, and `-O3` chooses between the pointers.
#[test]
#[ignore = "needs clang and a Vulkan driver"]
fn reference_choices_between_constant_arrays() {
    let source = "
        cbuffer Constants : register(b2) { uint3 first[3]; uint3 second[3]; }
        MAIN {
            uint one;
            if (words.x % 2) one = first[words.x % 3].y; else one = second[words.x % 3].z;
            put(one); putAll(words.x & 2 ? first[1] : second[2]);
        }";
    for pipeline in compute(source) {
        pipeline.bind("b2", Constants((0..24).collect())).check(&numbered(6), |[x, ..]| {
            values![
                x % 3 * 4 + if x % 2 == 1 { 1 } else { 14 },
                [0, 1, 2].map(|it| it + if x & 2 != 0 { 4 } else { 20 })
            ]
        });
    }
}

#[test]
#[ignore = "needs clang and a Vulkan driver"]
fn reference_static_variables_start_once() {
    let source = "
        uint next(uint first) { static uint counter = first; return counter++; }
        MAIN { put(next(words.x)); for (uint i = 0; i < 2 + words.y; i++) put(next(99)); }";
    for pipeline in compute(source) {
        pipeline.check(&numbered(4), |[x, ..]| values![[x, x + 1, x + 2]]);
    }
}

/// `-O3` takes the -1 out of the index, which leaves a constant that lies in the member before. With the triple of DXIL,
/// clang fails on such a constant buffer.
#[test]
#[ignore = "needs clang and a Vulkan driver"]
fn reference_an_index_less_one_stays_in_its_member() {
    let source = "
        struct Shifted { float3 first; float last; uint4 rows[4]; };
        cbuffer Table : register(b2) { Shifted table; };
        struct Padded { uint3 three; }; struct Full { uint a, b, c, d; }; struct Both { Padded padded[2]; Full full[4]; };
        RWStructuredBuffer<Full> fulls : register(u4);
        MAIN {
            int i = words.x;
            put(table.rows[i - 1].x);
            Both both = (Both)0;
            both.padded[words.y].three = 1;
            both.full[i - 1] = fulls[0];
            put(both.full[words.z].d + both.padded[words.y].three.x);
            Both bounded = (Both)0;
            bounded.padded[words.y].three = 1;
            bounded.full[(i & 7) - 1] = fulls[0];
            put(bounded.full[words.z].d + bounded.padded[words.y].three.x);
        }";
    for way in super::ways().filter(|way| way.platform == super::SPIRV) {
        let pipeline =
            way.pipeline(&[("compute", source)]).bind("b2", Constants((0..20).collect())).bind("u4", counting(4));
        pipeline.check(&[1, 2, 3, 4].map(|i| [i, i % 2, i - 1, 0]), |[i, ..]| values![[4 * i, 4, 4]]);
    }
}
