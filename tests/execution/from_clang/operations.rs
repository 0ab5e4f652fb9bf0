//! The rows of "Shader operations" in `docs/features.md`.

use spvdx::Target;

use super::{PUSHED_REGISTER, SPIRV, compute, ways};
use crate::pipeline::{Pipeline, THREADS};
use crate::stages::{COVER, across, centre, check_pixels, triangle};
use crate::values::Value::{Float, Near};
use crate::values::{bits, numbered, values};
use crate::vulkan::Resource::{Constants, Storage};
use crate::vulkan::{PUSHED, wave_size};

const PLACE: (&str, &str) = ("vertex", "float4 main(float4 place : PLACE) : SV_Position { return place; }");

#[test]
#[ignore = "needs clang and a Vulkan driver"]
fn reference_group_barrier() {
    let source = r#"
        void GroupMemoryBarrier() INTRINSIC("group.memory.barrier");
        void DeviceMemoryBarrier() INTRINSIC("device.memory.barrier");
        void DeviceMemoryBarrierWithGroupSync() INTRINSIC("device.memory.barrier.with.group.sync");
        void AllMemoryBarrier() INTRINSIC("all.memory.barrier");
        void AllMemoryBarrierWithGroupSync() INTRINSIC("all.memory.barrier.with.group.sync");
        groupshared uint cells[32];
        RWStructuredBuffer<uint> board : register(u3);
        MAIN {
            cells[thread] = words.x * 3;
            GroupMemoryBarrier();
            GroupMemoryBarrierWithGroupSync();
            board[thread] = cells[31 - thread];
            DeviceMemoryBarrier();
            DeviceMemoryBarrierWithGroupSync();
            uint seen = board[(thread + 9) % 32];
            AllMemoryBarrier();
            AllMemoryBarrierWithGroupSync();
            put(seen);
        }"#;
    for pipeline in compute(source) {
        let pipeline = pipeline.bind("u3", Storage(vec![0; THREADS]));
        pipeline.check(&numbered(THREADS), |[x, ..]| values![(31 - (x + 9) % 32) * 3]);
    }
}

#[test]
#[ignore = "needs clang and a Vulkan driver"]
fn reference_wave_reduce() {
    let source = r#"
        int WaveActiveProduct(int) INTRINSIC("wave.product.i32");
        uint WaveActiveBitXor(uint) INTRINSIC("wave.reduce.xor.i32");
        uint WavePrefixSum(uint) INTRINSIC("wave.prefix.sum.i32");
        uint WaveReadLaneFirst(uint) INTRINSIC("wave.readlane.first.i32");
        uint QuadReadAcrossY(uint) INTRINSIC("quad.read.across.y.i32");
        uint QuadReadLaneAt(uint, uint) INTRINSIC("quad.read.lane.at.i32");
        bool QuadAll(bool) INTRINSIC("quad.all");
        MAIN {
            int x = int(words.x) - 3;
            put(WaveActiveSum(x)); put(WaveActiveMin(x)); put(WaveActiveMax(x));
            put(WaveActiveMin(uint(x))); put(WaveActiveMax(uint(x)));
            putAll(WaveActiveSum(float2(x, 0.5)));
            put(float(WaveActiveMax(half(x)))); put(float(WaveActiveSum(double(x))));
            put(int(WaveActiveMin(int16_t(x)))); put(int(WaveActiveSum(int64_t(x) << 32) >> 32));
            put(WaveActiveProduct(x | 1)); put(WaveActiveBitXor(words.x * words.x)); put(WavePrefixSum(2));
            put(WaveReadLaneFirst(words.x)); put(WaveReadLaneAt(words.x, 1)); put(WaveActiveCountBits(x < 0));
            put(QuadReadAcrossY(words.x)); put(QuadReadLaneAt(words.x, 3 - thread % 4)); put(QuadAll(x != 2));
            // Only the lanes that leave in one iteration take part.
            for (uint i = 0; i < 4 + words.y; i++) {
                if (words.x % 4 == i) { put(WaveActiveSum(1)); break; }
            }
        }"#;
    let size = wave_size() as u32;
    // At -O3 LLVM 22 has no tokens for the DXIL triple, and moves the last sum out of its loop.
    for (way, pipeline) in ways().zip(compute(source)) {
        pipeline.check(&numbered(THREADS), |[thread, ..]| {
            let lanes = thread / size * size..(thread / size + 1) * size;
            let xs = || lanes.clone().map(|lane| lane as i32 - 3);
            let (sum, least, most) = (xs().sum::<i32>(), lanes.start as i32 - 3, lanes.end as i32 - 4);
            let unsigned = [xs().map(|x| x as u32).min().unwrap(), xs().map(|x| x as u32).max().unwrap()];
            let product = xs().fold(1i32, |product, x| product.wrapping_mul(x | 1));
            let leaving = if way.platform == SPIRV { values![size / 4] } else { values![crate::values::Value::Any] };
            values![
                [sum, least, most],
                unsigned,
                [sum as f32, size as f32 / 2.0, most as f32, sum as f32],
                [least, sum, product],
                [
                    lanes.clone().fold(0, |all, lane| all ^ (lane * lane)),
                    thread % size * 2,
                    lanes.start,
                    lanes.start + 1
                ],
                xs().filter(|&x| x < 0).count(),
                [thread ^ 2, thread ^ 3],
                thread / 4 != 1,
                leaving,
            ]
        });
    }
}

