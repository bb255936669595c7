//! The structs that the library shares with Rust. They are declared once, here: `shader-runtime` expands them,
//! and `shader-build` reads them as text.

macro_rules! shared {
    ($($source:tt)*) => {
        /// The library's shared declarations, as Rust source.
        pub const SHARED_TYPES: &str = stringify!($($source)*);

        /// Expands to [`SHARED_TYPES`].
        #[macro_export]
        macro_rules! declare_shared_types {
            () => { $($source)* };
        }
    };
}

shared! {
    /// What any shader can read of a material without knowing its type.
    #[shader_struct]
    #[derive(Debug, PartialEq)]
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    pub struct MaterialHead {
        /// Which material type it is. The store sets it.
        pub shader_index: u32,
        /// The bits of `MaterialFlag`. The rest are yours.
        pub flags: Flags<MaterialFlag>,
        #[shader(default = 1.0)]
        pub opacity: f32,
    }

    /// Which pipeline a material is drawn with. With neither, it is opaque.
    #[shader_enum(flags)]
    #[derive(Debug, PartialEq)]
    pub enum MaterialFlag {
        AlphaTested = 1,
        Blended = 2,
    }

    /// glTF's metallic-roughness material. An unset texture counts as white, or as flat.
    #[shader_struct(material)]
    #[derive(Debug, PartialEq)]
    pub struct GltfMaterial {
        /// Linear colour and alpha.
        #[shader(default = [1.0; 4], min = 0.0, max = 1.0)]
        pub base_color: [f32; 4],
        #[shader(default = 1.0, min = 0.0, max = 1.0)]
        pub metallic: f32,
        #[shader(default = 1.0, min = 0.0, max = 1.0)]
        pub roughness: f32,
        /// Linear radiance.
        #[shader(min = 0.0, max = 16.0)]
        pub emissive: [f32; 3],
        #[shader(default = 1.0, min = 0.0, max = 2.0)]
        pub normal_scale: f32,
        #[shader(default = 1.0, min = 0.0, max = 1.0)]
        pub occlusion_strength: f32,
        /// When it is alpha-tested, a lower alpha is discarded.
        #[shader(default = 0.5, min = 0.0, max = 1.0)]
        pub alpha_cutoff: f32,
        pub base_color_texture: Texture2D,
        /// Roughness in green and metalness in blue.
        pub metallic_roughness_texture: Texture2D,
        pub normal_texture: Texture2D,
        pub occlusion_texture: Texture2D,
        pub emissive_texture: Texture2D,
        /// Unset, it is anisotropic and wraps.
        pub texture_sampler: Sampler,
    }

    /// A vertex of the library's mesh stage.
    #[shader_struct(tight)]
    #[derive(Debug, PartialEq)]
    pub struct SurfaceVertex {
        pub position: [f32; 3],
        pub normal: [f32; 3],
        /// `w` is the sign of the bitangent, as in glTF.
        pub tangent: [f32; 4],
        pub uv: [f32; 2],
    }

    /// One mesh, placed, with one material.
    #[shader_struct]
    #[derive(Debug, PartialEq)]
    pub struct SurfaceInstance {
        pub transform: Transform3x4,
        /// The material's block.
        pub material: u32,
        /// Added to each index.
        pub first_vertex: u32,
        pub first_index: u32,
        pub triangle_count: u32,
    }

    /// A point light, or with a range of 0, a directional one.
    #[shader_struct]
    #[derive(Debug, PartialEq)]
    pub struct SurfaceLight {
        /// Its position, or the direction towards it.
        pub position: [f32; 3],
        pub range: f32,
        /// Its intensity, or its irradiance.
        pub color: [f32; 3],
    }

    /// All that the library's stages read.
    #[shader_struct]
    #[derive(Debug, PartialEq)]
    pub struct SurfaceScene {
        pub view_projection: [[f32; 4]; 4],
        pub eye: [f32; 3],
        pub time: f32,
        /// Radiance from every direction.
        pub ambient: [f32; 3],
        /// Its levels are filtered for roughness from 0 to 1.
        pub environment: TextureCube,
        pub lights: StructuredBuffer<SurfaceLight>,
        pub light_count: u32,
        pub vertices: StructuredBuffer<SurfaceVertex>,
        pub indices: StructuredBuffer<u32>,
        pub instances: StructuredBuffer<SurfaceInstance>,
        pub instance_count: u32,
        pub materials: RawBuffer,
        pub debug: DebugLines,
    }

    /// The root constants of every material pipeline.
    #[shader_struct(table)]
    #[derive(Debug, PartialEq)]
    pub struct SurfacePass {
        pub scene: StructuredBuffer<SurfaceScene>,
        /// The instance of each draw, from `first_draw` on.
        pub draws: StructuredBuffer<u32>,
        pub first_draw: u32,
    }

    /// The root constants that changed materials are scattered with.
    #[shader_struct(table)]
    #[derive(Debug, PartialEq)]
    pub struct MaterialScatterPass {
        /// `count` blocks, and then the number of each in `materials`.
        pub changes: RawBuffer,
        pub materials: RwRawBuffer,
        pub count: u32,
    }

    /// Where shaders put debug lines. Left at its default, it draws nothing.
    #[shader_struct]
    #[derive(Debug, PartialEq)]
    pub struct DebugLines {
        pub buffer: RwRawBuffer,
        pub capacity: u32,
    }

    /// The root constants that debug lines are drawn with.
    #[shader_struct(table)]
    #[derive(Debug, PartialEq)]
    pub struct DebugLinesPass {
        pub view_projection: [[f32; 4]; 4],
        pub viewport_size: [f32; 2],
        pub lines: RawBuffer,
        pub is_depth_reversed: bool,
    }
}
