//! Compares one struct from reflection with one Rust type.

use shader_layout::model::{Model, Struct, Type};
use shader_layout::{MAX_STRUCT_BYTES, Scalar, ScalarKind};
use shader_package::Layout;

use super::scalars::{Cell, Declared, Node, Reflected, Tree, is_padding_name};

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Comparison {
    /// The Rust type, by its key in the model.
    pub twin: String,
    /// Whether the HLSL came from its generated header.
    pub is_generated: bool,
    /// Whether the HLSL may stop short, as one stage's view of the push constants does.
    pub allows_prefix: bool,
    pub stride: Option<u32>,
}

#[derive(Clone)]
pub(super) struct Difference {
    /// The HLSL member to point at.
    pub member: String,
    pub message: String,
    pub fix: String,
}

impl Comparison {
    pub fn run(&self, model: &Model, layout: &Layout) -> Vec<Difference> {
        let twin = &model.structs[&self.twin];
        let rust = Declared { model, ty: Type::Struct(self.twin.clone()), is_storage: self.is_generated };
        let hlsl = Reflected::Layout(layout);
        let mut found = Vec::new();
        compare_names(&hlsl, &rust, "", &mut found);
        if layout.extent() as usize > MAX_STRUCT_BYTES {
            found.push((
                String::new(),
                format!("it takes {} bytes in HLSL but {} in Rust", layout.extent(), twin.shape.size),
            ));
        } else if found.is_empty() {
            found.extend(self.compare_scalars(&hlsl, &rust));
        }
        if let Some(stride) =
            self.stride.filter(|stride| found.is_empty() && *stride as usize != twin.shape.size)
        {
            found.push((
                String::new(),
                format!("elements are {stride} bytes apart in HLSL but {} in Rust", twin.shape.size),
            ));
        }
        let member = |path: &str| path.split(['.', '[']).next().unwrap_or_default().to_owned();
        found
            .into_iter()
            .map(|(path, message)| Difference { member: member(&path), message, fix: self.fix(twin) })
            .collect()
    }

    /// The first scalar that has no match on the other side, as its path and a message.
    fn compare_scalars(&self, hlsl: &Reflected, rust: &Declared) -> Option<(String, String)> {
        let mut hlsl_cells: Vec<(usize, Cell)> = hlsl.cells().into_iter().enumerate().collect();
        hlsl_cells.sort_by_key(|(_, cell)| cell.offset);
        let rust_cells = rust.cells();
        // A push-constant block with explicit offsets leaves its start to another stage.
        let start = hlsl_cells.first().map_or(0, |(_, cell)| cell.offset);
        let mut next = rust_cells.partition_point(|cell| cell.offset < start);
        for (index, cell) in hlsl_cells {
            let end = cell.offset + u32::from(cell.scalar.bytes);
            while rust_cells
                .get(next)
                .is_some_and(|skipped| skipped.is_optional && skipped.offset < cell.offset)
            {
                next += 1;
            }
            let mut overlapping = rust_cells[next..].iter().take_while(|other| other.offset < end);
            if let Some(wrong) = overlapping.clone().position(|other| !holds(&cell, other)) {
                let (other, path) = (rust_cells[next + wrong], hlsl.path(index));
                let (ours, theirs, rust_path) = (cell.offset, other.offset, rust.path(next + wrong));
                return Some((
                    path.clone(),
                    format!(
                        "HLSL has `{path}` ({}) at byte {ours}, where Rust has `{rust_path}` ({}) at byte {theirs}",
                        cell.scalar, other.scalar
                    ),
                ));
            }
            if !cell.is_optional && overlapping.clone().next().is_none() {
                let path = hlsl.path(index);
                return Some((
                    path.clone(),
                    format!("HLSL has `{path}` at byte {}, where Rust has no field", cell.offset),
                ));
            }
            next += overlapping.by_ref().count();
        }
        let missing =
            (next..rust_cells.len()).find(|index| !rust_cells[*index].is_optional && !self.allows_prefix)?;
        Some((
            String::new(),
            format!(
                "Rust has `{}` at byte {}, where HLSL has no member",
                rust.path(missing),
                rust_cells[missing].offset
            ),
        ))
    }

    fn fix(&self, twin: &Struct) -> String {
        if !self.is_generated {
            format!(
                "make the two agree, or replace the HLSL struct with `#include \"generated/{}.hlsli\"`",
                twin.name
            )
        } else if twin.kind.is_packed() {
            "an array of tables belongs in a structured or raw buffer".into()
        } else if twin.shape.align == 0 {
            format!(
                "a tight struct is only right in structured and raw buffers, under `layout = \"dx\"`: remove `tight` from `{}`",
                twin.rust_name
            )
        } else {
            "this is not the header that the build generated: delete any copy of it that the shader finds first".into()
        }
    }
}

/// Members of one name must share an offset, or two fields of one type could be swapped unnoticed.
fn compare_names(hlsl: &Reflected, rust: &Declared, prefix: &str, found: &mut Vec<(String, String)>) {
    match (hlsl.node(), rust.node()) {
        (Node::Array { element, .. }, Node::Array { element: twin, .. }) => {
            compare_names(&element, &twin, prefix, found)
        }
        (Node::Struct(members), Node::Struct(fields)) => {
            let keys: Vec<String> = fields.iter().map(|(name, ..)| plain(name)).collect();
            for (position, (name, offset, member)) in members.iter().enumerate() {
                let is_same = |index: &usize| fields.get(*index).is_some_and(|field| field.0 == *name);
                let exact = [position].into_iter().chain(0..fields.len()).find(is_same);
                let similar = || {
                    keys.iter()
                        .position(|key| *key == plain(name))
                        .filter(|index| members.iter().all(|other| other.0 != fields[*index].0))
                };
                let Some((_, expected, field)) = exact.or_else(similar).map(|index| &fields[index]) else {
                    continue;
                };
                let path = format!("{prefix}{name}");
                if offset == expected {
                    compare_names(member, field, &format!("{path}."), found);
                } else if !(name.starts_with('_') && is_padding_name(name)) {
                    found.push((
                        path.clone(),
                        format!("`{path}` is at byte {offset} in HLSL but {expected} in Rust"),
                    ));
                }
            }
        }
        _ => {}
    }
}

/// One spelling for `light_count`, `lightCount` and `m_LightCount`.
fn plain(name: &str) -> String {
    name.strip_prefix("m_").unwrap_or(name).replace('_', "").to_lowercase()
}

/// Whether the HLSL scalar reads the Rust one as it was meant.
fn holds(hlsl: &Cell, rust: &Cell) -> bool {
    let is_integer = |scalar: Scalar| scalar.kind != ScalarKind::Float;
    if rust.is_optional || rust.offset < hlsl.offset {
        return rust.is_optional;
    }
    // Small numbers are commonly unpacked from a `uint` by hand.
    let is_packed = rust.scalar.bytes < 4 && hlsl.scalar == Scalar::U32;
    let is_normalised = matches!(rust.scalar.kind, ScalarKind::Unorm | ScalarKind::Snorm);
    let is_any_integer = (rust.ignores_sign || is_normalised)
        && is_integer(hlsl.scalar)
        && hlsl.scalar.bytes == rust.scalar.bytes;
    is_packed || rust.offset == hlsl.offset && (rust.scalar == hlsl.scalar || is_any_integer)
}
