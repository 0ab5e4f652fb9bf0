//! Random reducible control flow, with phis, wave operations and DXC's form of `break`.

use std::fmt::Write;

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};

use crate::pipeline::{Pipeline, THREADS};
use crate::program::{put, translate};
use crate::values::{numbered, values};
use crate::vulkan::wave_size;

const MOST_BLOCKS: usize = 16;
const MULTIPLIER: u32 = 1_664_525;
/// After so many blocks a thread takes only first targets, which lie ahead.
const MOST_STEPS: u32 = 24;

/// Each block mixes a hash, by which it then chooses a target. One without targets puts the hash and returns.
struct Block {
    targets: Vec<usize>,
    /// An earlier block that dominates it, whose latest hash it mixes in.
    source: Option<usize>,
    has_wave_operation: bool,
    /// Its second target is never taken, and only keeps it in a loop.
    is_break: bool,
}

fn random_blocks(random: &mut TestRng) -> Vec<Block> {
    let count = random.random_range(2..=MOST_BLOCKS);
    let mut targets = vec![Vec::new(); count];
    (1..count).for_each(|block| targets[block - random.random_range(1..=block.min(3))].push(block));
    for (block, targets) in targets.iter_mut().enumerate().take(count - 1) {
        let more = [0, 1, 1, 1, 3][random.random_range(0..5)];
        targets.extend((0..more).map(|_| random.random_range(block + 1..count)));
    }
    // A mask of each block's dominators. Edges back to those keep the graph reducible, and the masks true.
    let mut dominators = vec![0u32; count];
    let mut block = |index: usize| {
        let predecessors = (0..index).filter(|&from| targets[from].contains(&index));
        let above = predecessors.map(|from| dominators[from]).reduce(|all, mask| all & mask).unwrap_or(0);
        dominators[index] = above | 1 << index;
        let choices: Vec<_> = (0..=index).filter(|block| dominators[index] >> block & 1 == 1).collect();
        let [source, header] = [(); 2].map(|()| choices[random.random_range(0..choices.len())]);
        let mut targets = targets[index].clone();
        let loops = !targets.is_empty() && random.random_bool(0.35);
        targets.extend(loops.then_some(header));
        let is_break = loops && targets.len() == 2 && random.random_bool(0.3);
        Block {
            targets,
            source: (source < index).then_some(source),
            has_wave_operation: random.random_bool(0.3),
            is_break,
        }
    };
    (0..count).map(&mut block).collect()
}

fn phi(blocks: &[Block], index: usize, name: &str, start: &str) -> String {
    let edges = blocks.iter().enumerate().flat_map(|(from, block)| block.targets.iter().map(move |&to| (from, to)));
    let pairs = edges.filter(|&(_, to)| to == index).map(|(from, _)| format!("[ %{name}{from}, %block{from} ]"));
    let pairs: Vec<_> = pairs.chain((index == 0).then(|| format!("[ {start}, %entry ]"))).collect();
    format!("%old.{name}{index} = phi i32 {}", pairs.join(", "))
}

fn terminator(block: &Block, i: usize) -> String {
    let label = |target: usize| format!("label %block{target}");
    let choice = format!(
        "%high{i} = lshr i32 %hash{i}, 16
        %drawn{i} = urem i32 %high{i}, {}
        %is.late{i} = icmp uge i32 %steps{i}, {MOST_STEPS}
        %choice{i} = select i1 %is.late{i}, i32 0, i32 %drawn{i}",
        block.targets.len()
    );
    match block.targets[..] {
        [] => format!(
            "%together{i} = call i32 @dx.op.waveAllOp(i32 135, i1 true)\n{}{}ret void",
            put(0, &format!("hash{i}")),
            put(1, &format!("together{i}"))
        ),
        [only] => format!("br {}", label(only)),
        [first, second] if block.is_break => format!(
            "%flag{i} = load i32, i32* getelementptr inbounds ([1 x i32], [1 x i32]* @dx.break.cond, i32 0, i32 0)
            %leaves{i} = icmp eq i32 %flag{i}, 0
            br i1 %leaves{i}, {}, {}",
            label(first),
            label(second)
        ),
        [first, second] => {
            format!(
                "{choice}\n%stays{i} = icmp eq i32 %choice{i}, 0\nbr i1 %stays{i}, {}, {}",
                label(first),
                label(second)
            )
        }
        [first, ref others @ ..] => {
            let cases: Vec<_> = (1..).zip(others).map(|(case, &to)| format!("i32 {case}, {}", label(to))).collect();
            format!("{choice}\nswitch i32 %choice{i}, {} [ {} ]", label(first), cases.join("\n"))
        }
    }
}

