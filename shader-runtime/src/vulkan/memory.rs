//! Typed references to your buffers and images, and plain ones of our own for tests and tools.
//!
//! Each [`Buffer`] and [`Image`] has an allocation to itself. A renderer has its own allocator, and needs only
//! [`BufferSlice`] and [`ImageView`].

use std::{fmt, marker::PhantomData, ptr::NonNull};

use ash::vk;

use super::gpu::Owned;
use super::{Error, Gpu, Result};
use crate::{DeviceAddress, InvalidEnum, ShaderData};

/// A range of a buffer that holds values of `T`.
pub struct BufferSlice<T> {
    pub buffer: vk::Buffer,
    /// In bytes.
    pub offset: u64,
    pub size: u64,
    element: PhantomData<fn() -> T>,
}

/// An image view, with what the heap and barriers need to know of it.
#[derive(Clone, Copy, Debug)]
pub struct ImageView {
    pub view: vk::ImageView,
    pub view_type: vk::ImageViewType,
    pub image: vk::Image,
    /// With real counts, not `REMAINING`.
    pub range: vk::ImageSubresourceRange,
    /// The layout that it is sampled in. It is always written in `GENERAL`.
    pub sampled_layout: vk::ImageLayout,
}

/// A buffer that the host can read and write, and the device can use in any way.
pub struct Buffer<T> {
    inner: DeviceBuffer<T>,
    mapped: NonNull<u8>,
}

/// A buffer in the device's own memory, which it can use in any way. Its contents start out undefined.
pub struct DeviceBuffer<T> {
    buffer: Owned<vk::Buffer>,
    memory: Owned<vk::DeviceMemory>,
    len: usize,
    element: PhantomData<fn() -> T>,
}

/// What an [`Image`] is.
#[derive(Clone, Copy, Debug)]
pub struct ImageDesc {
    pub view_type: vk::ImageViewType,
    pub format: vk::Format,
    pub extent: [u32; 3],
    pub mips: u32,
    pub layers: u32,
    /// Transfers are always allowed.
    pub usage: vk::ImageUsageFlags,
}

/// An image in device memory. Its layout starts out `UNDEFINED`.
pub struct Image {
    /// The whole image, and then each mip level.
    views: Vec<(Owned<vk::ImageView>, ImageView)>,
    _image: Owned<vk::Image>,
    _memory: Owned<vk::DeviceMemory>,
    desc: ImageDesc,
}

impl<T: ShaderData> BufferSlice<T> {
    /// `len` values that start `offset` bytes into `buffer`.
    pub fn new(buffer: vk::Buffer, offset: u64, len: usize) -> Self {
        Self { buffer, offset, size: (len * size_of::<T::Bytes>()) as u64, element: PhantomData }
    }

    /// `len` of its values, from index `first` on.
    ///
    /// # Panics
    /// If it doesn't have them.
    #[track_caller]
    pub fn part(self, first: usize, len: usize) -> Self {
        let size = size_of::<T::Bytes>() as u64;
        assert!((first + len) as u64 * size <= self.size, "the range is outside the slice");
        Self::new(self.buffer, self.offset + first as u64 * size, len)
    }
}

impl<T> BufferSlice<T> {
    /// The same range as plain bytes, for a raw buffer or an untyped binding.
    pub fn bytes(self) -> BufferSlice<u8> {
        BufferSlice { buffer: self.buffer, offset: self.offset, size: self.size, element: PhantomData }
    }

    pub(crate) fn info(self) -> vk::DescriptorBufferInfo {
        vk::DescriptorBufferInfo { buffer: self.buffer, offset: self.offset, range: self.size }
    }
}

impl<T> Clone for BufferSlice<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for BufferSlice<T> {}

impl<T> fmt::Debug for BufferSlice<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.info().fmt(f)
    }
}

impl ImageView {
    /// A view of the first level and layer of a 2D colour image.
    pub fn color_2d(image: vk::Image, view: vk::ImageView) -> Self {
        let range = vk::ImageSubresourceRange::default()
            .aspect_mask(vk::ImageAspectFlags::COLOR)
            .level_count(1)
            .layer_count(1);
        Self {
            view,
            view_type: vk::ImageViewType::TYPE_2D,
            image,
            range,
            sampled_layout: vk::ImageLayout::SHADER_READ_ONLY_OPTIMAL,
        }
    }
}

