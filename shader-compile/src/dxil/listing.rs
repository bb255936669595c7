//! DXIL → [`Reflection`], from the comment that heads DXC's own listing. It is the one form of DXIL
//! reflection that is the same on every system.

use shader_layout::{Scalar, ScalarKind};
use shader_library::{ROOT_BUFFER_SPACE, ROOT_CONSTANT_SPACE};
use shader_package::{
    Binding, BindingKind, BindingRole, Block, BlockMember, Layout, Reflection, Stage, Varying,
};

/// The reflection of `entry`. A ray-tracing library has one for all its entry points, with no entry name.
pub(crate) fn reflect(listing: &str, entry: &str, stage: Stage) -> Vec<(String, Reflection)> {
    let entry = if stage.is_ray_tracing() { "" } else { entry };
    let mut reflection = Reflection { entry_name: entry.into(), ..Reflection::default() };
    let mut lines = listing.lines().map_while(|line| line.strip_prefix(';')).map(str::trim);
    let (mut blocks, mut is_past_signatures) = (Vec::new(), false);
    while let Some(line) = lines.next() {
        let mut table = || lines.by_ref().skip(3).take_while(|row| !row.is_empty()).collect::<Vec<_>>();
        match line {
            "Input signature:" if !is_past_signatures => {
                reflection.inputs.extend(table().into_iter().filter_map(varying))
            }
            "Output signature:" | "Vertex Output signature:" if !is_past_signatures => {
                reflection.outputs.extend(table().into_iter().filter_map(varying))
            }
            "Pipeline Runtime Information:" => is_past_signatures = true,
            "Resource Bindings:" => reflection.bindings.extend(table().into_iter().filter_map(binding)),
            _ if line.starts_with("NumThreads=") => {
                let numbers = line
                    .split(|character: char| !character.is_ascii_digit())
                    .filter_map(|number| number.parse().ok());
                reflection.group_size.iter_mut().zip(numbers).for_each(|(size, number)| *size = number);
            }
            _ => {
                let constants = line.strip_prefix("cbuffer ").or_else(|| line.strip_prefix("tbuffer "));
                if let Some(name) = constants.or_else(|| line.strip_prefix("Resource bind info for ")) {
                    blocks.extend(block(name, &mut lines, constants.is_some()).map(|block| (name, block)));
                }
            }
        }
    }
    for (name, block) in blocks {
        let name = name.split('[').next().unwrap_or(name);
        if let Some(binding) = reflection.bindings.iter_mut().find(|binding| binding.name == name) {
            binding.block = Some(block);
        }
    }
    // The heap has no binding of its own here, only a flag on the shader.
    for (flag, name, kind) in [
        ("Resource", "ResourceDescriptorHeap", BindingKind::Texture),
        ("Sampler", "SamplerDescriptorHeap", BindingKind::Sampler),
    ] {
        if listing.contains(&format!("{flag} descriptor heap indexing")) {
            reflection.bindings.push(Binding {
                role: BindingRole::Heap,
                count: 0,
                ..Binding::new(name, kind, 0, 0)
            });
        }
    }
    vec![(entry.into(), reflection)]
}

fn varying(row: &str) -> Option<Varying> {
    let [name, index, mask, register, "NONE" | "TARGET", format, ..] =
        row.split_whitespace().collect::<Vec<_>>()[..]
    else {
        return None;
    };
    let scalar = match format {
        "uint" | "min16u" => Scalar::U32,
        "int" | "min16i" => Scalar::I32,
        "uint16" => Scalar::new(ScalarKind::Uint, 2),
        "int16" => Scalar::new(ScalarKind::Sint, 2),
        "fp16" | "half" => Scalar::new(ScalarKind::Float, 2),
        _ => Scalar::F32,
    };
    let semantic = name.to_ascii_uppercase();
    Some(Varying {
        semantic,
        semantic_index: index.parse().ok()?,
        location: register.parse().ok()?,
        scalar,
        width: mask.len() as u32,
    })
}

fn binding(row: &str) -> Option<Binding> {
    // A long column runs into the next one.
    let (row, is_unbounded) = row.strip_suffix("unbounded").map_or((row, false), |row| (row, true));
    let mut columns: Vec<&str> = row.split_whitespace().collect();
    let count = if is_unbounded { 0 } else { columns.pop()?.parse().ok()? };
    let [name, class, ref shape @ .., place] = columns[..] else { return None };
    let (register, space) = place.split_once(",space").unwrap_or((place, "0"));
    let slot = register.rsplit(|character: char| !character.is_ascii_digit()).next()?.parse().ok()?;
    let is_buffer = matches!(shape.first(), Some(&"struct" | &"byte"));
    let kind = match class {
        "cbuffer" => BindingKind::ConstantBuffer,
        "sampler" => BindingKind::Sampler,
        "UAV" if is_buffer => BindingKind::RwBuffer,
        "UAV" if shape.contains(&"buf") => BindingKind::RwTexelBuffer,
        "UAV" => BindingKind::RwTexture,
        _ if shape.contains(&"ras") => BindingKind::AccelerationStructure,
        _ if is_buffer || shape.contains(&"tbuffer") => BindingKind::Buffer,
        _ if shape.contains(&"buf") => BindingKind::TexelBuffer,
        _ => BindingKind::Texture,
    };
    let set = space.parse().ok()?;
    let role = match set {
        ROOT_CONSTANT_SPACE if kind == BindingKind::ConstantBuffer && slot == 0 => BindingRole::RootConstants,
        ROOT_BUFFER_SPACE => BindingRole::RootBuffer,
        _ => BindingRole::Ordinary,
    };
    Some(Binding { role, count, ..Binding::new(name, kind, set, slot) })
}

