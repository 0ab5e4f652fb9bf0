//! Buffers, images and samplers, and the descriptors that name them.

use std::slice;

use ash::vk::{self, DescriptorType};
use spvdx::Descriptor;

use super::{Gpu, PUSHED};

#[derive(Clone)]
pub enum Resource {
    Constants(Vec<u32>),
    /// A raw or structured buffer, or a counter.
    Storage(Vec<u32>),
    Texels(vk::Format, Vec<u32>),
    WritableTexels(vk::Format, Vec<u32>),
    Texture(Image),
    WritableTexture(Image),
    /// It clamps, and takes the nearest level.
    Sampler(vk::Filter, Option<vk::CompareOp>),
}

#[derive(Clone)]
pub struct Image {
    pub view: vk::ImageViewType,
    pub format: vk::Format,
    /// The last is the depth of a 3D image, and the layers of any other.
    pub size: [u32; 3],
    /// The words of each level.
    pub levels: Vec<Vec<u32>>,
}

/// A resource on the device.
#[derive(Default)]
pub struct Object {
    kind: DescriptorType,
    /// An image's words pass through it too.
    pub buffer: vk::Buffer,
    mapped: Option<*const [u32]>,
    texels: vk::BufferView,
    image: vk::Image,
    copies: Vec<vk::BufferImageCopy>,
    pub view: vk::DescriptorImageInfo,
}

impl Object {
    pub fn words(&self) -> Vec<u32> {
        self.mapped.map_or(Vec::new(), |words| unsafe { (*words).to_vec() })
    }
}

impl Image {
    fn aspect(&self) -> vk::ImageAspectFlags {
        if self.format == vk::Format::D32_SFLOAT { vk::ImageAspectFlags::DEPTH } else { vk::ImageAspectFlags::COLOR }
    }

    fn extent_and_layers(&self, level: u32) -> (vk::Extent3D, u32) {
        let [width, height, depth] = self.size.map(|size| (size >> level).max(1));
        let (depth, layers) = if self.view == vk::ImageViewType::TYPE_3D { (depth, 1) } else { (1, self.size[2]) };
        (vk::Extent3D { width, height, depth }, layers)
    }

    fn copies(&self) -> Vec<vk::BufferImageCopy> {
        let copy = |mip_level: u32| {
            let (extent, layer_count) = self.extent_and_layers(mip_level);
            let before: usize = self.levels[..mip_level as usize].iter().map(|words| size_of_val(&words[..])).sum();
            let part =
                vk::ImageSubresourceLayers { aspect_mask: self.aspect(), mip_level, base_array_layer: 0, layer_count };
            vk::BufferImageCopy::default().buffer_offset(before as u64).image_subresource(part).image_extent(extent)
        };
        (0..self.levels.len() as u32).map(copy).collect()
    }

    fn create_info(&self, usage: vk::ImageUsageFlags) -> vk::ImageCreateInfo<'static> {
        let (extent, layers) = self.extent_and_layers(0);
        let (kind, flags) = match self.view {
            vk::ImageViewType::TYPE_1D | vk::ImageViewType::TYPE_1D_ARRAY => {
                (vk::ImageType::TYPE_1D, Default::default())
            }
            vk::ImageViewType::TYPE_3D => (vk::ImageType::TYPE_3D, Default::default()),
            vk::ImageViewType::CUBE => (vk::ImageType::TYPE_2D, vk::ImageCreateFlags::CUBE_COMPATIBLE),
            _ => (vk::ImageType::TYPE_2D, Default::default()),
        };
        (vk::ImageCreateInfo::default().flags(flags).image_type(kind).format(self.format).extent(extent))
            .mip_levels(self.levels.len() as u32)
            .array_layers(layers)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(usage | vk::ImageUsageFlags::TRANSFER_SRC | vk::ImageUsageFlags::TRANSFER_DST)
    }
}

