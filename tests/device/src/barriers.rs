//! Barrier tracking, judged by synchronisation validation.

use shader_runtime::ash::vk::{self, PipelineStageFlags2 as Stages};
use shader_runtime::vulkan::{Barriers, Buffer, Image, ImageDesc, ImageUse, PipelineDesc, PipelineFactory};
use test_support::on_device;

use crate::heap::AddOne;
use crate::{shaders, small_heap};

#[test]
fn only_hazards_get_a_barrier() {
    on_device(|gpu| unsafe {
        let (heap, mut barriers) = (small_heap(gpu)?, Barriers::new(gpu)?);
        let pipeline =
            PipelineFactory::new(gpu).with_heap(&heap).create(PipelineDesc::compute(shaders::heap::COPY))?;
        let buffers = [(); 4].map(|()| Buffer::<u32>::zeroed(gpu, 1).unwrap());
        // First use, read after write, a second read, and write after read.
        let steps = [(0, 1), (1, 2), (1, 3), (2, 0)].map(|(from, to)| AddOne {
            from: heap.register(buffers[from].slice()).unwrap(),
            to: heap.register(buffers[to].slice()).unwrap(),
            count: 1,
        });
        let counts = gpu.run(|commands| {
            heap.bind(commands, pipeline.bind_point());
            pipeline.bind(commands);
            steps.map(|step| {
                let count = barriers.table(&heap, &step, Stages::COMPUTE_SHADER).unwrap().flush(commands);
                pipeline.dispatch(commands, &step, [1, 1, 1]);
                count
            })
        })?;
        assert_eq!((counts, buffers[0].read()?), ([0, 1, 0, 1], vec![3]));
        Ok(())
    });
}

#[test]
fn one_level_cannot_have_two_layouts() {
    on_device(|gpu| unsafe {
        let desc = ImageDesc::new_2d(
            vk::Format::R32_SFLOAT,
            [2, 2],
            vk::ImageUsageFlags::SAMPLED | vk::ImageUsageFlags::STORAGE,
        );
        let (image, mut barriers) = (Image::new(gpu, ImageDesc { mips: 2, ..desc })?, Barriers::new(gpu)?);
        let (sampled, storage) =
            (ImageUse::sampled(Stages::COMPUTE_SHADER), ImageUse::storage(Stages::COMPUTE_SHADER));
        barriers.image(image.mip(0), sampled)?.image(image.mip(1), storage)?;
        assert!(
            barriers.image(image.view(), storage).is_err_and(|error| error.to_string().contains("at once"))
        );
        Ok(())
    });
}
