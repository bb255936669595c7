//! Every kind of handle, and the life of a slot.

use shader_runtime::ash::vk::{self, Format, ImageViewType as View};
use shader_runtime::vulkan::{Barriers, Buffer, Error, Heap, HeapCapacity, Image, ImageDesc};
use shader_runtime::{AddressMode, Filter, SamplerPreset, prelude::*};
use test_support::{Outcome, download, on_device, upload};

use crate::shaders::heap as programs;
use crate::{dispatch, small_heap};

#[shader_struct]
struct Textured {
    scale: f32,
    texture: Texture2D,
}

#[shader_struct(table)]
struct EveryHandle {
    results: RwStructuredBuffer<f32>,
    flat: [Texture2D; 4],
    layered: Texture2DArray,
    volume: Texture3D<f32>,
    cube: TextureCube,
    cubes: TextureCubeArray,
    depth: Texture2D<f32>,
    sampler: Sampler,
    comparison: ComparisonSampler,
    raw: RawBuffer,
    elements: StructuredBuffer<Textured>,
    color: RwTexture2D,
    counts: RwTexture2D<u32>,
    small_integers: RwTexture2D<u32>,
    written_layers: RwTexture2DArray<f32>,
    written_volume: RwTexture3D<f32>,
    written_raw: RwRawBuffer,
    appended: AppendBuffer<u32>,
}

#[shader_struct(table)]
pub struct AddOne {
    pub from: StructuredBuffer<u32>,
    pub to: RwStructuredBuffer<u32>,
    pub count: u32,
}

#[test]
fn each_handle_reaches_its_resource() {
    on_device(|gpu| unsafe {
        // Each image is one texel wide and high, with `count` layers or slices.
        let image = |view_type, format, count, usage| {
            let (depth, layers) = if view_type == View::TYPE_3D { (count, 1) } else { (1, count) };
            Image::new(
                gpu,
                ImageDesc {
                    view_type,
                    extent: [1, 1, depth],
                    layers,
                    ..ImageDesc::new_2d(format, [1, 1], usage)
                },
            )
        };
        let sampled = |view_type, format, texels: &[f32]| -> Outcome<Image> {
            let image = image(view_type, format, texels.len() as u32, vk::ImageUsageFlags::SAMPLED)?;
            upload(gpu, &image, texels).map(|()| image)
        };
        let floats = |view_type, texels: &[f32]| sampled(view_type, Format::R32_SFLOAT, texels);
        let storage =
            |view_type, format, count| image(view_type, format, count, vk::ImageUsageFlags::STORAGE);
        let flat =
            [floats(View::TYPE_2D, &[1.0])?, floats(View::TYPE_2D, &[2.0])?, floats(View::TYPE_2D, &[3.0])?];
        let (layered, volume) =
            (floats(View::TYPE_2D_ARRAY, &[0.0, 4.0])?, floats(View::TYPE_3D, &[4.0, 6.0])?);
        let (cube, cubes) =
            (floats(View::CUBE, &[6.0; 6])?, floats(View::CUBE_ARRAY, [[0.0; 6], [7.0; 6]].as_flattened())?);
        let depth = sampled(View::TYPE_2D, Format::D32_SFLOAT, &[0.5])?;
        let (color, counts) = (
            storage(View::TYPE_2D, Format::R8G8B8A8_UNORM, 1)?,
            storage(View::TYPE_2D, Format::R32_UINT, 1)?,
        );
        let (small, layers) = (
            storage(View::TYPE_2D, Format::R8_UINT, 1)?,
            storage(View::TYPE_2D_ARRAY, Format::R32_SFLOAT, 2)?,
        );
        let slices = storage(View::TYPE_3D, Format::R32_SFLOAT, 2)?;
        let (results, raw, written) = (
            Buffer::<f32>::zeroed(gpu, 13)?,
            Buffer::new(gpu, &[0.0, 10.0f32])?,
            Buffer::<u32>::zeroed(gpu, 1)?,
        );
        let (items, counter) = (Buffer::<u32>::zeroed(gpu, 4)?, Buffer::<u32>::zeroed(gpu, 1)?);

        let heap = Heap::new(gpu, HeapCapacity::default())?;
        let third = heap.register(flat[2].view())?;
        let elements = Buffer::new(gpu, &[Textured::new(5.0, third)])?;
        let room_for_three = shader_runtime::vulkan::BufferSlice::new(items.raw(), 0, 3);
        let table = EveryHandle {
            results: heap.register(results.slice())?,
            flat: [heap.register(flat[0].view())?, heap.register(flat[1].view())?, third, Texture2D::UNSET],
            layered: heap.register(layered.view())?,
            volume: heap.register(volume.view())?,
            cube: heap.register(cube.view())?,
            cubes: heap.register(cubes.view())?,
            depth: heap.register(depth.view())?,
            sampler: SamplerPreset::new(Filter::Point, AddressMode::Clamp).sampler(),
            comparison: SamplerPreset::new(Filter::Shadow, AddressMode::Clamp).comparison_sampler(),
            raw: heap.register(raw.slice().bytes())?,
            elements: heap.register(elements.slice())?,
            color: heap.register(color.view())?,
            counts: heap.register(counts.view())?,
            small_integers: heap.register(small.view())?,
            written_layers: heap.register(layers.view())?,
            written_volume: heap.register(slices.view())?,
            written_raw: heap.register(written.slice().bytes())?,
            appended: AppendBuffer::new(
                heap.register(room_for_three)?,
                heap.register(counter.slice().bytes())?,
            ),
        };
        let mut barriers = Barriers::new(gpu)?;
        for image in [&color, &counts, &small, &layers, &slices] {
            barriers.discard(image.view())?;
        }
        let clearing =
            barriers.image(counts.view(), shader_runtime::vulkan::ImageUse::TRANSFER_DESTINATION)?;
        gpu.run(|commands| {
            clearing.flush(commands);
            let layout = vk::ImageLayout::TRANSFER_DST_OPTIMAL;
            gpu.device().cmd_clear_color_image(
                commands,
                counts.view().image,
                layout,
                &Default::default(),
                &[counts.view().range],
            );
        })?;
        barriers.table(&heap, &table, vk::PipelineStageFlags2::COMPUTE_SHADER)?;
        dispatch((gpu, &heap), programs::EVERY_HANDLE, (&table, 4), |commands, _| {
            assert!(barriers.flush(commands) > 0)
        })?;

        assert_eq!(results.read()?, [1.0, 2.0, 3.0, 0.0, 4.0, 5.0, 6.0, 7.0, 1.0, 0.0, 10.0, 15.0, 5.0]);
        assert_eq!(download::<[u8; 4]>(gpu, &mut barriers, &color)?, [[255, 0, 255, 0]]);
        assert_eq!(
            (download::<u32>(gpu, &mut barriers, &counts)?, download::<u8>(gpu, &mut barriers, &small)?),
            (vec![4], vec![200])
        );
        assert_eq!(
            [
                download::<f32>(gpu, &mut barriers, &layers)?[1],
                download::<f32>(gpu, &mut barriers, &slices)?[1]
            ],
            [7.0, 8.0]
        );
        assert_eq!((written.read()?, counter.read()?), (vec![9], vec![4]));
        assert_eq!(
            items.read()?.iter().map(|item| *item != 0).collect::<Vec<_>>(),
            [true, true, true, false]
        );
        Ok(())
    });
}

