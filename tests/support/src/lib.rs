//! What the test crates share: a validated device, and moving pixels to and from it.

#![expect(clippy::missing_safety_doc, reason = "the contract is that of `shader_runtime::vulkan`")]

use std::error::Error;
use std::sync::{Mutex, PoisonError};

use shader_runtime::ash::vk;
use shader_runtime::vulkan::{Barriers, Buffer, Headless, HeadlessOptions, Image, ImageUse, ImageView};
use shader_runtime::{ShaderData, ShaderType};

pub type Outcome<T = ()> = Result<T, Box<dyn Error>>;

/// Runs `test` on a device under validation. Any message fails it, a leak included, and so does having no device.
#[track_caller]
pub fn on_device(test: impl FnOnce(&Headless) -> Outcome) {
    on_device_with(HeadlessOptions::default(), test);
}

#[track_caller]
pub fn on_device_with(options: HeadlessOptions, test: impl FnOnce(&Headless) -> Outcome) {
    // NVIDIA's driver was seen to hang with devices of several tests alive at once.
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    // A real GPU's machine may have no layer. Saying so is the only way to run without it.
    let validation = std::env::var_os("SHADER_TEST_WITHOUT_VALIDATION").is_none();
    let gpu = Headless::with(&HeadlessOptions { validation, ..options });
    let gpu = gpu.unwrap_or_else(|error| panic!("{error}: run the tests with `cargo xtask test`"));
    let outcome = test(&gpu).map_err(|error| error.to_string());
    let messages = gpu.finish();
    assert!(messages.is_empty(), "validation messages:\n{}", messages.join("\n\n"));
    assert_eq!(outcome, Ok(()));
}

/// Fills the first level of a new image, and leaves it ready to be sampled.
pub fn upload<T: ShaderType>(gpu: &Headless, image: &Image, texels: &[T]) -> Outcome {
    let (staging, mut barriers) = (Buffer::new(gpu, texels)?, Barriers::new(gpu)?);
    // SAFETY: the image allows transfers, and the buffer outlives the run.
    unsafe {
        gpu.run(|commands| {
            barriers
                .discard(image.view())?
                .image(image.view(), ImageUse::TRANSFER_DESTINATION)?
                .flush(commands);
            let (layout, region) = (ImageUse::TRANSFER_DESTINATION.layout, image.copy_region(0));
            gpu.device().cmd_copy_buffer_to_image(
                commands,
                staging.raw(),
                image.view().image,
                layout,
                &[region],
            );
            barriers
                .image(image.view(), ImageUse::sampled(vk::PipelineStageFlags2::ALL_COMMANDS))?
                .flush(commands);
            Ok(())
        })?
    }
}

/// The texels of the first level of an image that `barriers` tracks.
pub fn download<T: ShaderData>(gpu: &Headless, barriers: &mut Barriers, image: &Image) -> Outcome<Vec<T>> {
    let desc = image.desc();
    let staging = Buffer::<T>::zeroed(gpu, (desc.extent.iter().product::<u32>() * desc.layers) as usize)?;
    barriers.image(image.mip(0), ImageUse::TRANSFER_SOURCE)?;
    // SAFETY: the image allows transfers, and the buffer outlives the run.
    unsafe {
        gpu.run(|commands| {
            barriers.flush(commands);
            let (layout, region) = (ImageUse::TRANSFER_SOURCE.layout, image.copy_region(0));
            gpu.device().cmd_copy_image_to_buffer(
                commands,
                image.view().image,
                layout,
                staging.raw(),
                &[region],
            );
        })?;
    }
    Ok(staging.read()?)
}

/// Clears `color` to zero and `depth` to one, and calls `draw` inside a pass that covers them.
pub unsafe fn render(
    gpu: &Headless,
    commands: vk::CommandBuffer,
    barriers: &mut Barriers,
    (color, depth): (&Image, Option<&Image>),
    draw: impl FnOnce(),
) -> Outcome {
    let mut attach = |view: ImageView, usage: ImageUse, clear: vk::ClearValue| -> Outcome<_> {
        barriers.discard(view)?.image(view, usage)?;
        let info = vk::RenderingAttachmentInfo::default().image_view(view.view).image_layout(usage.layout);
        Ok(info.load_op(vk::AttachmentLoadOp::CLEAR).clear_value(clear))
    };
    let colors = [attach(color.view(), ImageUse::COLOR_ATTACHMENT, vk::ClearValue::default())?];
    let far = vk::ClearValue { depth_stencil: vk::ClearDepthStencilValue { depth: 1.0, stencil: 0 } };
    let depth = depth
        .map(|depth| attach(depth.view(), ImageUse::DEPTH_ATTACHMENT, far))
        .transpose()?
        .unwrap_or_default();
    let [width, height, _] = color.desc().extent;
    let area = vk::Rect2D::from(vk::Extent2D { width, height });
    let viewport = vk::Viewport::default().width(width as f32).height(height as f32).max_depth(1.0);
    let info = vk::RenderingInfo::default()
        .render_area(area)
        .layer_count(1)
        .color_attachments(&colors)
        .depth_attachment(&depth);
    // SAFETY: the caller's contract.
    unsafe {
        barriers.flush(commands);
        gpu.device().cmd_set_viewport(commands, 0, &[viewport]);
        gpu.device().cmd_set_scissor(commands, 0, &[area]);
        gpu.device().cmd_begin_rendering(commands, &info);
        draw();
        gpu.device().cmd_end_rendering(commands);
    }
    Ok(())
}
