//! `cargo shader layout`.

use anyhow::Context;
use serde::Serialize;
use shader_compile::Compiler;
use shader_layout::model::{Field, Model, Struct};
use shader_runtime::package::Layout;

use crate::Source;
use crate::report::{Format, table};
use crate::workspace::Workspace;

#[derive(Serialize)]
struct ByteMap {
    name: String,
    kind: String,
    size: usize,
    /// Whole bytes that hold nothing.
    padding: usize,
    parts: Vec<Part>,
    smaller: Option<Reordering>,
}

/// A field, a piece of one, or with no name, padding. Only in a table do the bits not make whole bytes.
#[derive(Serialize)]
struct Part {
    name: Option<String>,
    first_bit: usize,
    bits: usize,
}

#[derive(Serialize)]
struct Reordering {
    size: usize,
    fields: Vec<String>,
}

pub fn run(source: &Source, name: &str, format: Format) -> anyhow::Result<()> {
    let workspace = Workspace::open(source)?;
    let model = &workspace.saved.model;
    let map =
        match model.structs.get(name).or_else(|| model.structs.values().find(|one| one.rust_name == name)) {
            Some(one) => of_shared(model, one),
            None => {
                let (_, package) = workspace.compile(&mut Compiler::default())?;
                let mut blocks = package
                    .all_shaders()
                    .flat_map(|(_, shader)| &shader.reflection.bindings)
                    .filter_map(|binding| binding.block.as_ref());
                let known = model.structs.keys().cloned().collect::<Vec<_>>().join(", ");
                blocks
                    .find_map(|block| of_reflected(&block.layout, block.size, name))
                    .with_context(|| format!("no struct is called `{name}`; the shared ones are [{known}]"))?
            }
        };
    format.print(&map, describe)
}

fn of_shared(model: &Model, one: &Struct) -> ByteMap {
    let parts = |field: &Field| -> Vec<(usize, usize)> {
        let Some(run) = field.run else { return vec![(field.offset * 8, field.ty.shape(model).size * 8)] };
        let leaves = (0..run.packing.count).map(|index| run.leaf(index));
        leaves
            .flat_map(|at| [(at.word * 32, run.packing.words * 32), (at.bit, run.packing.bits as usize)])
            .filter(|(_, bits)| *bits > 0)
            .collect()
    };
    let fields = one.fields.iter().filter(|field| !field.is_padding);
    let used = fields.flat_map(|field| {
        parts(field).into_iter().map(|(first_bit, bits)| Part {
            name: Some(field.rust_name.clone()),
            first_bit,
            bits,
        })
    });
    let smaller = one.smaller_order(model).map(|(size, order)| Reordering {
        size,
        fields: order.iter().map(|field| field.rust_name.clone()).collect(),
    });
    ByteMap {
        smaller,
        ..ByteMap::new(&one.name, &format!("{:?}", one.kind).to_lowercase(), one.shape.size, used.collect())
    }
}

fn of_reflected(layout: &Layout, size: u32, wanted: &str) -> Option<ByteMap> {
    match layout {
        Layout::Struct { name, members } if name == wanted => {
            let used = members.iter().map(|member| Part {
                name: Some(member.name.clone()),
                first_bit: member.offset as usize * 8,
                bits: member.layout.extent() as usize * 8,
            });
            Some(ByteMap::new(name, "hand-written", size as usize, used.collect()))
        }
        Layout::Struct { members, .. } => {
            members.iter().find_map(|member| of_reflected(&member.layout, member.layout.extent(), wanted))
        }
        Layout::Array { element, stride, .. } => of_reflected(element, *stride, wanted),
        _ => None,
    }
}

impl ByteMap {
    fn new(name: &str, kind: &str, size: usize, mut used: Vec<Part>) -> Self {
        used.sort_by_key(|part| part.first_bit);
        let (mut parts, mut end) = (Vec::<Part>::new(), 0);
        for part in used.into_iter().chain([Part { name: None, first_bit: size * 8, bits: 0 }]) {
            parts.extend((part.first_bit > end).then(|| Part {
                name: None,
                first_bit: end,
                bits: part.first_bit - end,
            }));
            end = part.first_bit + part.bits;
            match parts.last_mut() {
                Some(last) if last.name == part.name => last.bits += part.bits,
                _ => parts.extend((part.bits > 0).then_some(part)),
            }
        }
        let padding =
            parts.iter().filter(|part| part.name.is_none()).map(|part| part.bits).sum::<usize>() / 8;
        Self { name: name.into(), kind: kind.into(), size, padding, parts, smaller: None }
    }
}

fn describe(map: &ByteMap) -> String {
    let row = |part: &Part| {
        let (byte, bit) = (part.first_bit / 8, part.first_bit % 8);
        let size = if part.bits.is_multiple_of(8) {
            (part.bits / 8).to_string()
        } else {
            format!("{} bits", part.bits)
        };
        vec![
            if bit == 0 { byte.to_string() } else { format!("{byte}+{bit} bits") },
            size,
            part.name.clone().unwrap_or_else(|| "(padding)".into()),
        ]
    };
    let rows: Vec<_> = [["offset", "size", "field"].map(String::from).to_vec()]
        .into_iter()
        .chain(map.parts.iter().map(row))
        .collect();
    let advice = map.smaller.as_ref().map(|smaller| {
        format!("\nIn this order it takes {} bytes: {}", smaller.size, smaller.fields.join(", "))
    });
    format!(
        "{} ({}): {} bytes, {} of them padding\n\n{}{}",
        map.name,
        map.kind,
        map.size,
        map.padding,
        table(&rows),
        advice.unwrap_or_default()
    )
}