#[test]
#[ignore = "needs clang and a Vulkan driver"]
fn reference_semantics() {
    let source = "
        [numthreads(32, 1, 1)]
        void main(uint3 thread : SV_DispatchThreadID, uint2 local : SV_GroupThreadID, uint3 group : SV_GroupID,
                  uint index : sv_groupindex) {
            put(begin(thread.x).x); putAll(thread); putAll(local); putAll(group); put(index);
        }";
    for pipeline in compute(source) {
        pipeline.check(&numbered(2 * THREADS), |[x, ..]| values![[x, x, 0, 0, x % 32, 0, x / 32, 0, 0, x % 32]]);
    }
    let built_in = "
        [[vk::ext_builtin_input(/* WorkgroupId */ 26)]] static const uint3 group;
        MAIN { putAll(group); put(group[words.y]); }";
    for pipeline in compute(built_in) {
        pipeline.check(&numbered(2 * THREADS), |[x, ..]| values![[x / 32, 0, 0, x / 32]]);
    }
    let position = "float4 main(float4 position : SV_Position) : SV_Target { return float4(position.xyz, 2); }";
    for way in ways() {
        let targets = way.pipeline(&[PLACE, ("pixel", position)]).draw(triangle(COVER, 1));
        check_pixels(&targets[0], |x, y| Some(values![centre(x), centre(y), Near(0.5), Float(2.0)]));
    }
    // For the DXIL triple, clang 22 crashes on a struct of outputs.
    let vertex = "
        struct Varying { float4 position : SV_Position; float shade : SHADE; };
        Varying main(float4 place : PLACE) { Varying varying = { place, place.x * 4 }; return varying; }";
    let pixel = "
        struct Varying { float4 position : SV_Position; float shade : SHADE; };
        struct Targets { float4 second : SV_Target1; float4 first : SV_Target0; };
        Targets main(Varying varying) { Targets both = { varying.shade.xxxx, varying.position.yxyx }; return both; }";
    for way in ways().filter(|way| way.platform == SPIRV) {
        let targets = way.pipeline(&[("vertex", vertex), ("pixel", pixel)]).draw(triangle(COVER, 2));
        check_pixels(&targets[0], |x, y| Some(values![[y, x, y, x].map(centre)]));
        check_pixels(&targets[1], |x, y| Some(values![[Near(across([-1.0, 3.0, -1.0], x, y)); 4]]));
    }
}

