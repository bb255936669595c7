//! Fixed-function state, and the creation of graphics pipelines.

use ash::vk;

use super::pipeline::Creation;
use super::{Error, Gpu, Result};
use crate::{ScalarKind, Shader, Stage, Vertex, VertexAttribute, VertexLayout};

/// Everything about a graphics pipeline but its shaders. The Vulkan structs are used as they are.
#[derive(Clone, Debug)]
pub struct GraphicsState {
    pub attachments: Attachments,
    /// By binding. Attributes are matched to the shader's inputs by semantic.
    pub vertex_buffers: Vec<VertexLayout>,
    /// With tessellation it is always a patch list.
    pub topology: vk::PrimitiveTopology,
    pub primitive_restart: bool,
    pub patch_control_points: u32,
    pub viewport_count: u32,
    pub rasterization: vk::PipelineRasterizationStateCreateInfo<'static>,
    pub multisample: vk::PipelineMultisampleStateCreateInfo<'static>,
    pub sample_mask: u64,
    pub depth_stencil: vk::PipelineDepthStencilStateCreateInfo<'static>,
    /// One for each colour attachment.
    pub blend: Vec<vk::PipelineColorBlendAttachmentState>,
    pub logic_op: Option<vk::LogicOp>,
    pub blend_constants: [f32; 4],
    /// Besides the viewport and the scissor, which are always dynamic.
    pub dynamic: Vec<vk::DynamicState>,
}

/// What a pipeline draws into.
#[derive(Clone, Debug)]
pub enum Attachments {
    /// Dynamic rendering. `UNDEFINED` means no depth or no stencil.
    Formats {
        colors: Vec<vk::Format>,
        depth: vk::Format,
        stencil: vk::Format,
        view_mask: u32,
    },
    RenderPass {
        render_pass: vk::RenderPass,
        subpass: u32,
    },
}

impl GraphicsState {
    /// Filled triangles, without culling, depth or blending, for dynamic rendering.
    pub fn new(colors: &[vk::Format]) -> Self {
        let none = vk::Format::UNDEFINED;
        Self::drawing_into(
            Attachments::Formats { colors: colors.into(), depth: none, stencil: none, view_mask: 0 },
            colors.len(),
        )
    }

    /// The same, for a subpass that has `color_count` colour attachments.
    pub fn in_render_pass(render_pass: vk::RenderPass, subpass: u32, color_count: usize) -> Self {
        Self::drawing_into(Attachments::RenderPass { render_pass, subpass }, color_count)
    }

    /// Adds a buffer with one `V` for each vertex.
    pub fn vertices<V: Vertex>(mut self) -> Self {
        self.vertex_buffers.push(VertexLayout::of::<V>());
        self
    }

    /// Adds a buffer with one `V` for each instance.
    pub fn instances<V: Vertex>(mut self) -> Self {
        self.vertex_buffers.push(VertexLayout::per_instance::<V>());
        self
    }

    /// Tests and writes depth.
    pub fn depth(mut self, format: vk::Format, compare: vk::CompareOp) -> Self {
        if let Attachments::Formats { depth, .. } = &mut self.attachments {
            *depth = format;
        }
        Self {
            depth_stencil: self
                .depth_stencil
                .depth_test_enable(true)
                .depth_write_enable(true)
                .depth_compare_op(compare),
            ..self
        }
    }

    pub fn cull(self, mode: vk::CullModeFlags, front_face: vk::FrontFace) -> Self {
        Self { rasterization: self.rasterization.cull_mode(mode).front_face(front_face), ..self }
    }

    /// Adds the source times `source` to the destination times `destination`, in every attachment.
    /// Alpha uses `ONE` in place of `source`.
    pub fn blending(mut self, source: vk::BlendFactor, destination: vk::BlendFactor) -> Self {
        for blend in &mut self.blend {
            *blend =
                blend.blend_enable(true).src_color_blend_factor(source).dst_color_blend_factor(destination);
            *blend = blend.src_alpha_blend_factor(vk::BlendFactor::ONE).dst_alpha_blend_factor(destination);
        }
        self
    }