fn block<'a>(name: &str, lines: &mut impl Iterator<Item = &'a str>, has_rows: bool) -> Option<Block> {
    let (top, size) = members(lines, has_rows).pop()?;
    let layout = match top.layout {
        // `ConstantBuffer<T> name` is shown as a buffer whose one member is also called `name`.
        Layout::Struct { mut members, .. }
            if has_rows && members.len() == 1 && Some(&*members[0].name) == name.split('[').next() =>
        {
            members.pop()?.layout
        }
        layout => layout,
    };
    Some(Block { size, layout })
}

/// Reads up to a line that closes a brace. Gives each member, at its offset in the buffer, with its stated size.
fn members<'a>(lines: &mut impl Iterator<Item = &'a str>, has_rows: bool) -> Vec<(BlockMember, u32)> {
    // The open structs, innermost last, each with its name and members so far.
    let mut open: Vec<(&str, Vec<(BlockMember, u32)>)> = vec![("", Vec::new())];
    for line in lines.take_while(|line| *line != "}") {
        let Some((declaration, numbers)) = line.split_once("; Offset:") else {
            open.extend(line.strip_prefix("struct ").map(|name| (name, Vec::new())));
            continue;
        };
        let mut numbers = numbers.split("Size:").map(|number| number.trim().parse().unwrap_or(0));
        let offset: u32 = numbers.next().unwrap_or(0);
        let (ty, declarator) =
            declaration.trim_end().trim_end_matches(';').rsplit_once(' ').unwrap_or_default();
        let element = if ty == "}" && open.len() > 1 {
            open.pop().map(|(name, inside)| {
                let relative = |(member, _): (BlockMember, u32)| BlockMember {
                    offset: member.offset.saturating_sub(offset),
                    ..member
                };
                let name =
                    name.rsplit(['.', ':']).find(|part| part.parse::<u32>().is_err()).unwrap_or(name).into();
                Layout::Struct { name, members: inside.into_iter().map(relative).collect() }
            })
        } else {
            numeric(ty, has_rows)
        };
        let mut parts = declarator.split(['[', ']']);
        let name = parts.next().unwrap_or_default().to_owned();
        let layout = element.map(|element| {
            parts.filter_map(|len| len.parse().ok()).fold(element, |element, len| {
                let stride =
                    element.extent().next_multiple_of(if has_rows { 16 } else { c_alignment(&element) });
                Layout::Array { element: Box::new(element), len, stride }
            })
        });
        if let Some((layout, (_, siblings))) = layout.zip(open.last_mut()) {
            siblings.push((BlockMember { name, offset, layout }, numbers.next().unwrap_or(0)));
        }
    }
    open.swap_remove(0).1
}

/// A type such as `uint`, `float3` or `row_major float3x4`.
fn numeric(ty: &str, has_rows: bool) -> Option<Layout> {
    let name = ty.rsplit(' ').next()?;
    let digit = |byte: &u8| u32::from(byte - b'0');
    let (base, rows, columns) = match name.as_bytes() {
        [base @ .., rows @ b'1'..=b'4', b'x', columns @ b'1'..=b'4'] => {
            (base, Some(digit(rows)), digit(columns))
        }
        [base @ .., width @ b'1'..=b'4'] => (base, None, digit(width)),
        base => (base, None, 1),
    };
    let scalar = match base {
        b"float" | b"min16float" | b"min10float" => Scalar::F32,
        b"int" | b"min16int" | b"min12int" | b"min16i" => Scalar::I32,
        b"uint" | b"dword" | b"bool" | b"min16uint" | b"min16ui" | b"uint8_t4_packed" | b"int8_t4_packed" => {
            Scalar::U32
        }
        b"double" => Scalar::F64,
        b"uint64_t" => Scalar::U64,
        b"int64_t" => Scalar::new(ScalarKind::Sint, 8),
        b"half" | b"float16_t" => Scalar::new(ScalarKind::Float, 2),
        b"uint16_t" => Scalar::new(ScalarKind::Uint, 2),
        b"int16_t" => Scalar::new(ScalarKind::Sint, 2),
        _ => return None,
    };
    let Some(rows) = rows else { return Some(Layout::Vector { scalar, width: columns }) };
    let (width, vectors) = if ty.contains("row_major") { (columns, rows) } else { (rows, columns) };
    let stride = (width * u32::from(scalar.bytes)).next_multiple_of(if has_rows { 16 } else { 1 });
    Some(Layout::Matrix { scalar, width, vectors, stride })
}

fn c_alignment(layout: &Layout) -> u32 {
    match layout {
        Layout::Vector { scalar, .. } | Layout::Matrix { scalar, .. } => scalar.bytes.into(),
        Layout::Array { element, .. } => c_alignment(element),
        Layout::Struct { members, .. } => {
            members.iter().map(|member| c_alignment(&member.layout)).max().unwrap_or(1)
        }
    }
}
