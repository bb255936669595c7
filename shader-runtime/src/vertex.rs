//! Tight structs as vertex input, matched to a shader by semantic.

use shader_layout::{Lanes, Scalar, Shape};
use shader_package::Varying;

use crate::{ProgramError, Shader, ShaderStruct};

/// A tight struct. Each field's semantic is its name in upper case, unless `#[shader(semantic = "..")]` says
/// otherwise. The elements of an array and the columns of a matrix take consecutive semantic indices.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a vertex",
    note = "declare it with `#[shader_struct(tight)]`"
)]
pub trait Vertex: ShaderStruct {
    #[doc(hidden)]
    const FIELDS: &'static [VertexField];
}

#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct VertexField {
    semantic: &'static str,
    offset: usize,
    size: usize,
    lanes: Option<Lanes>,
}

/// One vertex buffer.
#[derive(Clone, Debug, PartialEq)]
pub struct VertexLayout {
    pub stride: u32,
    pub is_per_instance: bool,
    pub attributes: Vec<VertexAttribute>,
}

/// One to four numbers in a vertex.
#[derive(Clone, Debug, PartialEq)]
pub struct VertexAttribute {
    /// In upper case and without its index.
    pub semantic: String,
    pub semantic_index: u32,
    pub offset: u32,
    pub scalar: Scalar,
    pub width: u32,
}

impl VertexField {
    pub const fn new(semantic: &'static str, offset: usize, shape: &Shape) -> Self {
        Self { semantic, offset, size: shape.size, lanes: shape.lanes }
    }
}

impl VertexLayout {
    /// A buffer with one `V` for each vertex.
    pub fn of<V: Vertex>() -> Self {
        let fields = V::FIELDS.iter().filter_map(|field| Some((field, field.lanes?)));
        let attributes = fields.flat_map(|(field, lanes)| {
            let (semantic, first_index) = Varying::split_semantic(field.semantic);
            (0..lanes.vectors).map(move |index| VertexAttribute {
                semantic: semantic.clone(),
                semantic_index: first_index + index as u32,
                offset: (field.offset + index * field.size / lanes.vectors) as u32,
                scalar: lanes.scalar,
                width: lanes.width as u32,
            })
        });
        Self { stride: size_of::<V>() as u32, is_per_instance: false, attributes: attributes.collect() }
    }

    /// A buffer with one `V` for each instance.
    pub fn per_instance<V: Vertex>() -> Self {
        Self { is_per_instance: true, ..Self::of::<V>() }
    }

    /// Each input of a vertex shader, with the index of its buffer and its attribute there.
    pub fn resolve<'a>(
        buffers: &'a [Self],
        shader: &Shader<'a>,
    ) -> Result<Vec<(&'a Varying, u32, &'a VertexAttribute)>, ProgramError> {
        let (mut attributes, mut resolved) = (Vec::new(), Vec::new());
        for (slot, buffer) in buffers.iter().enumerate() {
            for attribute in &buffer.attributes {
                attributes.push((slot as u32, attribute));
            }
        }
        for input in &shader.reflection.inputs {
            let name = format!("{}{}", input.semantic, input.semantic_index);
            let fault = |cause: String| Err(ProgramError::VertexInput { shader: shader.to_string(), cause });
            let mut found = attributes.iter().filter(|(_, attribute)| {
                (&attribute.semantic, attribute.semantic_index) == (&input.semantic, input.semantic_index)
            });
            match (found.next(), found.next()) {
                (None, _) => {
                    let offered: Vec<_> = attributes
                        .iter()
                        .map(|(_, attribute)| format!("{}{}", attribute.semantic, attribute.semantic_index))
                        .collect();
                    return fault(format!(
                        "its input {name} has no attribute; the vertex buffers have [{}]. List each with `vertices` or `instances`",
                        offered.join(", ")
                    ));
                }
                (Some(_), Some(_)) => return fault(format!("two attributes are both {name}")),
                (Some((_, attribute)), None) if attribute.scalar.widened() != input.scalar.widened() => {
                    return fault(format!(
                        "its input {name} is {}, but the attribute is {}",
                        input.scalar, attribute.scalar
                    ));
                }
                (Some(&(slot, attribute)), None) => resolved.push((input, slot, attribute)),
            }
        }
        Ok(resolved)
    }
}