    fn drawing_into(attachments: Attachments, color_count: usize) -> Self {
        Self {
            attachments,
            vertex_buffers: Vec::new(),
            topology: vk::PrimitiveTopology::TRIANGLE_LIST,
            primitive_restart: false,
            patch_control_points: 3,
            viewport_count: 1,
            rasterization: vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0),
            multisample: vk::PipelineMultisampleStateCreateInfo::default()
                .rasterization_samples(vk::SampleCountFlags::TYPE_1),
            sample_mask: u64::MAX,
            depth_stencil: vk::PipelineDepthStencilStateCreateInfo::default().max_depth_bounds(1.0),
            blend: vec![
                vk::PipelineColorBlendAttachmentState::default()
                    .color_write_mask(vk::ColorComponentFlags::RGBA);
                color_count
            ],
            logic_op: None,
            blend_constants: [0.0; 4],
            dynamic: Vec::new(),
        }
    }

    /// # Safety
    /// The state must be valid.
    pub(super) unsafe fn create(&self, creation: &Creation) -> Result<vk::Pipeline> {
        let Creation { gpu, shaders, .. } = *creation;
        let attributes = self.attributes(gpu, &shaders[0])?;
        let buffers = (0..).zip(&self.vertex_buffers).map(|(binding, buffer)| {
            let input_rate = if buffer.is_per_instance {
                vk::VertexInputRate::INSTANCE
            } else {
                vk::VertexInputRate::VERTEX
            };
            vk::VertexInputBindingDescription { binding, stride: buffer.stride, input_rate }
        });
        let buffers: Vec<_> = buffers.collect();
        let vertex_input = vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_binding_descriptions(&buffers)
            .vertex_attribute_descriptions(&attributes);
        let is_tessellated = shaders.iter().any(|shader| shader.stage == Stage::Hull);
        let topology = if is_tessellated { vk::PrimitiveTopology::PATCH_LIST } else { self.topology };
        let input_assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
            .topology(topology)
            .primitive_restart_enable(self.primitive_restart);
        let tessellation = vk::PipelineTessellationStateCreateInfo::default()
            .patch_control_points(self.patch_control_points);
        let viewport = vk::PipelineViewportStateCreateInfo::default()
            .viewport_count(self.viewport_count)
            .scissor_count(self.viewport_count);
        let sample_mask = [self.sample_mask as u32, (self.sample_mask >> 32) as u32];
        let multisample = self.multisample.sample_mask(&sample_mask);
        let blend = vk::PipelineColorBlendStateCreateInfo::default()
            .attachments(&self.blend)
            .logic_op_enable(self.logic_op.is_some())
            .logic_op(self.logic_op.unwrap_or_default())
            .blend_constants(self.blend_constants);
        let mut dynamic = vec![vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR];
        for state in &self.dynamic {
            if !dynamic.contains(state) {
                dynamic.push(*state);
            }
        }
        let dynamic = vk::PipelineDynamicStateCreateInfo::default().dynamic_states(&dynamic);

        let info = vk::GraphicsPipelineCreateInfo::default()
            .flags(creation.flags)
            .layout(creation.layout)
            .stages(creation.stages)
            .vertex_input_state(&vertex_input)
            .input_assembly_state(&input_assembly)
            .tessellation_state(&tessellation)
            .viewport_state(&viewport)
            .rasterization_state(&self.rasterization)
            .multisample_state(&multisample)
            .depth_stencil_state(&self.depth_stencil)
            .color_blend_state(&blend)
            .dynamic_state(&dynamic);
        let mut rendering = vk::PipelineRenderingCreateInfo::default();
        let info = match &self.attachments {
            Attachments::RenderPass { render_pass, subpass } => {
                info.render_pass(*render_pass).subpass(*subpass)
            }
            Attachments::Formats { colors, depth, stencil, view_mask } => {
                gpu.features().require(&shaders[0], ["dynamicRendering"])?;
                rendering = rendering
                    .color_attachment_formats(colors)
                    .depth_attachment_format(*depth)
                    .stencil_attachment_format(*stencil)
                    .view_mask(*view_mask);
                info.push_next(&mut rendering)
            }
        };
        // SAFETY: the caller's contract.
        Ok(unsafe { gpu.device().create_graphics_pipelines(creation.cache, &[info], None) }
            .map_err(|(_, error)| error)?[0])
    }

    fn attributes(&self, gpu: &Gpu, first: &Shader) -> Result<Vec<vk::VertexInputAttributeDescription>> {
        let mut attributes = Vec::new();
        for (input, binding, attribute) in VertexLayout::resolve(&self.vertex_buffers, first)? {
            // SAFETY: the `Gpu` was promised live handles.
            let features = |format| unsafe { gpu.instance().get_physical_device_format_properties(gpu.physical_device(), format) }.buffer_features;
            let format = vertex_format(attribute)
                .filter(|format| features(*format).contains(vk::FormatFeatureFlags::VERTEX_BUFFER));
            let cause = || {
                format!(
                    "this device has no vertex format for {}, which is {} of {}",
                    input.semantic, attribute.width, attribute.scalar
                )
            };
            let format = format.ok_or_else(|| Error::pipeline(first, cause()))?;
            attributes.push(vk::VertexInputAttributeDescription {
                location: input.location,
                binding,
                format,
                offset: attribute.offset,
            });
        }
        Ok(attributes)
    }
}

/// Vulkan numbers the formats of each size and width in a row, in a fixed order of kinds.
fn vertex_format(attribute: &VertexAttribute) -> Option<vk::Format> {
    use vk::Format as F;
    let (firsts, kinds) = match attribute.scalar.bytes {
        1 => ([F::R8_UNORM, F::R8G8_UNORM, F::R8G8B8_UNORM, F::R8G8B8A8_UNORM], 0),
        2 => ([F::R16_UNORM, F::R16G16_UNORM, F::R16G16B16_UNORM, F::R16G16B16A16_UNORM], 0),
        4 => ([F::R32_UINT, F::R32G32_UINT, F::R32G32B32_UINT, F::R32G32B32A32_UINT], 4),
        _ => ([F::R64_UINT, F::R64G64_UINT, F::R64G64B64_UINT, F::R64G64B64A64_UINT], 4),
    };
    let kind = match attribute.scalar.kind {
        ScalarKind::Unorm => 0,
        ScalarKind::Snorm => 1,
        ScalarKind::Uint => 4,
        ScalarKind::Sint => 5,
        ScalarKind::Float => 6,
    };
    Some(F::from_raw(firsts.get(attribute.width.checked_sub(1)? as usize)?.as_raw() + kind - kinds))
}
