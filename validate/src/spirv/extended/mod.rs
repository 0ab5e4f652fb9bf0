//! Images, extended instruction sets, and the instructions of the larger extensions.

pub mod ext_inst;
mod graphs;
mod image;
mod mesh;
mod ray_signatures;
mod rays;
mod tensor_layouts;
mod tensors;

use super::Topic;

pub static TOPICS: &[&Topic] = &[
    &image::types::TOPIC,
    &image::TOPIC,
    &image::sampled::TOPIC,
    &image::access::TOPIC,
    &image::coordinates::TOPIC,
    &image::operands::TOPIC,
    &image::queries::TOPIC,
    &image::texel_pointers::TOPIC,
    &image::processing::TOPIC,
    &rays::TOPIC,
    &mesh::TOPIC,
    &tensors::TOPIC,
    &tensor_layouts::TOPIC,
    &graphs::TOPIC,
];
