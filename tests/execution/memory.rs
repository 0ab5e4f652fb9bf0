//! Buffers and variables: `run-memory.hlsl`.

use std::array::from_fn;

use ash::vk::{Filter, Format, ImageViewType};
use spvdx::{RegisterClass, TranslateOptions};

use crate::pipeline::{Pipeline, THREADS};
use crate::values::Value::Near;
use crate::values::{bits, compare, numbered, values};
use crate::vulkan::Resource::{Constants, Sampler, Storage, Texture, WritableTexels, WritableTexture};
use crate::vulkan::{Image, UNWRITTEN};

fn shader(entry: &str) -> Pipeline {
    Pipeline::of(&[&format!("run-memory.{entry}")])
}

/// Memory as the host sees it, by byte offset.
#[derive(Clone)]
struct Memory(Vec<u8>);

impl Memory {
    /// No two of its 16-bit parts are alike, and each word is an ordinary float.
    fn distinct(bytes: u32) -> Self {
        Self((0..bytes / 4).flat_map(|index| (0x4000_0007 + index * 0x1_0001).to_le_bytes()).collect())
    }

    fn words(&self) -> Vec<u32> {
        (0..self.0.len()).step_by(4).map(|at| self.word(at)).collect()
    }

    fn bytes<const N: usize>(&self, at: usize) -> [u8; N] {
        from_fn(|index| self.0[at + index])
    }

    fn word(&self, at: usize) -> u32 {
        u32::from_le_bytes(self.bytes(at))
    }

    fn vector<const N: usize>(&self, at: usize) -> [u32; N] {
        from_fn(|index| self.word(at + 4 * index))
    }

    fn shorts<const N: usize>(&self, at: usize) -> [u16; N] {
        from_fn(|index| u16::from_le_bytes(self.bytes(at + 2 * index)))
    }