#[test]
#[ignore = "needs clang and a Vulkan driver"]
fn reference_entry_points() {
    let source = r#"
        struct Pair { float3 low; int high[2]; };
        export void scale(inout Pair pair, int factors[2], out uint sum) {
            factors[0] += 1;
            pair.high[1] *= factors[0];
            sum = pair.high[1] + pair.low.z;
        }
        [shader("compute")] [numthreads(32, 1, 1)] void first(uint thread : SV_DispatchThreadID) {
            Pair pair = { 1, 2, 3, 4, begin(thread).x };
            int factors[2] = { 6, 7 };
            uint sum;
            scale(pair, factors, sum);
            put(sum); put(pair.high[1]); put(factors[0]);
        }
        [shader("compute")] [numthreads(8, 2, 2)] void second(uint index : SV_GroupIndex, uint3 id : SV_GroupThreadID) {
            put(begin(index).x); putAll(id);
        }"#;
    for way in ways() {
        let ir = way.lower("library", source);
        spvdx::translate(&ir, way.target, &Default::default()).unwrap();
        let pipeline = |entry| Pipeline::default().stage(&format!("{way:?}"), way.translate(&ir, entry));
        pipeline("first").check(&numbered(THREADS), |[x, ..]| values![[7 * x + 3, 7 * x, 6]]);
        pipeline("second").check(&numbered(THREADS), |[x, ..]| values![[x, x % 8, x / 8 % 2, x / 16]]);
    }
}

#[test]
#[ignore = "needs clang and a Vulkan driver"]
fn reference_derivatives() {
    let pixel = "float4 main(float4 position : SV_Position) : SV_Target {
        float plane = 3 * position.x - 5 * position.y;
        return float4(ddx(plane), ddy_coarse(plane), fwidth(plane), ddx_fine(position.x * position.y));
    }";
    for way in ways() {
        let targets = way.pipeline(&[PLACE, ("pixel", pixel)]).draw(triangle(COVER, 1));
        check_pixels(&targets[0], |_, y| Some(values![[3.0, -5.0, 8.0, centre(y)].map(Float)]));
    }
}

#[test]
#[ignore = "needs clang and a Vulkan driver"]
fn reference_half_unpack() {
    let source = r#"
        uint f32tof16(float) __asm("llvm.dx.legacyf32tof16.f32");
        MAIN { putAll(f16tof32(words.xy)); put(f32tof16(f16tof32(words.x) * 2)); }"#;
    let halves = [(0x3c00, 1.0), (0xc500, -5.0), (0x3400, 0.25)];
    for pipeline in compute(source) {
        pipeline.check_threads(&halves.map(|(half, _)| [half, 0xabcd_0000 | half, 0, 0]), |thread| {
            values![[Float(halves[thread].1); 2], halves[thread].0 + 0x400]
        });
    }
}

#[test]
#[ignore = "needs clang and a Vulkan driver"]
fn reference_push_constants() {
    let source = "
        struct Pushed { uint3 three; uint one; uint several[3]; };
        [[vk::push_constant]] Pushed pushed;
        MAIN { putAll(pushed.three); put(pushed.one); put(pushed.several[words.x]); }";
    // For the DXIL triple, clang ignores the attribute.
    for way in ways().filter(|way| way.platform == SPIRV) {
        let mut pipeline = way.pipeline(&[("compute", source)]);
        if way.target == Target::Dxil {
            pipeline = pipeline.bind(PUSHED_REGISTER, Constants(PUSHED.to_vec()));
        }
        pipeline.check(&numbered(3), |[x, ..]| values![[10, 11, 12, 13, 14 + x]]);
    }
}

#[test]
#[ignore = "needs clang and a Vulkan driver"]
fn reference_cbuffer_layout() {
    let source = "
        struct Light { float3 colour; float range; float2 cone; };
        cbuffer Constants : register(b2) { float first; float weights[3]; float tail; float3 ends[2]; Light lights[2]; }
        MAIN {
            put(first); put(weights[words.x]); put(tail); putAll(ends[words.x]);
            put(lights[words.x].colour.y);
            float copy[3] = weights;
            put(copy[2 - words.x]);
        }";
    for pipeline in compute(source) {
        let pipeline = pipeline.bind("b2", Constants(bits((0..40).map(|word| word as f32))));
        pipeline.check(&numbered(2), |[x, ..]| {
            let words = [0, 4 + 4 * x, 13, 16 + 4 * x, 17 + 4 * x, 18 + 4 * x, 25 + 8 * x, 12 - 4 * x];
            values![words.map(|word| word as f32)]
        });
    }
}
