//! Typed buffers, textures and samplers: `run-textures.hlsl`.

use std::array::from_fn;

use ash::vk::{CompareOp, Filter, Format, ImageViewType as View};

use crate::pipeline::{Pipeline, THREADS};
use crate::stages::{COVER, check_pixels, triangle};
use crate::values::Value::Near;
use crate::values::{bits, numbered, values};
use crate::vulkan::Image;
use crate::vulkan::Resource::{self, Sampler, Texels, Texture, WritableTexels, WritableTexture};

/// Each component says where it is.
fn texel([x, y, z]: [u32; 3], level: u32) -> [f32; 4] {
    from_fn(|component| (level * 10_000 + z * 1000 + y * 100 + x * 10 + component as u32) as f32)
}

fn image(view: View, size: [u32; 3], levels: u32) -> Image {
    let level = |level: u32| {
        let (width, height) = (size[0] >> level, (size[1] >> level).max(1));
        let place = |index| [index % width, index / width % height, index / width / height];
        bits((0..width * height * size[2]).flat_map(|index| texel(place(index), level)))
    };
    Image { view, format: Format::R32G32B32A32_SFLOAT, size, levels: (0..levels).map(level).collect() }
}

fn plane() -> Resource {
    Texture(image(View::TYPE_2D, [8, 4, 1], 3))
}

fn with_textures(entry: &str) -> Pipeline {
    (Pipeline::of(&[&format!("run-textures.{entry}")]).bind("t2", plane()))
        .bind("t3", Texture(image(View::TYPE_2D_ARRAY, [8, 4, 3], 2)))
        .bind("t4", Texture(image(View::TYPE_3D, [8, 4, 2], 1)))
}

fn low_bits(number: u32) -> [u32; 3] {
    from_fn(|bit| number >> bit & 1)
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn reference_texture_loads_and_sizes() {
    with_textures("loads")
        .bind("t5", Texture(image(View::TYPE_1D_ARRAY, [4, 1, 5], 2)))
        .bind("t8", Texels(Format::R32G32_SINT, (-8..10).map(|number: i32| number as u32).collect()))
        .check(&numbered(8), |[number, ..]| {
            let [x, y, z] = low_bits(number);
            values![
                [
                    texel([x, y, 0], z),
                    texel([x + 2, y, 0], 0),
                    texel([x, y, 2], z),
                    texel([x, y, z], 0),
                    texel([x, 0, y], z)
                ],
                [2 * number as i32 - 8, 2 * number as i32 - 7],
                [8 >> z, 4 >> z, 3, 8 >> z, 4 >> z, 3, 2],
                [8, 4, 2, 4, 5, 2, 9],
            ]
        });
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn reference_samples_gathers_and_comparisons() {
    let depth = |x: u32, y: u32| (y * 8 + x) as f32 / 32.0;
    let levels = vec![bits((0..32).map(|index| depth(index % 8, index / 8)))];
    with_textures("samples")
        .bind("t6", Texture(image(View::CUBE, [1, 1, 6], 1)))
        .bind("t7", Texture(Image { view: View::TYPE_2D, format: Format::D32_SFLOAT, size: [8, 4, 1], levels }))
        .bind("s9", Sampler(Filter::NEAREST, None))
        .bind("s10", Sampler(Filter::NEAREST, Some(CompareOp::LESS)))
        .check(&numbered(8), |[number, ..]| {
            let [x, y, z] = low_bits(number);
            let footprint = |x, y| [[x, y + 1], [x + 1, y + 1], [x + 1, y], [x, y]];
            let gather = |x, y, component: usize| footprint(x, y).map(|[x, y]| texel([x, y, 0], 0)[component]);
            values![
                [texel([x + 3, y + 1, 0], 0), texel([x, y, 0], 1), texel([x, y, 0], 1)],
                [texel([x, y, z + 1], 0), texel([x, y, z], 0), texel([0, 0, 2 + z], 0)],
                [gather(x, y, 1), gather(x + 2, y + 1, 3), gather(x + z, y, 0)],
                f32::from(0.1 < depth(x, y)),
                footprint(x, y).map(|[x, y]| f32::from(0.28 < depth(x, y))),
            ]
        });
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn reference_typed_stores() {
    let done = Pipeline::of(&["run-textures.stores"])
        .bind("u2", WritableTexture(image(View::TYPE_2D_ARRAY, [4, 4, 2], 1)))
        .bind("u3", WritableTexels(Format::R32_SINT, (0..THREADS as u32).collect()))
        .check(&numbered(THREADS), |_| values![[4, 4, 2]]);
    let texels =
        (0..THREADS as u32).flat_map(|index| texel([index & 3, index >> 2 & 3, index >> 4], 0).into_iter().rev());
    assert_eq!(done.words("u2"), bits(texels.map(|value| value + 0.5)));
    assert_eq!(done.words("u3"), from_fn::<_, THREADS, _>(|index| (index as u32).wrapping_neg()));
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn reference_implicit_levels_of_detail() {
    let pipeline = Pipeline::of(&["run-stages.place", "run-textures.implicit"]);
    let targets = pipeline.bind("t2", plane()).bind("s9", Sampler(Filter::NEAREST, None)).draw(triangle(COVER, 1));
    check_pixels(&targets[0], |x, y| {
        let (sampled, biased) = (texel([x, y.min(1), 0], 1), texel([2 * x + 1, (2 * y + 1).min(3), 0], 0));
        Some(values![sampled[0], biased[0], Near(3.0), Near(2.0)])
    });
}
