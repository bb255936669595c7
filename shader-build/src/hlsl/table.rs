//! The header of a table: its words, the struct as it was declared, and the functions between them.

use shader_layout::model::{Field, Kind, Member, Model, Struct, Type};
use shader_layout::{HandleKind, MATERIAL_BLOCK_BYTES, Position, Run, Scalar, ScalarKind};

use super::dependencies::Dependencies;
use super::spelling::{self, Resource};
use super::{Header, pointers};

pub(super) fn write(
    header: &mut Header,
    model: &Model,
    one: &Struct,
    members: &[Member],
    dependencies: &Dependencies,
) {
    let (name, data) = (&one.name, one.storage_name());
    dependencies.write_held(header, true);
    header.line(format!("/// The packed words of `{name}`."));
    header.line(format!("struct {data} {{"));
    members.iter().for_each(|member| header.member(member));
    header.line("};");
    header.size_facts(one);
    if dependencies.is_pointed_to {
        pointers::write(header, model, one, members);
    }
    dependencies.write_targets(header);
    write_struct(header, model, one);

    let mut codec = Codec { model, decode: Vec::new(), encode: Vec::new() };
    for field in &one.fields {
        field.run.iter().for_each(|run| codec.field(field, run));
    }
    let functions = [
        (format!("{name} Create{name}({data} data) {{"), format!("{name} value;"), codec.decode, "value"),
        (
            format!("{data} Pack{name}({name} value) {{"),
            format!("{data} data = ({data})0;"),
            codec.encode,
            "data",
        ),
    ];
    for (head, local, statements, result) in functions {
        header.gap();
        [head, local]
            .into_iter()
            .chain(statements)
            .chain([format!("return {result};"), "}".into()])
            .for_each(|line| header.line(line));
    }
    header.gap();
    for buffer in ["ByteAddressBuffer", "RWByteAddressBuffer"] {
        header.line(format!("{name} Load{name}({buffer} buffer, uint offset) {{ return Create{name}(buffer.Load<{data}>(offset)); }}"));
    }
    header.line(format!("void Store{name}(RWByteAddressBuffer buffer, uint offset, {data} data) {{ buffer.Store<{data}>(offset, data); }}"));
    header.line(format!("void Store{name}(RWByteAddressBuffer buffer, uint offset, {name} value) {{ Store{name}(buffer, offset, Pack{name}(value)); }}"));
    if one.kind == Kind::Material {
        let load = format!("return Load{name}(materials, block * {MATERIAL_BLOCK_BYTES});");
        header.line(format!("{name} Load{name}Block(ByteAddressBuffer materials, uint block) {{ {load} }}"));
    }
}

fn write_struct(header: &mut Header, model: &Model, one: &Struct) {
    let declarations: Vec<Vec<String>> =
        one.fields.iter().map(|field| declare(header, model, one, field)).collect();
    header.docs(&one.docs);
    header.line(format!("struct {} {{", one.name));
    for (field, lines) in one.fields.iter().zip(declarations) {
        header.docs(&field.docs);
        lines.iter().for_each(|line| header.line(line));
    }
    header.methods(&one.hlsl);
    header.line("};");
}

/// A field's lines in its struct. DXC cannot have an array of resources there, so such an array is a struct of
/// indices or words behind `operator[]`, which is written first.
fn declare(header: &mut Header, model: &Model, one: &Struct, field: &Field) -> Vec<String> {
    let (name, (leaf, mut dimensions)) = (&field.name, field.ty.leaf());
    let indices = spelling::index_names(dimensions.len());
    let has = |index: String| {
        format!("bool has_{name}({}) {{ return {index} != 0; }}", spelling::parameters(&indices).join(", "))
    };
    let mut wrap = |dimensions: &mut Vec<usize>, stored: &str, result: &str, value: &str| {
        let (wrapper, len) = (format!("{}_{name}", one.name), dimensions.pop().unwrap_or(1));
        let operator = format!("{result} operator[](uint i) {{ return {value}; }}");
        [format!("struct {wrapper} {{"), format!("{stored}[{len}];"), operator, "};".into()]
            .iter()
            .for_each(|line| header.line(line));
        header.gap();
        format!("{wrapper} {name}{};", spelling::brackets(dimensions))
    };
    match leaf {
        Type::Handle(kind, element) => {
            let resource = Resource::of(model, *kind, element.as_deref());
            let index = handle_index(name, *kind, &indices);
            if *kind == HandleKind::AppendBuffer {
                vec![format!("{} {name}{};", resource.ty, spelling::brackets(&dimensions)), has(index)]
            } else if dimensions.is_empty() {
                vec![format!("{} {name};", resource.ty), format!("uint {index};"), has(index)]
            } else {
                vec![
                    wrap(
                        &mut dimensions,
                        "uint indices",
                        &resource.ty,
                        &format!("HEAP({}, indices[i])", resource.name),
                    ),
                    has(index),
                ]
            }
        }
        Type::Struct(inner) if !dimensions.is_empty() && holds_resources(model, leaf) => {
            vec![wrap(
                &mut dimensions,
                &format!("{inner}Data items"),
                inner,
                &format!("Create{inner}(items[i])"),
            )]
        }
        Type::Struct(inner) if !dimensions.is_empty() && dimensions.iter().all(|len| *len == 1) => {
            dimensions[0] = 2;
            let note = "Only element 0 is used. An array of one struct can crash DXC.";
            vec![format!("{inner} {name}{}; // {note}", spelling::brackets(&dimensions))]
        }
        _ => vec![format!("{};", spelling::declaration(&field.ty, name))],
    }
}

