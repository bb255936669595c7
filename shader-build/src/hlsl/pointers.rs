//! `LoadNameAt` and `StoreNameAt`, for the structs that a `DeviceAddress` leads to.
//!
//! They go member by member, because `vk::RawBufferLoad` of a whole struct takes its layout from wherever the
//! address came from.

use std::collections::BTreeSet;

use shader_layout::model::{Member, Model, Struct, Type};

use super::{Header, spelling, struct_named};

/// The structs that need these functions.
pub(super) fn targets(model: &Model) -> BTreeSet<&str> {
    let types = || model.structs.values().flat_map(|one| &one.fields).map(|field| field.ty.innermost());
    let mut pending: Vec<&String> =
        types().filter(|ty| matches!(ty, Type::Address(_))).filter_map(struct_named).collect();
    let mut found = BTreeSet::new();
    while let Some(name) = pending.pop() {
        if found.insert(name.as_str()) {
            let held = model.structs[name]
                .fields
                .iter()
                .map(|field| field.ty.innermost())
                .filter(|ty| matches!(ty, Type::Struct(_)));
            pending.extend(held.filter_map(struct_named));
        }
    }
    found
}

pub(super) fn write(header: &mut Header, model: &Model, one: &Struct, members: &[Member]) {
    let (name, size) = (one.storage_name(), one.shape.size);
    let functions = [
        (true, format!("{name} Load{name}At(uint64_t address, uint index = 0) {{")),
        (false, format!("void Store{name}At(uint64_t address, uint index, {name} value) {{")),
    ];
    header.gap();
    header.line("#ifdef __spirv__");
    for (is_load, head) in functions {
        header.line(head);
        header.line(format!("address += uint64_t(index) * {size};"));
        if is_load {
            header.line(format!("{name} value;"));
        }
        members.iter().for_each(|member| transfer(header, model, member, is_load));
        if is_load {
            header.line("return value;");
        }
        header.line("}");
    }
    header.line("#endif");
}

fn transfer(header: &mut Header, model: &Model, member: &Member, is_load: bool) {
    let (leaf, dimensions) = member.ty.leaf();
    let indices = spelling::index_names(dimensions.len());
    let (mut loops, mut address, mut stride) =
        (String::new(), format!("address + {}", member.offset), member.size);
    for (index, len) in indices.iter().zip(dimensions) {
        stride /= len;
        loops += &format!("for (uint {index} = 0; {index} < {len}; ++{index}) ");
        address += &format!(" + {index} * {stride}");
    }
    let place = format!("value.{}{}", member.name, spelling::brackets(&indices));
    let align = leaf.shape(model).lanes.map_or(4, |lanes| lanes.scalar.size());
    let load = |ty: &str, address: &str| format!("vk::RawBufferLoad<{ty}>({address}, {align})");
    let store = |ty: &str, address: &str, value: &str| {
        format!("vk::RawBufferStore<{ty}>({address}, {value}, {align});")
    };
    let columns = (0..4).map(|column| (column, format!("{address} + {}", column * 16)));
    let statement = match (leaf, is_load) {
        (Type::Struct(name), true) => format!("{place} = Load{name}At({address});"),
        (Type::Struct(name), false) => format!("Store{name}At({address}, 0, {place});"),
        (Type::Matrix(_), true) => format!(
            "{place} = transpose({});",
            spelling::construct("float4x4", columns.map(|(_, at)| load("float4", &at)).collect())
        ),
        (Type::Matrix(_), false) => format!(
            "{{ {} }}",
            columns
                .map(|(column, at)| store("float4", &at, &format!("transpose({place})[{column}]")))
                .collect::<Vec<_>>()
                .join(" ")
        ),
        (_, true) => format!("{place} = {};", load(&spelling::value(leaf), &address)),
        (_, false) => store(&spelling::value(leaf), &address, &place),
    };
    // A loop's variable outlives it in older HLSL, so each gets a block.
    header.verbatim(&if loops.is_empty() { statement } else { format!("{{ {loops}{statement} }}") });
}