    fn write(&mut self, at: usize, bytes: &[u8]) {
        self.0[at..][..bytes.len()].copy_from_slice(bytes);
    }
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn reference_cbuffer_layout() {
    let memory = Memory::distinct(256);
    shader("constants").bind("b2", Constants(memory.words())).check(&numbered(12), |[number, ..]| {
        let [three, two, four] = [3, 2, 4].map(|count| number as usize % count);
        values![
            [16 * three, 36].map(|at| memory.word(at)),
            [48, 64, 80].map(|column| memory.word(column + 4 * three)),
            [84, 92].map(|at| memory.word(at)),
            memory.vector::<3>(96 + 16 * two),
            memory.word(124),
            memory.vector::<3>(128 + 16 * two),
            memory.vector::<4>(160 + 16 * three),
            memory.word(160 + 16 * three + 4 * four),
            memory.shorts::<3>(208),
            [216, 232].map(|at| memory.vector::<2>(at)),
            true,
        ]
    });
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn reference_unaligned_vectors_and_mixed_widths() {
    const MIXED_BYTES: usize = 32;
    let memory = Memory::distinct(1200);
    let (mut written, mut mixed) = (memory.clone(), memory.clone());
    for (at, number) in (0..THREADS).zip(0u32..) {
        written.write(2 * at, &(number as u16 + 100).to_le_bytes());
        written.write(68 + 12 * at, [1, 2, 3].map(|more| (number + more).to_le_bytes()).as_flattened());
        written.write(456 + 8 * at, [9, number].map(u32::to_le_bytes).as_flattened());
        mixed.write(MIXED_BYTES * at + 8, &1u32.to_le_bytes());
        mixed.write(MIXED_BYTES * at + 18, &2u16.to_le_bytes());
    }
    for entry in ["raw", "raw.sm69"] {
        let bind = |pipeline: Pipeline, register| pipeline.bind(register, Storage(memory.words()));
        let done =
            ["t2", "u3", "t4", "u5"].into_iter().fold(shader(entry), bind).check_threads(&numbered(THREADS), |at| {
                values![
                    memory.vector::<2>(4 * at),
                    memory.vector::<3>(4 * at + 4),
                    memory.vector::<4>(4 * at + 8),
                    memory.shorts::<3>(2 * at),
                    memory.vector::<4>(8 * at),
                    memory.vector::<3>(12 * at),
                    [1200, 100, 12],
                    memory.shorts::<1>(MIXED_BYTES * at),
                    memory.vector::<3>(MIXED_BYTES * at + 4),
                    memory.shorts::<2>(MIXED_BYTES * at + 16),
                    memory.vector::<2>(MIXED_BYTES * at + 24),
                ]
            });
        assert_eq!(done.words("u3"), written.words(), "{entry}");
        assert_eq!(done.words("u5"), mixed.words(), "{entry}");
    }
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn reference_byte_offsets_wrap_at_32_bits() {
    let memory = Memory::distinct(32);
    let cases = [3, 0x8000_0005, 0x4000_0000].map(|word| [word, 0, 0, 0]);
    let pipeline = shader("flagged").bind("t2", Storage(memory.words()));
    pipeline.check(&cases, |[word, ..]| values![memory.word((word << 2) as usize)]);
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn reference_long_vectors() {
    let wave = |count, step: f32| (0..count).map(|index| (index as f32 * step).sin() / 2.0).collect::<Vec<_>>();
    let (weights, features) = (wave(8 * 16 + 8, 0.7), wave(THREADS * 16, 1.3));
    // `t0` and `u0` would share a binding.
    let mut options = TranslateOptions::default();
    options.shifts = vec![(RegisterClass::ReadOnly, 100)];
    let done = Pipeline::with_options(&["long-vectors"], &options)
        .bind("t0", Storage(bits(weights.clone())))
        .bind("u0", Storage(bits(features.clone())))
        .dispatch([1, 1, 1]);
    compare(features.chunks(16).zip(done.words("u0").chunks(16)).enumerate().map(|(thread, (input, words))| {
        let hidden: [_; 8] = from_fn(|row| {
            let sum: f32 = input.iter().zip(&weights[16 * row..]).map(|(value, weight)| value * weight).sum();
            Near(sum.tanh() * weights[8 * 16 + row] + sum.max(0.0))
        });
        (format!("thread {thread}"), words, values![hidden, input[8..].to_vec()])
    }));
}

type Matrix = [[f32; 3]; 2];

#[test]
#[ignore = "needs a Vulkan driver"]
fn reference_matrix_majors() {
    // Each word of either buffer holds its index, so a matrix is where it starts and how its rows and columns step.
    let counting = |count| bits((0..count).map(|index| index as f32));
    let matrix = |[start, row_step, column_step]: [usize; 3]| -> Matrix {
        from_fn(|row| from_fn(|column| (start + row * row_step + column * column_step) as f32))
    };
    let own = |thread: usize| [[12 * thread, 3, 1], [12 * thread + 6, 1, 2]].map(matrix);
    let pipeline = shader("majors").bind("b2", Constants(counting(20))).bind("u3", Storage(counting(12 * THREADS)));
    let done = pipeline.check_threads(&numbered(THREADS), |thread| {
        let x = thread as f32;
        let products = |both: [Matrix; 2]| {
            let times_vector = both.map(|rows| rows.map(|[a, b, c]| a * x + b * 2.0 - c * 3.0));
            values![
                times_vector,
                both.map(|[top, bottom]| [0, 1, 2].map(|column| x * top[column] + 2.0 * bottom[column]))
            ]
        };
        values![products([[0, 4, 1], [8, 1, 4]].map(matrix)), products(own(thread))]
    });
    let swapped = (0..THREADS).map(own).flat_map(|[[top, bottom], second]| {
        [second.concat(), (0..3).flat_map(|column| [top[column], bottom[column]]).collect()].concat()
    });
    assert_eq!(done.words("u3"), bits(swapped));
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn reference_atomics_and_compare_exchange() {
    // Each cell holds its thread's number, which is the comparand of the even threads only.
    let cells: Vec<_> = (0..THREADS as u32).collect();
    let operand = |thread: u32| (thread as i32 * 997 - 9001) as u32;
    let cases: Vec<_> = cells.iter().map(|&thread| [thread & !1, 500 + thread, operand(thread), 0]).collect();
    let exchanged: Vec<_> = cells.iter().map(|&thread| if thread & 1 == 0 { 500 + thread } else { thread }).collect();
    let operands = || cells.iter().map(|&thread| operand(thread));
    let signed = || operands().map(|word| word as i32);
    let image =
        Image { view: ImageViewType::TYPE_2D, format: Format::R32_UINT, size: [8, 4, 1], levels: vec![cells.clone()] };
    let done = shader("atomics")
        .bind("u2", Storage(cells.clone()))
        .bind("u3", Storage(vec![0, u32::MAX, 0, 0, u32::MAX, 0, 0, 0]))
        .bind("u4", WritableTexels(Format::R32_SINT, cells.clone()))
        .bind("u5", WritableTexture(image))
        .bind("u6", Storage(vec![0, 0]))
        .check_threads(&cases, |thread| values![[thread; 4], exchanged[thread], signed().min().unwrap()]);
    for register in ["u2", "u4", "u5"] {
        assert_eq!(done.words(register), exchanged, "{register}");
    }
    let sum: u64 = operands().map(u64::from).sum();
    let totals = [
        sum as u32,
        operands().fold(u32::MAX, |all, word| all & (word | 0xF0)),
        operands().fold(0, |all, word| all | word & 0xF0F),
        operands().fold(0, |all, word| all ^ word),
        operands().min().unwrap(),
        operands().max().unwrap(),
        signed().min().unwrap() as u32,
        signed().max().unwrap() as u32,
    ];
    assert_eq!(done.words("u3"), totals);
    assert_eq!(done.words("u6"), [sum as u32, (sum >> 32) as u32]);
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn reference_counters() {
    let done = (shader("counters").bind("u2", Storage(vec![UNWRITTEN; 40])).bind_counter("u2", 5))
        .bind("u3", Storage((100..140).collect()))
        .bind_counter("u3", 35)
        .bind("u4", Storage(vec![UNWRITTEN; THREADS]))
        .bind_counter("u4", 0)
        .check(&numbered(THREADS), |[number, ..]| values![number]);
    assert_eq!(["u2", "u3", "u4"].map(|register| done.counter(register)), [37, 3, 32]);
    assert_eq!(done.words("u2"), from_fn::<_, 40, _>(|at| if (5..37).contains(&at) { at as u32 } else { UNWRITTEN }));
    let mut appended = done.words("u4").to_vec();
    appended.sort_unstable();
    assert_eq!(appended, (103..135).collect::<Vec<_>>());
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn reference_local_static_and_groupshared_arrays() {
    shader("locals").check_threads(&numbered(THREADS), |n| {
        let mut tally = [1, 2, 3, 4];
        tally[n & 3] += [[2, 3, 5], [7, 11, 13]][n & 1][n % 3];
        values![
            if n % 3 == 1 { 99 } else { (4 + n % 4) * n },
            n >> (n % 5) & 1,
            tally[(n / 4) & 3],
            [(31 - n) as f32, 0.5],
            31 - n + 1 + n % 3,
            (n ^ 9) as f64 + 0.25,
            [1 + n % 2, 2 - n % 2],
        ]
    });
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn reference_non_uniform_indices() {
    let picture = |start: f32| {
        let levels = vec![bits([start, start + 4.0])];
        Texture(Image { view: ImageViewType::TYPE_2D, format: Format::R32_SFLOAT, size: [2, 1, 1], levels })
    };
    for entry in ["arrays", "arrays.sm66"] {
        let done = shader(entry)
            .bind_array("t3", (0..4).map(|index| Storage(vec![10 * index, 10 * index + 1])))
            .bind_array("b8", [70, 71].map(|value| Constants(vec![value, 0, 0, 0])))
            .bind_array("t2:1", [0.0, 10.0, 20.0].map(picture))
            .bind_array("s1:1", [Filter::NEAREST, Filter::LINEAR].map(|filter| Sampler(filter, None)))
            .bind_array("u10", vec![WritableTexels(Format::R32_UINT, vec![UNWRITTEN; 8]); 4])
            .check_threads(&numbered(THREADS), |n| {
                values![10 * (n & 3) + 1, 20, 70 + (n & 1), Near((10 * (n % 3) + (n & 1)) as f32)]
            });
        assert_eq!(done.words("u10"), from_fn::<_, THREADS, _>(|at| (at % 8 * 4 + at / 8) as u32), "{entry}");
    }
}
