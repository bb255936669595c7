//! Methods for the fields that are not members of their own: `name(i)`, `set_name(i, value)` and `has_name(i)`.

use shader_layout::model::{Field, Member, Model, Struct, Type};
use shader_layout::{HandleKind, Scalar};

use super::Header;
use super::spelling::{self, Resource};

pub(super) struct Method {
    pub result: String,
    /// Its name and parameters.
    pub signature: String,
    pub needs_heap: bool,
    body: Vec<String>,
}

pub(super) struct Accessors<'a> {
    pub model: &'a Model,
    pub owner: &'a Struct,
    pub members: &'a [Member],
    pub field: &'a Field,
}

impl Method {
    fn new(result: &str, name: &str, parameters: &[String], body: Vec<String>) -> Self {
        Self {
            result: result.into(),
            signature: format!("{name}({})", parameters.join(", ")),
            needs_heap: false,
            body,
        }
    }

    pub fn write(&self, header: &mut Header, scope: &str) {
        let head = format!("{} {scope}{} {{", self.result, self.signature);
        match &self.body[..] {
            [only] if head.len() + only.len() < 110 => header.line(format!("{head} {only} }}")),
            lines => [&head]
                .into_iter()
                .chain(lines)
                .map(String::as_str)
                .chain(["}"])
                .for_each(|line| header.line(line)),
        }
    }
}