impl Gpu {
    pub fn upload(&self, commands: vk::CommandBuffer, resource: &Resource) -> Object {
        use vk::{BufferUsageFlags as Buffer, ImageUsageFlags as Texture};
        let (kind, object) = match resource {
            Resource::Constants(words) => (DescriptorType::UNIFORM_BUFFER, self.buffer(words, Buffer::UNIFORM_BUFFER)),
            Resource::Storage(words) => (DescriptorType::STORAGE_BUFFER, self.buffer(words, Buffer::STORAGE_BUFFER)),
            Resource::Texels(format, words) => {
                (DescriptorType::UNIFORM_TEXEL_BUFFER, self.texels(*format, words, Buffer::UNIFORM_TEXEL_BUFFER))
            }
            Resource::WritableTexels(format, words) => {
                (DescriptorType::STORAGE_TEXEL_BUFFER, self.texels(*format, words, Buffer::STORAGE_TEXEL_BUFFER))
            }
            Resource::Texture(image) => (DescriptorType::SAMPLED_IMAGE, self.image(commands, image, Texture::SAMPLED)),
            Resource::WritableTexture(image) => {
                (DescriptorType::STORAGE_IMAGE, self.image(commands, image, Texture::STORAGE))
            }
            Resource::Sampler(filter, comparison) => (DescriptorType::SAMPLER, self.sampler(*filter, *comparison)),
        };
        Object { kind, ..object }
    }

    /// Makes an image's words readable once the commands have run.
    pub fn download(&self, commands: vk::CommandBuffer, Object { image, buffer, copies, .. }: &Object) {
        if !copies.is_empty() {
            unsafe { self.device.cmd_copy_image_to_buffer(commands, *image, vk::ImageLayout::GENERAL, *buffer, copies) }
        }
    }

