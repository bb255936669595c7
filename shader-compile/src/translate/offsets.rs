//! GLSL and WGSL are written without offsets, and all three languages without strides, so a buffer keeps its bytes
//! only if the language's own rules give the layout that DXC chose.

use naga::{AddressSpace, ArraySize, Handle, Module, Type, TypeInner, VectorSize};
use shader_package::Target;

struct Rules<'a> {
    module: &'a Module,
    /// The least alignment of a struct, an array element or a matrix column: 16 in std140.
    least_alignment: u32,
    /// MSL is written with padding.
    has_offsets: bool,
}

pub(super) fn check(module: &Module, target: Target) -> Result<(), String> {
    for (_, global) in module.global_variables.iter() {
        let least_alignment = match (global.space, target) {
            (AddressSpace::Uniform, Target::Glsl | Target::Essl) => 16,
            (AddressSpace::Uniform | AddressSpace::Storage { .. }, _) => 1,
            _ => continue,
        };
        let rules = Rules { module, least_alignment, has_offsets: target == Target::Msl };
        rules.measure(global.ty, global.name.as_deref().unwrap_or_default()).map_err(|difference| {
            format!(
                "{difference} there; declare the struct with `#[shader_struct]`, which suits every target"
            )
        })?;
    }
    Ok(())
}

impl Rules<'_> {
    /// The size and alignment of `ty` on the target.
    fn measure(&self, ty: Handle<Type>, path: &str) -> Result<(u32, u32), String> {
        let vector_alignment =
            |lanes, width: u8| if lanes == VectorSize::Bi { 2 } else { 4 } * u32::from(width);
        let inner = &self.module.types[ty].inner;
        let size = || inner.size(self.module.to_ctx());
        Ok(match *inner {
            TypeInner::Vector { size: lanes, scalar } => (size(), vector_alignment(lanes, scalar.width)),
            TypeInner::Matrix { rows, scalar, .. } => {
                let stride = vector_alignment(rows, scalar.width);
                if stride < self.least_alignment {
                    return Err(format!("the vectors of `{path}` are {stride} bytes apart, but would be 16"));
                }
                (size(), stride)
            }
            TypeInner::BindingArray { base, .. } => self.measure(base, path)?,
            TypeInner::Array { base, stride, size: len } => {
                let (element, alignment) = self.measure(base, path)?;
                let alignment = alignment.max(self.least_alignment);
                let there = if self.has_offsets
                    && matches!(self.module.types[base].inner, TypeInner::Struct { .. })
                {
                    element
                } else {
                    element.next_multiple_of(alignment)
                };
                if there != stride && len != ArraySize::Constant(std::num::NonZero::<u32>::MIN) {
                    return Err(format!(
                        "the elements of `{path}` are {stride} bytes apart, but would be {there}"
                    ));
                }
                (if len == ArraySize::Dynamic { 0 } else { size() / stride * there }, alignment)
            }
            TypeInner::Struct { ref members, span } => {
                let (mut end, mut alignment) = (0_u32, self.least_alignment);
                for member in members {
                    let path = format!("{path}.{}", member.name.as_deref().unwrap_or_default());
                    let (size, own_alignment) = self.measure(member.ty, &path)?;
                    let there = end.next_multiple_of(own_alignment);
                    if there != member.offset && !self.has_offsets {
                        return Err(format!(
                            "`{path}` is at byte {}, but would be at {there}",
                            member.offset
                        ));
                    }
                    (end, alignment) = (member.offset + size, alignment.max(own_alignment));
                }
                (if self.has_offsets { span } else { end.next_multiple_of(alignment) }, alignment)
            }
            _ => (size(), size()),
        })
    }
}