impl Accessors<'_> {
    pub fn methods(&self) -> Vec<Method> {
        let (leaf, dimensions) = self.field.ty.leaf();
        let (name, value_type, scalar) = (&self.field.name, spelling::value(leaf), self.scalar());
        let indices = spelling::index_names(dimensions.len());
        let parameters = spelling::parameters(&indices);
        let is_indexed = !dimensions.is_empty() || matches!(leaf, Type::Matrix(_));

        // Where each element starts a row, its scalars are lanes that the compiler knows. Otherwise they are
        // counted from the start of the field, and found at run time.
        let (storage, scalars_each) =
            (self.member_at(self.field.offset), leaf.shape(self.model).size / scalar.size());
        let row_width = match &storage.ty {
            Type::Array(row, _) if scalar.bytes >= 4 => row.vector().map(|(_, width)| width),
            _ => None,
        };
        let row_width = row_width
            .filter(|width| *width > 1 && (dimensions.is_empty() || scalars_each.is_multiple_of(*width)));
        let mut stride = scalars_each / row_width.unwrap_or(1);
        let mut terms = Vec::new();
        for (index, len) in indices.iter().zip(&dimensions).rev() {
            terms.insert(0, if stride == 1 { index.clone() } else { format!("{index} * {stride}") });
            stride *= len;
        }
        let at = |last: String| {
            terms
                .iter()
                .cloned()
                .chain(Some(last).filter(|last| last != "0" || terms.is_empty()))
                .collect::<Vec<_>>()
                .join(" + ")
        };
        let in_row = |lane: usize| {
            row_width.map(|width| {
                format!(
                    "{}[{}].{}",
                    storage.name,
                    at((lane / width).to_string()),
                    spelling::LANES[lane % width]
                )
            })
        };
        let (getter, setter) = (format!("_get_{name}"), format!("_set_{name}"));
        let get = |lane: usize| match in_row(lane) {
            Some(place) => place,
            None if is_indexed => format!("{getter}({})", at(lane.to_string())),
            None => self.read_fixed(lane),
        };
        let set = |lane: usize, value: &str| match in_row(lane) {
            Some(place) => format!("{place} = {value};"),
            None if is_indexed => format!("{setter}({}, {value});", at(lane.to_string())),
            None => self.write_fixed(lane, value),
        };

        let is_counted = is_indexed && row_width.is_none();
        let mut methods = if is_counted { self.scalar_methods(&getter, &setter) } else { Vec::new() };
        let components = spelling::components(leaf, |matrix| matrix.pitch());
        if let Type::Handle(kind, element) = leaf {
            let resource = Resource::of(self.model, *kind, element.as_deref());
            let body = if *kind == HandleKind::AppendBuffer {
                vec![
                    format!("{} buffer = {{ {}, {} }};", resource.ty, get(0), get(1)),
                    "return buffer;".into(),
                ]
            } else {
                vec![format!("return HEAP({}, {});", resource.name, get(0))]
            };
            methods.push(Method { needs_heap: true, ..Method::new(&resource.ty, name, &parameters, body) });
            methods.push(Method::new(
                "bool",
                &format!("has_{name}"),
                &parameters,
                vec![format!("return {} != 0;", get(0))],
            ));
        } else {
            let value =
                spelling::construct(&value_type, components.iter().map(|(_, lane)| get(*lane)).collect());
            methods.push(Method::new(&value_type, name, &parameters, vec![format!("return {value};")]));
        }
        let setter_name = format!("set_{name}");
        if self.owner.fields.iter().all(|other| other.name != setter_name) {
            let stores =
                components.iter().map(|(select, lane)| set(*lane, &format!("value{select}"))).collect();
            methods.push(Method::new(
                "void",
                &setter_name,
                &[parameters.clone(), vec![format!("{value_type} value")]].concat(),
                stores,
            ));
        }

        // `[[f32; 3]; 2]` is two vectors, but may be meant as a grid.
        if matches!(leaf, Type::Vector(..)) && is_counted {
            let (lane, parameters) =
                (spelling::scalar(scalar), [parameters, vec!["uint lane".into()]].concat());
            methods.push(Method::new(
                lane,
                name,
                &parameters,
                vec![format!("return {getter}({});", at("lane".into()))],
            ));
        }
        methods
    }

    /// Methods that read and write the field's scalar number `n`.
    fn scalar_methods(&self, getter: &str, setter: &str) -> Vec<Method> {
        let (scalar, member) = (self.scalar(), self.member_at(self.field.offset));
        let (name, is_small) = (&member.name, scalar.bytes < 4);
        let start = self.field.offset - member.offset;
        let byte = format!(
            "uint byte = {}n{};",
            if start == 0 { String::new() } else { format!("{start} + ") },
            if scalar.bytes == 2 { " * 2" } else { "" }
        );
        let (mut read, unit) = if is_small { (vec![byte], "byte / 4") } else { (Vec::new(), "n") };
        let mut write = read.clone();

        let place = match &member.ty {
            Type::Array(row, _) => match row.vector() {
                Some((_, width @ 2..)) => format!("{name}[{unit} / {width}][{unit} % {width}]"),
                _ => format!("{name}[{unit}]"),
            },
            Type::Vector(..) => format!("{name}[{unit}]"),
            _ => name.clone(),
        };
        let (shift, bits) = ("byte % 4 * 8", u32::from(scalar.bytes) * 8);
        read.push(format!(
            "return {};",
            if is_small { spelling::decode(scalar.kind, &place, shift, bits) } else { place.clone() }
        ));
        write.push(if is_small {
            spelling::encode(scalar.kind, &place, shift, bits, "value")
        } else {
            format!("{place} = value;")
        });
        let (lane, index) = (spelling::scalar(scalar), "uint n".to_owned());
        vec![
            Method::new(lane, getter, std::slice::from_ref(&index), read),
            Method::new("void", setter, &[index, format!("{lane} value")], write),
        ]
    }

    fn read_fixed(&self, lane: usize) -> String {
        let (word, shift, bits) = self.fixed_place(lane);
        spelling::decode(self.scalar().kind, &word, &shift, bits)
    }

    fn write_fixed(&self, lane: usize, value: &str) -> String {
        let (word, shift, bits) = self.fixed_place(lane);
        spelling::encode(self.scalar().kind, &word, &shift, bits, value)
    }

    /// The word, shift and width of one lane of a small number or a handle.
    fn fixed_place(&self, lane: usize) -> (String, String, u32) {
        let byte = self.field.offset + lane * self.scalar().size();
        let member = self.member_at(byte);
        let index = if matches!(member.ty, Type::Scalar(_)) {
            String::new()
        } else {
            format!("[{}]", (byte - member.offset) / 4)
        };
        (format!("{}{index}", member.name), (byte % 4 * 8).to_string(), u32::from(self.scalar().bytes) * 8)
    }

    fn member_at(&self, byte: usize) -> &Member {
        &self.members[self.members.partition_point(|member| member.offset <= byte) - 1]
    }

    fn scalar(&self) -> Scalar {
        self.field.ty.shape(self.model).lanes.map_or(Scalar::U32, |lanes| lanes.scalar)
    }
}
