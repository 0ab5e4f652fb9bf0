//! System values, signatures, derivatives and helper lanes: `run-stages.hlsl`, and the corpus files of those rows.

use ash::vk::Format;
use spvdx::TranslateOptions;

use crate::pipeline::Pipeline;
use crate::values::Value::{self, Near};
use crate::values::{bits, compare, values};
use crate::vulkan::Resource::{Constants, Storage};
use crate::vulkan::{Draw, TARGET_SIZE, UNWRITTEN, wave_size};

const FLOATS: Format = Format::R32G32B32A32_SFLOAT;
const INTEGERS: Format = Format::R32G32B32A32_UINT;
/// A triangle over the whole target, and the same with a different `w` at each corner.
pub const COVER: [[f32; 4]; 3] = [[-0.25, -0.25, 0.5, 1.0], [0.75, -0.25, 0.5, 1.0], [-0.25, 0.75, 0.5, 1.0]];
pub const RECEDING: [[f32; 4]; 3] = [[-0.25, -0.25, 0.5, 1.0], [1.5, -0.5, 1.0, 2.0], [-1.0, 3.0, 2.0, 4.0]];

pub fn triangle(corners: [[f32; 4]; 3], targets: usize) -> Draw {
    let vertices = corners.map(|corner| vec![corner]).to_vec();
    Draw { vertices, first_vertex: 0, instances: 0..1, targets: vec![FLOATS; targets] }
}

/// `expected` gives nothing for a pixel that is not drawn.
#[track_caller]
pub fn check_pixels(target: &[u32], expected: impl Fn(u32, u32) -> Option<Vec<Value>>) {
    compare((0..).zip(target.chunks(4)).map(|(index, pixel)| {
        let (x, y) = (index % TARGET_SIZE, index / TARGET_SIZE);
        (format!("pixel {x}, {y}"), pixel, expected(x, y).unwrap_or(values![[UNWRITTEN; 4]]))
    }));
}

pub fn centre(pixel: u32) -> f32 {
    pixel as f32 + 0.5
}

/// A value given at the corners of the covering triangle, interpolated in screen space.
pub fn across([first, second, third]: [f32; 3], x: u32, y: u32) -> f32 {
    first + ((second - first) * centre(x) + (third - first) * centre(y)) / (2 * TARGET_SIZE) as f32
}

