//! Draws the scene through wgpu. Bindings and vertex locations come from the WGSL's reflection.

use std::error::Error;

use shader_runtime::bytemuck::{self, bytes_of, cast_slice};
use shader_runtime::{Shader, Stage, Target, VertexLayout};
use wgpu::util::DeviceExt;
use wgpu::{BufferUsages, TextureUsages};

use crate::scene::{self, Corner, SIZE};
use crate::shaders;

type Outcome<T> = Result<T, Box<dyn Error>>;

const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;

pub struct WebGpu {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
}

impl WebGpu {
    pub fn new() -> Outcome<Self> {
        let adapter = pollster::block_on(wgpu::Instance::default().request_adapter(&Default::default()))?;
        let (device, queue) = pollster::block_on(adapter.request_device(&Default::default()))?;
        Ok(Self { device, queue })
    }

    /// The picture, with its top row first.
    pub fn draw(&self) -> Outcome<Vec<[u8; 4]>> {
        let stages = [Stage::Vertex, Stage::Pixel].map(|stage| shaders::CARD.shader(Target::Wgsl, stage));
        let [vertex, pixel] = stages;
        let (vertex, pixel) = (vertex?, pixel?);
        let pipeline = self.pipeline(&vertex, &pixel)?;

        let pose = self.buffer(bytes_of(&scene::pose().pack()), BufferUsages::UNIFORM);
        let lighting = self.buffer(bytes_of(&scene::lighting()), BufferUsages::UNIFORM);
        let corners = self.buffer(cast_slice(&scene::corners()), BufferUsages::VERTEX);
        let pattern = texture(2, TextureUsages::TEXTURE_BINDING);
        let pattern = self.device.create_texture_with_data(
            &self.queue,
            &pattern,
            Default::default(),
            cast_slice(&scene::PATTERN),
        );
        let pattern = pattern.create_view(&Default::default());
        let sampler = self.device.create_sampler(&wgpu::SamplerDescriptor {
            address_mode_u: wgpu::AddressMode::Repeat,
            address_mode_v: wgpu::AddressMode::Repeat,
            ..Default::default()
        });
        let entry = |shader: &Shader, name, resource| -> Outcome<_> {
            Ok(wgpu::BindGroupEntry { binding: shader.reflection.binding(name).ok_or(name)?.slot, resource })
        };
        let group = self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &pipeline.get_bind_group_layout(0),
            entries: &[
                entry(&vertex, "RootConstants", pose.as_entire_binding())?,
                entry(&pixel, "lighting", lighting.as_entire_binding())?,
                entry(&pixel, "pattern", wgpu::BindingResource::TextureView(&pattern))?,
                entry(&pixel, "point_wrap", wgpu::BindingResource::Sampler(&sampler))?,
            ],
        });

        let target = self
            .device
            .create_texture(&texture(SIZE, TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC));
        let mut commands = self.device.create_command_encoder(&Default::default());
        let view = target.create_view(&Default::default());
        let attachment = wgpu::RenderPassColorAttachment {
            view: &view,
            depth_slice: None,
            resolve_target: None,
            ops: Default::default(),
        };
        let mut pass = commands.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(attachment)],
            ..Default::default()
        });
        pass.set_pipeline(&pipeline);
        pass.set_bind_group(0, &group, &[]);
        pass.set_vertex_buffer(0, corners.slice(..));
        pass.draw(0..6, 0..1);
        drop(pass);
        self.read(commands, (SIZE * SIZE * 4) as usize, |commands, buffer| {
            let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(SIZE * 4), ..Default::default() };
            commands.copy_texture_to_buffer(
                target.as_image_copy(),
                wgpu::TexelCopyBufferInfo { buffer, layout },
                target.size(),
            );
        })
    }

    pub fn module(&self, shader: &Shader) -> wgpu::ShaderModule {
        let source = wgpu::ShaderSource::Wgsl(shader.source().unwrap_or_default().into());
        self.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: Some(shader.program), source })
    }

    pub fn buffer(&self, contents: &[u8], usage: BufferUsages) -> wgpu::Buffer {
        self.device.create_buffer_init(&wgpu::util::BufferInitDescriptor { label: None, contents, usage })
    }

    /// Runs `commands`, and gives the `bytes` that `copy` then puts in a buffer.
    pub fn read<T: bytemuck::Pod>(
        &self,
        mut commands: wgpu::CommandEncoder,
        bytes: usize,
        copy: impl FnOnce(&mut wgpu::CommandEncoder, &wgpu::Buffer),
    ) -> Outcome<Vec<T>> {
        let staging = self.buffer(&vec![0; bytes], BufferUsages::COPY_DST | BufferUsages::MAP_READ);
        copy(&mut commands, &staging);
        self.queue.submit([commands.finish()]);
        staging.map_async(wgpu::MapMode::Read, .., drop);
        self.device.poll(wgpu::PollType::wait_indefinitely())?;
        Ok(bytemuck::pod_collect_to_vec(&staging.get_mapped_range(..)?))
    }

    fn pipeline(&self, vertex: &Shader, pixel: &Shader) -> Outcome<wgpu::RenderPipeline> {
        let layouts = [VertexLayout::of::<Corner>()];
        let attributes: Vec<_> = VertexLayout::resolve(&layouts, vertex)?
            .into_iter()
            .map(|(input, _, attribute)| wgpu::VertexAttribute {
                format: wgpu::VertexFormat::Float32x2,
                offset: attribute.offset.into(),
                shader_location: input.location,
            })
            .collect();
        let array_stride = layouts[0].stride.into();
        Ok(self.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: None,
            layout: None,
            vertex: wgpu::VertexState {
                module: &self.module(vertex),
                entry_point: Some(&vertex.reflection.entry_name),
                compilation_options: Default::default(),
                buffers: &[Some(wgpu::VertexBufferLayout {
                    array_stride,
                    step_mode: Default::default(),
                    attributes: &attributes,
                })],
            },
            fragment: Some(wgpu::FragmentState {
                module: &self.module(pixel),
                entry_point: Some(&pixel.reflection.entry_name),
                compilation_options: Default::default(),
                targets: &[Some(FORMAT.into())],
            }),
            primitive: Default::default(),
            depth_stencil: None,
            multisample: Default::default(),
            multiview_mask: None,
            cache: None,
        }))
    }
}

fn texture(side: u32, usage: TextureUsages) -> wgpu::TextureDescriptor<'static> {
    wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width: side, height: side, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: FORMAT,
        usage,
        view_formats: &[],
        texture_binding_view_dimension: None,
    }
}