#[test]
fn unset_and_stale_handles_read_zero() {
    on_device(|gpu| unsafe {
        let (heap, secret, seen) =
            (small_heap(gpu)?, Buffer::new(gpu, &[41u32; 100])?, Buffer::<u32>::zeroed(gpu, 100)?);
        let (from, to) = (heap.register(secret.slice())?, heap.register(seen.slice())?);
        let read = |from| {
            dispatch((gpu, &heap), programs::COPY, (&AddOne { from, to, count: 100 }, 100), |_, _| {})
                .map(|()| seen.read())
        };
        assert_eq!(read(from)??, [42; 100]);
        assert_eq!(read(StructuredBuffer::UNSET)??, [1; 100]);
        heap.release(from)?;
        assert_eq!(read(from)??, [42; 100], "the frame that released it may still use it");
        heap.frame_finished(heap.end_frame());
        assert_eq!(read(from)??, [1; 100]);
        Ok(())
    });
}

#[test]
fn a_slot_is_reused_only_after_its_frame() {
    on_device(|gpu| unsafe {
        let (heap, buffer) = (
            Heap::new(gpu, HeapCapacity { buffers: 2, ..HeapCapacity::default() })?,
            Buffer::<u8>::zeroed(gpu, 4)?,
        );
        let register = || heap.register::<RawBuffer>(buffer.slice());
        let (first, _, earlier) = (register()?, register()?, heap.end_frame());
        heap.release(first)?;
        assert!(heap.release(first).unwrap_err().to_string().contains("already released"));
        let releasing = heap.end_frame();
        heap.frame_finished(earlier);
        assert!(matches!(register(), Err(Error::HeapFull { what: "buffers", capacity: 2 })));
        heap.frame_finished(releasing);
        assert_eq!(register()?, first);
        Ok(())
    });
}

#[test]
fn threads_never_share_a_slot() {
    on_device(|gpu| {
        let (heap, buffer) = (Heap::new(gpu, HeapCapacity::default())?, Buffer::<u8>::zeroed(gpu, 4)?);
        let keep_every_other = || {
            let handles =
                (0..200).map(|_| unsafe { heap.register::<RawBuffer>(buffer.slice()) }.unwrap()).enumerate();
            let kept = handles.filter(|(index, handle)| index % 2 == 0 || heap.release(*handle).is_err());
            kept.map(|(_, handle)| handle)
                .inspect(|_| unsafe { heap.frame_finished(heap.end_frame()) })
                .collect::<Vec<_>>()
        };
        let kept = std::thread::scope(|scope| {
            [(); 4].map(|()| scope.spawn(keep_every_other)).map(|thread| thread.join().unwrap())
        });
        assert_eq!(kept.concat().into_iter().collect::<std::collections::HashSet<_>>().len(), 400);
        Ok(())
    });
}

#[test]
fn a_view_of_the_wrong_type_is_refused() {
    on_device(|gpu| unsafe {
        let image =
            Image::new(gpu, ImageDesc::new_2d(Format::R8_UNORM, [1, 1], vk::ImageUsageFlags::SAMPLED))?;
        let error = small_heap(gpu)?.register::<TextureCube>(image.view()).unwrap_err();
        assert_eq!(error.to_string(), "a TYPE_2D view cannot be a `TextureCube`");
        Ok(())
    });
}
