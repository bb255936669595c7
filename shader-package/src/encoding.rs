//! The order in which fields and variants are stored. To change a list, raise the format version and keep reading
//! the older ones.

use shader_wire::wire;

use crate::format::{BlobRecord, Index, ShaderRecord};
use crate::*;

wire!(struct Index { programs, shaders, blobs });
wire!(struct ShaderRecord { code, reflection });
wire!(struct BlobRecord { len, checksum });
wire!(struct ProgramInfo { name, root, shared, typed_bindings, dimensions, entry_points, targets, shaders });
wire!(struct Dimension { name, values });
wire!(struct EntryPoint { name, stage });
wire!(struct ShaderId { 0 });
wire!(struct Reflection {
    entry_name, group_size, bindings, inputs, outputs, specialization_constants, features,
});
wire!(struct Binding { name, target_name, kind, role, set, slot, count, block, sampler });
wire!(
    enum BindingKind {
        ConstantBuffer,
        Buffer,
        RwBuffer,
        TexelBuffer,
        RwTexelBuffer,
        Texture,
        RwTexture,
        Sampler,
        CombinedSampler,
        InputAttachment,
        AccelerationStructure,
    }
);
wire!(
    enum BindingRole {
        Ordinary,
        RootConstants,
        RootBuffer,
        Heap,
    }
);
wire!(struct Block { size, layout });
wire!(enum Layout {
    Vector { scalar, width }, Matrix { scalar, width, vectors, stride }, Array { element, len, stride },
    Struct { name, members },
});
wire!(struct BlockMember { name, offset, layout });
wire!(struct Varying { semantic, semantic_index, location, scalar, width });
wire!(struct SpecializationConstant { name, id, scalar });
wire!(
    enum Stage {
        Vertex,
        Hull,
        Domain,
        Geometry,
        Task,
        Mesh,
        Pixel,
        Compute,
        RayGeneration,
        Miss,
        ClosestHit,
        AnyHit,
        Intersection,
        Callable,
    }
);
wire!(
    enum Target {
        Spirv,
        Dxil,
        Msl,
        Glsl,
        Essl,
        Wgsl,
    }
);