    pub fn buffer(&self, words: &[u32], usage: vk::BufferUsageFlags) -> Object {
        let info = vk::BufferCreateInfo::default().size(size_of_val(words) as u64).usage(usage);
        let visible = vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
        unsafe {
            let buffer = self.device.create_buffer(&info, None).unwrap();
            let memory = self.allocate(self.device.get_buffer_memory_requirements(buffer), visible);
            self.device.bind_buffer_memory(buffer, memory, 0).unwrap();
            let start = self.device.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default()).unwrap();
            let mapped = slice::from_raw_parts_mut(start.cast(), words.len());
            mapped.copy_from_slice(words);
            Object { buffer, mapped: Some(mapped), ..Object::default() }
        }
    }

    fn texels(&self, format: vk::Format, words: &[u32], usage: vk::BufferUsageFlags) -> Object {
        let object = self.buffer(words, usage);
        let info = vk::BufferViewCreateInfo::default().buffer(object.buffer).format(format).range(vk::WHOLE_SIZE);
        Object { texels: unsafe { self.device.create_buffer_view(&info, None).unwrap() }, ..object }
    }

    pub fn image(&self, commands: vk::CommandBuffer, source: &Image, usage: vk::ImageUsageFlags) -> Object {
        let transfers = vk::BufferUsageFlags::TRANSFER_SRC | vk::BufferUsageFlags::TRANSFER_DST;
        let (staging, copies) = (self.buffer(&source.levels.concat(), transfers), source.copies());
        let whole = (vk::ImageSubresourceRange::default().aspect_mask(source.aspect()))
            .level_count(vk::REMAINING_MIP_LEVELS)
            .layer_count(vk::REMAINING_ARRAY_LAYERS);
        let layout = vk::ImageLayout::GENERAL;
        unsafe {
            let image = self.device.create_image(&source.create_info(usage), None).unwrap();
            let memory = self.allocate(self.device.get_image_memory_requirements(image), Default::default());
            self.device.bind_image_memory(image, memory, 0).unwrap();
            let change =
                [(vk::ImageMemoryBarrier2::default().image(image).subresource_range(whole).new_layout(layout))
                    .dst_stage_mask(vk::PipelineStageFlags2::TRANSFER)
                    .dst_access_mask(vk::AccessFlags2::TRANSFER_WRITE)];
            self.device.cmd_pipeline_barrier2(commands, &vk::DependencyInfo::default().image_memory_barriers(&change));
            self.device.cmd_copy_buffer_to_image(commands, staging.buffer, image, layout, &copies);
            self.barrier(commands);
            let info = vk::ImageViewCreateInfo::default().image(image).view_type(source.view).format(source.format);
            let view = self.device.create_image_view(&info.subresource_range(whole), None).unwrap();
            let view = vk::DescriptorImageInfo::default().image_view(view).image_layout(layout);
            Object { image, copies, view, ..staging }
        }
    }

    fn sampler(&self, filter: vk::Filter, comparison: Option<vk::CompareOp>) -> Object {
        let clamp = vk::SamplerAddressMode::CLAMP_TO_EDGE;
        let info = (vk::SamplerCreateInfo::default().min_filter(filter).mag_filter(filter).max_lod(vk::LOD_CLAMP_NONE))
            .address_mode_u(clamp)
            .address_mode_v(clamp)
            .address_mode_w(clamp)
            .compare_enable(comparison.is_some())
            .compare_op(comparison.unwrap_or_default());
        let sampler = unsafe { self.device.create_sampler(&info, None).unwrap() };
        Object { view: vk::DescriptorImageInfo::default().sampler(sampler), ..Object::default() }
    }

    pub fn descriptor_sets(&self, bound: &[(Descriptor, Vec<Object>)]) -> (vk::PipelineLayout, Vec<vk::DescriptorSet>) {
        let last = bound.iter().map(|(place, _)| place.set).max().unwrap_or(0);
        let in_set = |set| bound.iter().filter(move |(place, _)| place.set == set);
        let (layouts, sets): (Vec<_>, _) = (0..=last).map(|set| self.descriptor_set(in_set(set).collect())).unzip();
        let pushed =
            [vk::PushConstantRange::default().stage_flags(vk::ShaderStageFlags::ALL).size(size_of_val(&PUSHED) as u32)];
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&layouts).push_constant_ranges(&pushed);
        (unsafe { self.device.create_pipeline_layout(&info, None).unwrap() }, sets)
    }

    fn descriptor_set(&self, bound: Vec<&(Descriptor, Vec<Object>)>) -> (vk::DescriptorSetLayout, vk::DescriptorSet) {
        let describe = |(place, array): &&(Descriptor, Vec<Object>)| {
            let size = vk::DescriptorPoolSize { ty: array[0].kind, descriptor_count: array.len() as u32 };
            let binding = vk::DescriptorSetLayoutBinding::default().binding(place.binding).descriptor_type(size.ty);
            (binding.descriptor_count(size.descriptor_count).stage_flags(vk::ShaderStageFlags::ALL), size)
        };
        let (bindings, sizes): (Vec<_>, Vec<_>) = bound.iter().map(describe).unzip();
        unsafe {
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            let layouts = [self.device.create_descriptor_set_layout(&info, None).unwrap()];
            let info = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes);
            let pool = self.device.create_descriptor_pool(&info, None).unwrap();
            let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts);
            let set = self.device.allocate_descriptor_sets(&info).unwrap()[0];
            for (place, array) in bound {
                for (index, object) in (0..).zip(array) {
                    // Vulkan reads only the one of the three that suits the type.
                    let buffer = [vk::DescriptorBufferInfo::default().buffer(object.buffer).range(vk::WHOLE_SIZE)];
                    let write = (vk::WriteDescriptorSet::default().dst_set(set).dst_binding(place.binding))
                        .dst_array_element(index)
                        .descriptor_type(object.kind)
                        .buffer_info(&buffer)
                        .image_info(slice::from_ref(&object.view))
                        .texel_buffer_view(slice::from_ref(&object.texels));
                    self.device.update_descriptor_sets(&[write], &[]);
                }
            }
            (layouts[0], set)
        }
    }
}
