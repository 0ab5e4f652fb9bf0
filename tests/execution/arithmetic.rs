//! Arithmetic: `run-arithmetic.hlsl`.

use half::f16;

use crate::pipeline::{Pipeline, THREADS};
use crate::program;
use crate::values::Value::{self, Any, Near};
use crate::values::{bits, compare, pairs, values};
use crate::vulkan::Resource::{Constants, Storage};
use crate::vulkan::UNWRITTEN;

const EDGES: [u32; 10] = [0, 1, 6, 0x80, 0x7FFF, 0xF00D, 0x12_0400, 0x8000_0000, 0xFFFE_81FF, u32::MAX];

fn shader(entry: &str) -> Pipeline {
    Pipeline::of(&[&format!("run-arithmetic.{entry}")])
}

fn singles(floats: &[f32]) -> Vec<[u32; 4]> {
    floats.iter().map(|float| [float.to_bits(), 0, 0, 0]).collect()
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn reference_nan_in_min_max_saturate_and_comparisons() {
    let cases = pairs(&bits([f32::NAN, -2.5, 0.25, 3.0, f32::INFINITY, f32::NEG_INFINITY]));
    shader("nans").check(&cases, |words| {
        let [a, b, ..] = words.map(f32::from_bits);
        let saturated = if a.is_nan() { 0.0 } else { a.clamp(0.0, 1.0) };
        values![
            [a.min(b), a.max(b), saturated],
            [a != b, a == b, a < b, a >= b, a.is_nan(), a.is_infinite(), a.is_finite()]
        ]
    });
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn reference_rounding() {
    let cases = singles(&[0.5, 1.5, 2.5, -0.5, -1.5, -2.5, 2.75, -2.75, 0.499_999_97, 8_388_609.0, -7.0]);
    shader("rounding").check(&cases, |[word, ..]| {
        let a = f32::from_bits(word);
        let rounded = [a.round_ties_even(), a.floor(), a.ceil(), a.trunc(), a - a.floor()];
        values![rounded, a as i32, a.abs() as u32, word as i32 as f32, word as f32]
    });
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn reference_remainders_of_negatives() {
    let cases = pairs(&[-101, -7, -1, 2, 13, 100].map(|number: i32| number as u32));
    shader("remainders").check(&cases, |[x, y, ..]| {
        let (a, b) = (x as i32, y as i32);
        values![a % b, a / b, x % y, x / y, a % 8, a % -3, i64::from(a) * 3 % i64::from(b), Near((a % b) as f32)]
    });
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn reference_shift_counts_wrap() {
    shader("shifts").check(&pairs(&[0, 1, 31, 32, 33, 64, 70, 0x8000_0005, u32::MAX]), |[x, count, ..]| {
        let wide = u64::from(x) << 32 | 5;
        values![
            [x.wrapping_shl(count), x.wrapping_shr(count)],
            (x as i32).wrapping_shr(count),
            [wide.wrapping_shl(count), wide.wrapping_shr(count)],
            (wide as i64).wrapping_shr(count),
        ]
    });
}

/// HLSL's `firstbithigh`, which DXC makes of DXIL's count from the top.
fn highest(value: impl Into<i128>) -> u32 {
    let value: i128 = value.into();
    (if value < 0 { !value } else { value }).checked_ilog2().unwrap_or(u32::MAX)
}

fn lowest(value: impl Into<u64>) -> u32 {
    Some(value.into()).filter(|&value| value != 0).map_or(u32::MAX, u64::trailing_zeros)
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn reference_bit_operations() {
    shader("bits").check(&pairs(&EDGES), |[x, y, ..]| {
        let both = u64::from(y) << 32 | u64::from(x);
        let swapped = both.rotate_left(32);
        let differences = |start: usize| {
            let compared = x.to_le_bytes().into_iter().zip(swapped.to_le_bytes().into_iter().skip(start));
            let masked = compared.filter(|&(reference, _)| reference != 0);
            start as u32 + 1 + masked.map(|(reference, source)| u32::from(reference.abs_diff(source))).sum::<u32>()
        };
        values![
            [highest(x), highest(x as i32), lowest(x), x.count_ones(), x.reverse_bits()],
            [highest(both), highest(both as i64), lowest(both), both.count_ones()],
            [both.reverse_bits(), both.wrapping_add(swapped)],
            [x.min(y), x.max(y)],
            [(x as i32).min(y as i32), (x as i32).max(y as i32)],
            x.wrapping_mul(y).wrapping_add(7),
            [0, 1, 2, 3].map(differences),
        ]
    });
}

fn half_toward_zero(value: f32) -> u16 {
    let nearest = f16::from_f32(value);
    nearest.to_bits() - u16::from(nearest.to_f32().abs() > value.abs())
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn reference_half_unpack() {
    let floats = [0.0, 1.0, 1.0009, -1.0009, 0.1, 2.9999, 65519.0, 65536.0, -1e9, 6.1e-5, 1.1e-7, -4e-8, f32::INFINITY];
    let halves = [0x3C00, 0xABCD_C100, 0x7BFF, 0x0001, 0x83FF, 0x7C00, 0xFE00];
    let cases: Vec<_> = bits(floats).into_iter().zip(halves.into_iter().cycle()).map(|(x, y)| [x, y, 0, 0]).collect();
    shader("halves").check(&cases, |[float, half, ..]| {
        values![half_toward_zero(f32::from_bits(float)), f16::from_bits(half as u16).to_f32()]
    });
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn reference_minimum_precision() {
    let cases =
        [(-7, 50000), (9, 3), (-1, 65534), (-2000, 40001), (0, 32768)].map(|(x, y): (i32, _)| [x as u32, y, 0, 0]);
    let done = shader("minimum")
        .bind("b2", Constants(vec![2f32.to_bits(), -12i32 as u32, 41000, 0]))
        .bind("u3", Storage(vec![UNWRITTEN; 3 * THREADS]))
        .check(&cases, |[x, large, ..]| {
            let (small, index) = (x as i32, large as usize & 3);
            values![
                [small * -3 - 5, small >> 1],
                [small < -1, small == -7],
                small.max(-4),
                small as f32,
                [large / 3, large >> 2],
                [large > 40000, large == 50000],
                [large.min(45000), large | 0x8001],
                large as f32,
                if small < 0 { large } else { 60000 },
                [[-300, 2, -1, 7][index], [40000, 2, 65535, 7][index]],
                small as f32 * 0.5 + 2.0,
                [-12, 41000],
            ]
        });
    let records = cases.iter().zip(done.words("u3").chunks(3));
    compare(records.map(|(&[x, y, ..], record)| (format!("record {x}"), record, values![x as i32 as f32, x, y])));
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn reference_precise() {
    // The product's last bit is lost unless the operations are fused.
    let factor = 1.0 + 1.0 / 4096.0f32;
    let case = [factor, factor, -(factor * factor), 0.0];
    assert_ne!(factor.mul_add(factor, case[2]), 0.0);
    shader("unfused").check(&[case.map(f32::to_bits)], |words| {
        let [x, y, z, _] = words.map(f32::from_bits);
        values![x * y + z, y * x - z.abs(), (x + 16_777_216.0) - 16_777_216.0]
    });
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn reference_functions() {
    let cases = [[0.1, 0.7, 0.9, 0.3], [0.55, 0.2, 0.4, 0.6]].map(|case| case.map(f32::to_bits));
    let functions: [fn(f32) -> f32; _] = [
        f32::exp2,
        f32::log2,
        f32::exp,
        f32::sqrt,
        |x| x.sqrt().recip(),
        f32::sin,
        f32::cos,
        f32::tan,
        f32::asin,
        f32::acos,
        f32::atan,
        f32::sinh,
        f32::cosh,
        f32::tanh,
    ];
    for entry in ["functions", "functions.sm69"] {
        shader(entry).check(&cases, |words| {
            let all @ [x, y, z, w] = words.map(f32::from_bits);
            values![
                functions.map(|function| [x, y].map(function).map(Near)),
                [x * z + y * w, x * y + y * z + z * w, 2.0 * (x * w + y * z), x * z + y, y * w + x].map(Near),
                [all.iter().any(|&value| value > 0.8), all.iter().all(|&value| value > 0.15)],
            ]
        });
    }
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn reference_64_bits() {
    shader("wide").check(&pairs(&[3, 0x4000_0000, -5i32 as u32, 0xC000_0000]), |[first, second, ..]| {
        let (a, b) = (i64::from(first as i32) * 100_003, i64::from(second as i32));
        let (x, y) = (a as f64 + 0.25, f64::from_bits(0x4008_0000 << 32 | u64::from(second)));
        // Vulkan does not promise that `Fma` rounds once.
        let fused = if x.mul_add(y, x) == x * y + x { values![x * y + x] } else { vec![Any; 2] };
        values![
            [a.wrapping_mul(b), a / b],
            a as u64 / b as u64,
            a.min(b),
            (a as u64).max(b as u64),
            x * y,
            fused,
            [x.abs(), x.max(y), x.clamp(0.0, 1.0)],
            x as f32,
            x as i64,
        ]
    });
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn reference_16_and_8_bits() {
    shader("narrow").check(&pairs(&EDGES), |[x, y, ..]| -> Vec<Value> {
        let (a, b) = (x as i16, y as u16);
        let product = ((x & 15) as f32 - 4.0) * ((y & 15) as f32 - 4.0);
        let signed = |word: u32| word.to_le_bytes().map(|byte| i32::from(byte as i8));
        let unsigned = |word: u32| word.to_le_bytes().map(i32::from);
        let dot = |a: [i32; 4], b: [i32; 4]| a.iter().zip(b).map(|(a, b)| a * b).sum::<i32>();
        let spread = [x as i32, y as i32, a.into(), b.into()];
        let pack = |low, high| u32::from_le_bytes(spread.map(|value| value.clamp(low, high) as u8));
        values![
            a / -3,
            b.wrapping_add(40000),
            a >> 3,
            b >> 3,
            [highest(b), highest(a), lowest(b), a.count_ones()],
            [b.reverse_bits(), f16::from_f32(product + 0.5).to_bits()],
            2.0 * product + 0.25,
            [dot(signed(x), signed(y)) - 9, dot(unsigned(x), unsigned(y)) + 9],
            [signed(x), unsigned(x)],
            [pack(i32::MIN, i32::MAX), pack(-128, 127), pack(0, 255)],
        ]
    });
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn reference_operations_that_hlsl_cannot_spell() {
    let mut code = "%quotient = call %dx.types.twoi32 @dx.op.binaryWithTwoOuts.i32(i32 43, i32 %x, i32 %y)
        %r0 = extractvalue %dx.types.twoi32 %quotient, 0
        %r1 = extractvalue %dx.types.twoi32 %quotient, 1
        %difference = call %dx.types.i32c @dx.op.binaryWithCarryOrBorrow.i32(i32 45, i32 %x, i32 %y)
        %r2 = extractvalue %dx.types.i32c %difference, 0
        %borrow = extractvalue %dx.types.i32c %difference, 1
        %r3 = zext i1 %borrow to i32
        %r4 = call i32 @dx.op.tertiary.i32(i32 51, i32 %x, i32 %y, i32 -1412567295)
        %r5 = call i32 @dx.op.tertiary.i32(i32 52, i32 %x, i32 %y, i32 -1412567295)
        %r6 = call i32 @dx.op.quaternary.i32(i32 53, i32 %x, i32 %y, i32 -1412567295, i32 305419896)\n"
        .to_owned();
    code.extend((0..7).map(|index| program::put(index, &format!("r{index}"))));
    let pipeline = Pipeline::default().stage("text", program::translate(&(code + "ret void")));
    pipeline.check(&pairs(&[0, 1, 4, 12, 28, 31, 40, u32::MAX]), |[x, y, ..]| {
        let (source, base, width, offset) = (0xABCD_EF01u32, 0x1234_5678, x & 31, y & 31);
        let (mask, spare) = ((1 << width) - 1, 32 - width.min(32 - offset));
        let unsigned = source >> offset & mask;
        let signed = if width == 0 { 0 } else { (unsigned << spare) as i32 >> spare };
        values![
            [x.checked_div(y), x.checked_rem(y)].map(|result| result.unwrap_or(u32::MAX)),
            x.wrapping_sub(y),
            x < y,
            signed,
            unsigned,
            (source & mask) << offset | base & !(mask << offset),
        ]
    });
}