fn stages(entries: &[&str]) -> Pipeline {
    let names: Vec<_> = entries.iter().map(|entry| format!("run-stages.{entry}")).collect();
    Pipeline::of(&names.iter().map(String::as_str).collect::<Vec<_>>())
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn reference_position_w_is_not_a_reciprocal() {
    let targets = stages(&["place", "position"]).draw(triangle(RECEDING, 1));
    check_pixels(&targets[0], |x, y| {
        Some(values![centre(x), centre(y), Near(0.5), Near(across([1.0, 0.5, 0.25], x, y).recip())])
    });
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn reference_invert_y() {
    let upper_half = [[-1.0, 0.0, 0.5, 1.0], [1.0, 0.0, 0.5, 1.0], [0.0, -1.0, 0.5, 1.0]];
    for invert_y in [false, true] {
        let mut options = TranslateOptions::default();
        options.invert_y = invert_y;
        let mut pipeline = Pipeline::with_options(&["run-stages.place", "run-stages.position"], &options);
        check_pixels(&pipeline.draw(triangle(upper_half, 1))[0], |x, y| {
            ((y >= TARGET_SIZE / 2) == invert_y).then(|| values![centre(x), centre(y), Near(0.5), Near(1.0)])
        });
    }
}

fn varyings(first_vertex: u32, instances: std::ops::Range<u32>) -> Vec<Vec<u32>> {
    let data = [[8.0, 21.0, 0.0, 6.0], [16.0, 22.0, 0.0, 6.0], [40.0, 23.0, 0.0, 6.0]];
    let mut vertices = vec![vec![[0.0; 4]; 3]; first_vertex as usize];
    vertices.extend(RECEDING.into_iter().zip(data).map(|(corner, data)| vec![corner, [-1.0; 4], data]));
    stages(&["vary", "some"]).draw(Draw { vertices, first_vertex, instances, targets: vec![FLOATS, INTEGERS, FLOATS] })
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn reference_stages_translated_apart_link_and_interpolate() {
    let targets = varyings(0, 0..1);
    check_pixels(&targets[0], |x, y| {
        let corrected = across([8.0, 16.0 / 2.0, 40.0 / 4.0], x, y) / across([1.0, 0.5, 0.25], x, y);
        Some(values![[corrected, across([8.0, 16.0, 40.0], x, y), 21.0, 1.0].map(Near)])
    });
    check_pixels(&targets[2], |x, _| {
        let row = (x % 2 * 2) as f32;
        Some(values![[row + 1.0, row + 2.0, 6.0, 1.0].map(Near)])
    });
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn reference_vertex_and_instance_ids_do_not_count_the_base() {
    // A flat value is the first vertex's, and the last of the three instances is drawn last.
    check_pixels(&varyings(5, 7..10)[1], |_, _| Some(values![[0, 2, 0, 0]]));
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn reference_clip_distances() {
    check_pixels(&stages(&["clipped", "position"]).draw(triangle(COVER, 1))[0], |x, y| {
        (x.min(y) >= TARGET_SIZE / 2).then(|| values![centre(x), centre(y), Near(0.5), Near(1.0)])
    });
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn reference_derivatives() {
    let targets = stages(&["place", "slopes"]).draw(triangle(COVER, 2));
    check_pixels(&targets[0], |x, y| Some(values![[centre(y), centre(x), 3.0, -5.0]]));
    check_pixels(&targets[1], |_, _| Some(values![[3.0, -5.0, 8.0, 1.0].map(Value::Float)]));
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn reference_discard_keeps_later_derivatives_and_stops_stores() {
    let mut pipeline = stages(&["place", "discards"]).bind("u0", Storage(vec![0; 16]));
    check_pixels(&pipeline.draw(triangle(COVER, 1))[0], |x, y| {
        let curved = |x| centre(x) * centre(x) * centre(y);
        (x != 1).then(|| values![curved(x | 1) - curved(x & !1), curved(x ^ 1), f32::from(x == 0), 0f32])
    });
    assert_eq!(pipeline.words("u0"), [1, 0, 1, 1].repeat(4));
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn reference_helper_lanes_are_in_quads_but_not_in_waves() {
    let targets = stages(&["place", "helpers"]).draw(triangle(COVER, 1));
    check_pixels(&targets[0], |x, y| ((x, y) == (1, 1)).then(|| values![[5f32, 501.0, 13.0, 7.0]]));
}

fn tinted(entries: &[&str]) -> Vec<u32> {
    let mut draw = triangle(COVER, 1);
    (draw.vertices.iter_mut().zip([1.0, 3.0, 7.0])).for_each(|(vertex, red)| vertex.push([red, 0.0, 0.0, 0.0]));
    stages(entries).draw(draw).remove(0)
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn reference_hull_and_domain_stages() {
    check_pixels(&tinted(&["tinted", "hull", "domain", "tint"]), |x, y| {
        let red = across([1.0, 3.0, 7.0], x, y);
        Some(values![[red, 10.0 * red, 3.0 + 70.0 + 2.0, 0.0].map(Near)])
    });
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn reference_geometry_stage() {
    check_pixels(&tinted(&["tinted", "geometry", "tint"]), |x, y| {
        Some(values![[across([1.0, 3.0, 7.0], x, y), 0.0, 0.0, 7.0].map(Near)])
    });
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn reference_semantics() {
    let done =
        Pipeline::of(&["semantics.compute"]).bind("u0", Storage(vec![UNWRITTEN; 3 * 16 * 4])).dispatch([3, 1, 1]);
    let thread = |index: u32| [index / 16 * 4 + 2 * (index % 4), 2 * (index / 4 % 2), 2 * (index / 8 % 2), 0];
    assert_eq!(done.words("u0"), (0..3 * 16).flat_map(thread).collect::<Vec<_>>());

    let vertices = COVER.map(|corner| vec![corner, [0.5, 0.25, 0.0, 0.0], [1.0, 2.0, 0.0, 0.0], [3.0, 4.0, 0.0, 0.0]]);
    let targets = vec![FLOATS, FLOATS, FLOATS, INTEGERS];
    let draw = Draw { vertices: vertices.to_vec(), first_vertex: 0, instances: 0..2, targets };
    let targets = Pipeline::of(&["semantics.vertex", "semantics.pixel"]).draw(draw);
    check_pixels(&targets[0], |_, _| Some(values![[1.0, 2.0, 3.0, 4.0].map(Near)]));
    check_pixels(&targets[1], |_, _| Some(values![Near(0.5), Near(0.25), [Value::Any; 2]]));
    check_pixels(&targets[3], |_, _| Some(values![1, [Value::Any; 3]]));
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn reference_entry_points() {
    let run = |entry: &str, colours: Vec<u32>| {
        let mut options = TranslateOptions::default();
        options.entry = Some(entry.to_owned());
        let pipeline = Pipeline::with_options(&["entry-points"], &options).bind("u1", Storage(colours));
        pipeline.dispatch([1, 1, 1]).words("u1").to_vec()
    };
    // One colour more than the group has threads, which must stay as it is.
    let cleared = run("clear", vec![UNWRITTEN; 4 * 1025]);
    assert_eq!(cleared, [vec![0; 4 * 1024], vec![UNWRITTEN; 4]].concat());
    let colours = |value: &dyn Fn(usize) -> f32| bits((0..256).flat_map(|index| [value(index); 4]).chain([-1.0; 4]));
    let average = |index| (index - index % wave_size()) as f32 + (wave_size() - 1) as f32 / 2.0;
    assert_eq!(run("average", colours(&|index| index as f32)), colours(&average));
}

/// In DXIL the block is a constant buffer, and stays one.
#[test]
#[ignore = "needs a Vulkan driver"]
fn reference_push_constants() {
    // A quarter turn, by columns; the offset, the depth, and the flag that mirrors x.
    let sprite = [bits([0.0, 1.0, 0.0, 0.0, -1.0, 0.0, 0.0625, -0.0625, 0.75]), vec![1, 0, 0]].concat();
    let corners = [[0.0, 0.0, 0.0, 0.0], [0.5, 0.0, 0.0, 0.0], [0.0, 0.5, 0.0, 0.0]];
    let mut pipeline = Pipeline::of(&["push-constants", "run-stages.position"]).bind("b0", Constants(sprite));
    // The corner lands at 2.75, 1.25 in pixels, and the triangle opens to the left and upward.
    check_pixels(&pipeline.draw(triangle(corners, 1))[0], |x, y| {
        (x < 3 && y < 1).then(|| values![centre(x), centre(y), Near(0.75), Near(1.0)])
    });
}