impl<T: ShaderData> DeviceBuffer<T> {
    pub fn new(gpu: &Gpu, len: usize) -> Result<Self> {
        Self::in_memory(gpu, len, vk::MemoryPropertyFlags::DEVICE_LOCAL)
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn raw(&self) -> vk::Buffer {
        self.buffer.handle
    }

    /// All of it.
    pub fn slice(&self) -> BufferSlice<T> {
        BufferSlice::new(self.raw(), 0, self.len)
    }

    /// Its address, or null without the `bufferDeviceAddress` feature.
    pub fn address(&self) -> DeviceAddress<T> {
        let (gpu, info) = (&self.buffer.gpu, vk::BufferDeviceAddressInfo::default().buffer(self.raw()));
        DeviceAddress::new(if gpu.features().contains("bufferDeviceAddress") {
            // SAFETY: with the feature, the buffer and its memory were created for this.
            unsafe { gpu.device().get_buffer_device_address(&info) }
        } else {
            0
        })
    }

    fn in_memory(gpu: &Gpu, len: usize, flags: vk::MemoryPropertyFlags) -> Result<Self> {
        use vk::BufferUsageFlags as Usage;
        let size =
            len.checked_mul(size_of::<T::Bytes>()).ok_or(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY)?.max(4);
        let optional = [
            ("bufferDeviceAddress", Usage::SHADER_DEVICE_ADDRESS),
            (
                "accelerationStructure",
                Usage::ACCELERATION_STRUCTURE_STORAGE_KHR
                    | Usage::ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_KHR,
            ),
            ("rayTracingPipeline", Usage::SHADER_BINDING_TABLE_KHR),
        ];
        let usual = Usage::TRANSFER_SRC
            | Usage::TRANSFER_DST
            | Usage::UNIFORM_BUFFER
            | Usage::STORAGE_BUFFER
            | Usage::INDEX_BUFFER
            | Usage::VERTEX_BUFFER
            | Usage::INDIRECT_BUFFER;
        let usage = optional
            .iter()
            .filter(|(feature, _)| gpu.features().contains(feature))
            .fold(usual, |usage, (_, more)| usage | *more);
        let device = gpu.device();
        // SAFETY: the size isn't zero, each usage has its feature, and the memory fits the buffer.
        unsafe {
            let buffer = gpu.own(
                device
                    .create_buffer(&vk::BufferCreateInfo::default().size(size as u64).usage(usage), None)?,
            );
            let memory = allocate(gpu, device.get_buffer_memory_requirements(buffer.handle), flags)?;
            device.bind_buffer_memory(buffer.handle, memory.handle, 0)?;
            Ok(Self { buffer, memory, len, element: PhantomData })
        }
    }
}

impl<T> std::ops::Deref for Buffer<T> {
    type Target = DeviceBuffer<T>;

    fn deref(&self) -> &DeviceBuffer<T> {
        &self.inner
    }
}

impl Buffer<u32> {
    /// Reads one word that the device may be writing.
    pub(super) fn first_word(&self) -> u32 {
        // SAFETY: every buffer has an aligned first word, and no reference to it is made.
        unsafe { self.mapped.cast::<u32>().read_volatile() }
    }
}

impl<T: ShaderData> Buffer<T> {
    /// A buffer that holds `values`.
    pub fn new(gpu: &Gpu, values: &[T]) -> Result<Self> {
        let mut buffer = Self::zeroed(gpu, values.len())?;
        buffer.write(0, values);
        Ok(buffer)
    }

    /// A buffer of `len` values whose bytes are zero.
    pub fn zeroed(gpu: &Gpu, len: usize) -> Result<Self> {
        let inner = DeviceBuffer::in_memory(
            gpu,
            len,
            vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT,
        )?;
        // SAFETY: the memory is host-visible and new, and the mapping covers all the values.
        unsafe {
            let mapped = gpu.device().map_memory(
                inner.memory.handle,
                0,
                vk::WHOLE_SIZE,
                vk::MemoryMapFlags::empty(),
            )?;
            let mapped = NonNull::new(mapped.cast::<u8>()).ok_or(vk::Result::ERROR_MEMORY_MAP_FAILED)?;
            mapped.write_bytes(0, len * size_of::<T::Bytes>());
            Ok(Self { inner, mapped })
        }
    }

    /// Its bytes. Whoever recorded a command that writes them promised to wait for it first.
    pub fn bytes(&self) -> &[u8] {
        // SAFETY: the mapping is this long, initialised, and lives as long as `self`.
        unsafe { std::slice::from_raw_parts(self.mapped.as_ptr(), self.len * size_of::<T::Bytes>()) }
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        // SAFETY: as above.
        unsafe { std::slice::from_raw_parts_mut(self.mapped.as_ptr(), self.len * size_of::<T::Bytes>()) }
    }

    /// Overwrites values from index `first` on.
    ///
    /// # Panics
    /// If they don't fit.
    pub fn write(&mut self, first: usize, values: &[T]) {
        T::write_slice(values, &mut self.bytes_mut()[first * size_of::<T::Bytes>()..]);
    }

