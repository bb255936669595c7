//! OpenGL and OpenGL ES on headless EGL, bound from reflection alone.

use glow::HasContext;
use khronos_egl as egl;
use portable::scene::{self, Corner, SIZE};
use portable::shaders;
use shader_runtime::bytemuck::{bytes_of, cast_slice, pod_collect_to_vec};
use shader_runtime::{AddressMode, Filter, SamplerPreset, Shader, Stage, Target, VertexLayout};

const PLATFORM_SURFACELESS: egl::Enum = 0x31DD;

/// Makes a context current on this thread. The library stays loaded, since the context outlives the call.
fn context(target: Target) -> glow::Context {
    // SAFETY: the system's EGL, on a platform that takes no native display.
    unsafe {
        let egl = Box::leak(Box::new(egl::DynamicInstance::<egl::EGL1_5>::load_required().expect("libEGL")));
        let display = egl
            .get_platform_display(PLATFORM_SURFACELESS, egl::DEFAULT_DISPLAY, &[egl::ATTRIB_NONE])
            .unwrap();
        egl.initialize(display).unwrap();
        let (api, [major, minor]) =
            if target == Target::Essl { (egl::OPENGL_ES_API, [3, 1]) } else { (egl::OPENGL_API, [4, 3]) };
        egl.bind_api(api).unwrap();
        let config = egl
            .choose_first_config(display, &[egl::SURFACE_TYPE, egl::PBUFFER_BIT, egl::NONE])
            .unwrap()
            .unwrap();
        let version = [egl::CONTEXT_MAJOR_VERSION, major, egl::CONTEXT_MINOR_VERSION, minor, egl::NONE];
        let context = egl.create_context(display, config, None, &version).unwrap();
        egl.make_current(display, None, None, Some(context)).unwrap();
        glow::Context::from_loader_function(|name| {
            egl.get_proc_address(name).map_or(std::ptr::null(), |found| found as _)
        })
    }
}

unsafe fn use_program(gl: &glow::Context, stages: &[(u32, Shader)]) -> glow::Program {
    // SAFETY: a context is current.
    unsafe {
        let program = gl.create_program().unwrap();
        for (kind, stage) in stages {
            let shader = gl.create_shader(*kind).unwrap();
            gl.shader_source(shader, stage.source().unwrap());
            gl.compile_shader(shader);
            assert_eq!(gl.get_shader_info_log(shader), "");
            gl.attach_shader(program, shader);
        }
        gl.link_program(program);
        assert!(gl.get_program_link_status(program), "{}", gl.get_program_info_log(program));
        gl.use_program(Some(program));
        program
    }
}

unsafe fn buffer(gl: &glow::Context, kind: u32, bytes: &[u8]) -> Option<glow::Buffer> {
    // SAFETY: a context is current.
    unsafe {
        let buffer = gl.create_buffer().ok();
        gl.bind_buffer(kind, buffer);
        gl.buffer_data_u8_slice(kind, bytes, glow::STATIC_DRAW);
        buffer
    }
}

unsafe fn texture(gl: &glow::Context, side: i32, texels: Option<&[u8]>) -> Option<glow::Texture> {
    // SAFETY: a context is current, and the texels fill the texture.
    unsafe {
        let (texture, texels) = (gl.create_texture().ok(), glow::PixelUnpackData::Slice(texels));
        gl.bind_texture(glow::TEXTURE_2D, texture);
        gl.tex_image_2d(
            glow::TEXTURE_2D,
            0,
            glow::RGBA8 as i32,
            side,
            side,
            0,
            glow::RGBA,
            glow::UNSIGNED_BYTE,
            texels,
        );
        for filter in [glow::TEXTURE_MIN_FILTER, glow::TEXTURE_MAG_FILTER] {
            gl.tex_parameter_i32(glow::TEXTURE_2D, filter, glow::NEAREST as i32);
        }
        texture
    }
}