/// Where the heap index of the handle `name[indices]` is kept.
fn handle_index(name: &str, kind: HandleKind, indices: &[impl ToString]) -> String {
    match indices {
        _ if kind == HandleKind::AppendBuffer => format!("{name}{}.items_index", spelling::brackets(indices)),
        [outer @ .., last] => format!("{name}{}.indices[{}]", spelling::brackets(outer), last.to_string()),
        [] => format!("{name}_index"),
    }
}

fn holds_resources(model: &Model, ty: &Type) -> bool {
    let Type::Struct(name) = ty.innermost() else { return matches!(ty.innermost(), Type::Handle(..)) };
    let one = &model.structs[name];
    one.kind.is_packed() && one.fields.iter().any(|field| holds_resources(model, &field.ty))
}

/// The statements of `Create` and of `Pack`, written side by side so that each reverses the other.
struct Codec<'a> {
    model: &'a Model,
    decode: Vec<String>,
    encode: Vec<String>,
}

/// Where one scalar is: its first bit and its width. Padding has no place.
type Place = Option<(usize, u32)>;

impl Codec<'_> {
    fn field(&mut self, field: &Field, run: &Run) {
        let (leaf, dimensions) = field.ty.leaf();
        let leaves_each = leaf.packing(self.model).count;
        for (element, indices) in elements(&dimensions).enumerate() {
            let path = format!("value.{}{}", field.name, spelling::brackets(&indices));
            let place = |lane: usize| {
                let index = element * leaves_each + lane;
                Some(if run.packing.words == 2 {
                    (run.leaf(index).word * 32, 64)
                } else {
                    run.bit_range(index)
                })
            };
            match leaf {
                Type::Handle(kind, target) => {
                    let index = format!("value.{}", handle_index(&field.name, *kind, &indices));
                    self.handle(&index, place(0));
                    if *kind == HandleKind::AppendBuffer {
                        self.handle(&format!("{path}.counter_index"), place(1));
                    } else if indices.is_empty() {
                        self.decode.push(format!(
                            "{path} = HEAP({}, {index});",
                            Resource::of(self.model, *kind, target.as_deref()).name
                        ));
                    }
                }
                Type::Struct(name) if self.model.structs[name].kind.is_packed() => {
                    let wrapped = indices.split_last().filter(|_| holds_resources(self.model, leaf));
                    let items = wrapped.map(|(last, outer)| {
                        format!("value.{}{}.items[{last}]", field.name, spelling::brackets(outer))
                    });
                    self.table(&self.model.structs[name], run.leaf(element), &path, items);
                }
                Type::Struct(name) => {
                    let (one, first) = (&self.model.structs[name], run.leaf(element).word);
                    let word_of = |byte: usize| {
                        let skipped =
                            (0..(byte / 4).min(64)).filter(|word| one.shape.is_padding_word(*word)).count();
                        (!one.shape.is_padding_word(byte / 4)).then_some(first + byte / 4 - skipped)
                    };
                    self.in_place(one, &path, 0, &word_of);
                }
                _ => self.numbers(leaf, &path, |matrix| matrix.width, place),
            }
        }
    }

    fn handle(&mut self, index: &str, place: Place) {
        let Some((bit, bits)) = place else { return };
        let (word, shift) = (word(bit / 32), bit % 32);
        self.decode.push(format!(
            "{index} = {};",
            spelling::decode(ScalarKind::Uint, &word, &shift.to_string(), bits)
        ));
        self.encode.push(format!("{word} |= ShaderFitIndex({index}, {bits}) << {shift};"));
    }

    /// A nested table. `items` is where its words go, if they are kept and not decoded.
    fn table(&mut self, inner: &Struct, at: Position, path: &str, items: Option<String>) {
        let (name, packing) = (&inner.name, inner.packing);
        let (tail, shift) = (word(at.bit / 32), at.bit % 32);
        let mut words: Vec<String> = (0..packing.words).map(|index| word(at.word + index)).collect();
        let mut stores: Vec<String> =
            words.iter().enumerate().map(|(index, word)| format!("{word} = part.word{index};")).collect();
        if packing.bits != 0 {
            words.push(format!("ShaderBits({tail}, {shift}, {})", packing.bits));
            stores.push(format!(
                "{tail} |= ShaderBits(part.word{}, 0, {}) << {shift};",
                packing.words, packing.bits
            ));
        }
        let assign = items
            .as_ref()
            .map_or_else(|| format!("{path} = Create{name}(part);"), |items| format!("{items} = part;"));
        self.decode.push(format!("{{ {name}Data part = {{ {} }}; {assign} }}", words.join(", ")));
        self.encode.push(format!(
            "{{ {name}Data part = {}; {} }}",
            items.unwrap_or_else(|| format!("Pack{name}({path})")),
            stores.join(" ")
        ));
    }

    /// An in-place struct that starts at `offset` within the outermost one.
    fn in_place(
        &mut self,
        one: &Struct,
        path: &str,
        offset: usize,
        word_of: &dyn Fn(usize) -> Option<usize>,
    ) {
        for member in one.members(self.model) {
            let (leaf, dimensions) = member.ty.leaf();
            let shape = leaf.shape(self.model);
            for (element, indices) in elements(&dimensions).enumerate() {
                let (path, start) = (
                    format!("{path}.{}{}", member.name, spelling::brackets(&indices)),
                    offset + member.offset + element * shape.size,
                );
                match (leaf, shape.lanes) {
                    (Type::Struct(name), _) => {
                        self.in_place(&self.model.structs[name], &path, start, word_of)
                    }
                    (_, lanes) => {
                        let size = lanes.map_or(4, |lanes| lanes.scalar.size());
                        self.numbers(
                            leaf,
                            &path,
                            |matrix| matrix.pitch(),
                            |lane| Some((word_of(start + lane * size)? * 32, size as u32 * 8)),
                        );
                    }
                }
            }
        }
    }

    /// A number, a vector or a matrix.
    fn numbers(
        &mut self,
        ty: &Type,
        path: &str,
        pitch: impl Fn(&shader_layout::model::Matrix) -> usize,
        place: impl Fn(usize) -> Place,
    ) {
        let scalar = ty.shape(self.model).lanes.map_or(Scalar::U32, |lanes| lanes.scalar);
        let is_truth = matches!(ty.innermost(), Type::Bool | Type::Bool32);
        let mut arguments = Vec::new();
        for (select, lane) in spelling::components(ty, pitch) {
            let Some((bit, bits)) = place(lane) else {
                arguments.push("0".into());
                continue;
            };
            let (low, high, shift, value) =
                (word(bit / 32), word(bit / 32 + 1), (bit % 32).to_string(), format!("{path}{select}"));
            let (decoded, encoded) = match (bits, scalar.kind) {
                (64, ScalarKind::Float) => {
                    (format!("asdouble({low}, {high})"), split("ShaderSplitDouble", &value, &low, &high))
                }
                (64, _) => (format!("ShaderJoin({low}, {high})"), split("ShaderSplit", &value, &low, &high)),
                (_, kind) => {
                    let value = if is_truth && bits < 32 { format!("uint({value} != 0)") } else { value };
                    (
                        spelling::decode(kind, &low, &shift, bits),
                        spelling::encode(kind, &low, &shift, bits, &value),
                    )
                }
            };
            arguments.push(if *ty.innermost() == Type::Bool { format!("{decoded} != 0") } else { decoded });
            self.encode.push(encoded);
        }
        self.decode.push(format!("{path} = {};", spelling::construct(&spelling::value(ty), arguments)));
    }
}

fn split(function: &str, value: &str, low: &str, high: &str) -> String {
    format!("{{ uint2 halves = {function}({value}); {low} = halves.x; {high} = halves.y; }}")
}

fn word(index: usize) -> String {
    format!("data.word{index}")
}

/// The indices of every element of an array, in memory order.
fn elements(dimensions: &[usize]) -> impl Iterator<Item = Vec<usize>> {
    (0..dimensions.iter().product()).map(move |flat: usize| {
        let stride = |axis: usize| dimensions[axis + 1..].iter().product::<usize>();
        (0..dimensions.len()).map(|axis| flat / stride(axis) % dimensions[axis]).collect()
    })
}