    /// Its values. Only a table with an enum in it can fail to be read.
    pub fn read(&self) -> Result<Vec<T>, InvalidEnum> {
        self.bytes()
            .chunks_exact(size_of::<T::Bytes>().max(1))
            .map(|bytes| T::from_bytes(&bytemuck::pod_read_unaligned(bytes)))
            .collect()
    }
}

// SAFETY: the mapping is only reached through `&self` and `&mut self`, like a box's contents.
unsafe impl<T> Send for Buffer<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Buffer<T> {}

impl ImageDesc {
    /// A 2D image of one level.
    pub fn new_2d(format: vk::Format, [width, height]: [u32; 2], usage: vk::ImageUsageFlags) -> Self {
        Self {
            view_type: vk::ImageViewType::TYPE_2D,
            format,
            extent: [width, height, 1],
            mips: 1,
            layers: 1,
            usage,
        }
    }
}

impl Image {
    /// # Safety
    /// The device must support an image of this description.
    pub unsafe fn new(gpu: &Gpu, desc: ImageDesc) -> Result<Self> {
        use vk::ImageViewType as View;
        let [width, height, depth] = desc.extent;
        let info = vk::ImageCreateInfo::default()
            .flags(if matches!(desc.view_type, View::CUBE | View::CUBE_ARRAY) {
                vk::ImageCreateFlags::CUBE_COMPATIBLE
            } else {
                vk::ImageCreateFlags::empty()
            })
            .image_type(if desc.view_type == View::TYPE_3D {
                vk::ImageType::TYPE_3D
            } else {
                vk::ImageType::TYPE_2D
            })
            .format(desc.format)
            .extent(vk::Extent3D { width, height, depth })
            .mip_levels(desc.mips)
            .array_layers(desc.layers)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(desc.usage | vk::ImageUsageFlags::TRANSFER_SRC | vk::ImageUsageFlags::TRANSFER_DST);
        let is_depth = matches!(
            desc.format,
            vk::Format::D16_UNORM | vk::Format::D32_SFLOAT | vk::Format::X8_D24_UNORM_PACK32
        );
        let aspect_mask = if is_depth { vk::ImageAspectFlags::DEPTH } else { vk::ImageAspectFlags::COLOR };
        let whole = vk::ImageSubresourceRange::default()
            .aspect_mask(aspect_mask)
            .level_count(desc.mips)
            .layer_count(desc.layers);
        // A cube is written as an array.
        let level_type = if matches!(desc.view_type, View::CUBE | View::CUBE_ARRAY) {
            View::TYPE_2D_ARRAY
        } else {
            desc.view_type
        };
        let device = gpu.device();
        // SAFETY: the caller vouches for the description, and the memory fits the image.
        unsafe {
            let image = gpu.own(device.create_image(&info, None)?);
            let memory = allocate(
                gpu,
                device.get_image_memory_requirements(image.handle),
                vk::MemoryPropertyFlags::DEVICE_LOCAL,
            )?;
            device.bind_image_memory(image.handle, memory.handle, 0)?;
            let view = |view_type, range| {
                let info = vk::ImageViewCreateInfo::default()
                    .image(image.handle)
                    .view_type(view_type)
                    .format(desc.format)
                    .subresource_range(range);
                let view = device.create_image_view(&info, None)?;
                Ok::<_, Error>((
                    gpu.own(view),
                    ImageView { view_type, range, ..ImageView::color_2d(image.handle, view) },
                ))
            };
            let mut views = vec![view(desc.view_type, whole)?];
            for level in 0..desc.mips {
                views.push(view(level_type, whole.base_mip_level(level).level_count(1))?);
            }
            Ok(Self { views, _image: image, _memory: memory, desc })
        }
    }

    pub fn desc(&self) -> &ImageDesc {
        &self.desc
    }

    pub fn view(&self) -> ImageView {
        self.views[0].1
    }

    /// One mip level, to write to. For a cube it is a 2D array.
    pub fn mip(&self, level: u32) -> ImageView {
        self.views[1 + level as usize].1
    }

    /// A copy of one whole level to or from the start of a buffer.
    pub fn copy_region(&self, level: u32) -> vk::BufferImageCopy {
        let [width, height, depth] = self.desc.extent.map(|size| (size >> level).max(1));
        let layers = vk::ImageSubresourceLayers::default()
            .aspect_mask(self.view().range.aspect_mask)
            .mip_level(level)
            .layer_count(self.desc.layers);
        vk::BufferImageCopy::default().image_subresource(layers).image_extent(vk::Extent3D {
            width,
            height,
            depth,
        })
    }
}

fn allocate(
    gpu: &Gpu,
    needs: vk::MemoryRequirements,
    flags: vk::MemoryPropertyFlags,
) -> Result<Owned<vk::DeviceMemory>> {
    let find = |flags| {
        (0..).zip(gpu.0.memory.memory_types_as_slice()).find(|(index, kind)| {
            needs.memory_type_bits >> index & 1 == 1 && kind.property_flags.contains(flags)
        })
    };
    // Uncached memory is very slow for the host to read.
    let cached = flags
        .contains(vk::MemoryPropertyFlags::HOST_VISIBLE)
        .then(|| find(flags | vk::MemoryPropertyFlags::HOST_CACHED));
    let (index, _) = cached
        .flatten()
        .or_else(|| find(flags))
        .ok_or(Error::Vulkan(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY))?;
    let mut addressed = vk::MemoryAllocateFlagsInfo::default();
    if gpu.features().contains("bufferDeviceAddress") {
        addressed.flags = vk::MemoryAllocateFlags::DEVICE_ADDRESS;
    }
    let info = vk::MemoryAllocateInfo::default()
        .allocation_size(needs.size)
        .memory_type_index(index)
        .push_next(&mut addressed);
    // SAFETY: the type index is the device's own, and the flag has its feature.
    Ok(gpu.own(unsafe { gpu.device().allocate_memory(&info, None)? }))
}