fn picture(target: Target) -> Vec<[u8; 4]> {
    let (gl, side) = (&context(target), SIZE as i32);
    let [vertex, pixel] =
        [Stage::Vertex, Stage::Pixel].map(|stage| shaders::CARD.shader(target, stage).unwrap());
    let mut pixels = vec![[0; 4]; (SIZE * SIZE) as usize];
    // SAFETY: a context is current, and every buffer is as long as its use.
    unsafe {
        let program = use_program(gl, &[(glow::VERTEX_SHADER, vertex), (glow::FRAGMENT_SHADER, pixel)]);
        gl.bind_framebuffer(glow::FRAMEBUFFER, gl.create_framebuffer().ok());
        gl.framebuffer_texture_2d(
            glow::FRAMEBUFFER,
            glow::COLOR_ATTACHMENT0,
            glow::TEXTURE_2D,
            texture(gl, side, None),
            0,
        );
        let (pose, lighting) = (scene::pose().pack(), scene::lighting());
        for (block, bytes) in [
            (vertex.reflection.root_constants().unwrap(), bytes_of(&pose)),
            (pixel.reflection.binding("lighting").unwrap(), bytes_of(&lighting)),
        ] {
            gl.uniform_block_binding(
                program,
                gl.get_uniform_block_index(program, &block.target_name).unwrap(),
                block.slot,
            );
            gl.bind_buffer_base(glow::UNIFORM_BUFFER, block.slot, buffer(gl, glow::UNIFORM_BUFFER, bytes));
        }
        let pattern = pixel.reflection.binding("pattern").unwrap();
        assert_eq!(SamplerPreset::of(pattern), Some(SamplerPreset::new(Filter::Point, AddressMode::Wrap)));
        gl.uniform_1_i32(
            Some(&gl.get_uniform_location(program, &pattern.target_name).unwrap()),
            pattern.slot as i32,
        );
        gl.active_texture(glow::TEXTURE0 + pattern.slot);
        texture(gl, 2, Some(scene::PATTERN.as_flattened()));

        gl.bind_vertex_array(gl.create_vertex_array().ok());
        buffer(gl, glow::ARRAY_BUFFER, cast_slice(&scene::corners()));
        let layouts = [VertexLayout::of::<Corner>()];
        for (input, _, attribute) in VertexLayout::resolve(&layouts, &vertex).unwrap() {
            let (width, stride, offset) =
                (attribute.width as i32, layouts[0].stride as i32, attribute.offset as i32);
            gl.vertex_attrib_pointer_f32(input.location, width, glow::FLOAT, false, stride, offset);
            gl.enable_vertex_attrib_array(input.location);
        }
        gl.viewport(0, 0, side, side);
        gl.clear(glow::COLOR_BUFFER_BIT);
        gl.draw_arrays(glow::TRIANGLES, 0, 6);
        let destination = glow::PixelPackData::Slice(Some(pixels.as_flattened_mut()));
        gl.read_pixels(0, 0, side, side, glow::RGBA, glow::UNSIGNED_BYTE, destination);
        assert_eq!(gl.get_error(), glow::NO_ERROR);
    }
    // OpenGL's first row is the bottom one.
    pixels.rchunks(SIZE as usize).flatten().copied().collect()
}

fn numbers(target: Target) -> Vec<f32> {
    let (gl, shader) = (&context(target), shaders::MATRICES.shader(target, Stage::Compute).unwrap());
    let (kind, input) = (glow::SHADER_STORAGE_BUFFER, crate::numbers());
    // SAFETY: a context is current, and the mapping is as long as the buffer.
    unsafe {
        use_program(gl, &[(glow::COMPUTE_SHADER, shader)]);
        gl.bind_buffer_base(kind, shader.reflection.bindings[0].slot, buffer(gl, kind, cast_slice(&input)));
        gl.dispatch_compute(1, 1, 1);
        gl.memory_barrier(glow::BUFFER_UPDATE_BARRIER_BIT);
        let mapped = gl.map_buffer_range(kind, 0, 4 * input.len() as i32, glow::MAP_READ_BIT);
        assert_eq!(gl.get_error(), glow::NO_ERROR);
        pod_collect_to_vec(std::slice::from_raw_parts(mapped, 4 * input.len()))
    }
}

#[test]
fn opengl_and_opengl_es_give_the_same_pixels_and_matrices() {
    // Vulkan goes first: its driver may need a newer C++ library than the one that Mesa's OpenGL would load.
    let expected = crate::vulkan_numbers();
    for target in [Target::Glsl, Target::Essl] {
        crate::assert_same_picture(target.name(), &picture(target));
        assert_eq!(numbers(target), expected, "{target}");
    }
}