fn code(blocks: &[Block]) -> String {
    let mut code = "%lane = call i32 @dx.op.waveGetLaneIndex(i32 111)\nbr label %block0\n".to_owned();
    for (i, block) in blocks.iter().enumerate() {
        let source = block.source.map_or("%thread".to_owned(), |source| format!("%hash{source}"));
        // A lane that reads itself gets the same, whichever others are active.
        let hash = match block.has_wave_operation {
            true => format!("call i32 @dx.op.waveReadLaneAt.i32(i32 117, i32 %mixed{i}, i32 %lane)"),
            false => format!("add i32 %mixed{i}, 0"),
        };
        let phis = [phi(blocks, i, "hash", "%x"), phi(blocks, i, "steps", "0")].join("\n");
        let lines = format!(
            "%steps{i} = add i32 %old.steps{i}, 1
            %sum{i} = add i32 %old.hash{i}, {}
            %product{i} = mul i32 %sum{i}, {MULTIPLIER}
            %mixed{i} = xor i32 %product{i}, {source}
            %hash{i} = {hash}",
            i + 1
        );
        writeln!(code, "block{i}:\n{phis}\n{lines}\n{}", terminator(block, i)).unwrap();
    }
    code
}

/// The block in which a thread returns, and its hash there.
fn walk(blocks: &[Block], thread: u32) -> (usize, u32) {
    let (mut index, mut hash, mut latest, mut steps) = (0, thread, vec![0; blocks.len()], 0);
    loop {
        let block = &blocks[index];
        let source = block.source.map_or(thread, |source| latest[source]);
        hash = hash.wrapping_add(index as u32 + 1).wrapping_mul(MULTIPLIER) ^ source;
        (latest[index], steps) = (hash, steps + 1);
        if block.targets.is_empty() {
            return (index, hash);
        }
        let is_bound = block.is_break || steps >= MOST_STEPS;
        index = block.targets[if is_bound { 0 } else { (hash >> 16) as usize % block.targets.len() }];
    }
}

fn programs(count: usize) -> impl Iterator<Item = Vec<Block>> {
    let mut random = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
    (0..count).map(move |_| random_blocks(&mut random))
}

/// A translation validates its output, and the rules of structured control flow with it.
#[test]
fn random_control_flow_becomes_valid_spirv() {
    for blocks in programs(100) {
        let text = spvdx::disassemble(&translate(&code(&blocks)).bytes, &Default::default()).unwrap();
        let operations = blocks.iter().filter(|block| block.has_wave_operation).count();
        assert_eq!(text.matches("OpGroupNonUniformShuffle ").count(), operations, "none is copied or lost");
    }
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn reference_random_control_flow_keeps_values_and_reconverges() {
    for blocks in programs(16) {
        let code = code(&blocks);
        let ends: Vec<_> = (0..THREADS as u32).map(|thread| walk(&blocks, thread)).collect();
        Pipeline::default().stage(&code, translate(&code)).check_threads(&numbered(THREADS), |thread| {
            let (wave, (block, hash)) = (ends.chunks(wave_size()).nth(thread / wave_size()).unwrap(), ends[thread]);
            values![hash, wave.iter().filter(|end| end.0 == block).count()]
        });
    }
}
