//! Methods for the fields that are not members of their own: `name(i)`, `set_name(i, value)` and `has_name(i)`.

use shader_layout::model::{Field, Member, Model, Struct, Type};
use shader_layout::{HandleKind, Scalar};

use super::spelling::{self, Resource};
use super::{Header, MAX_ROOT_BYTES};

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

        // Scalars are counted from the start of the field. `first` is the first of the chosen element.
        let mut stride = leaf.shape(self.model).size / scalar.size();
        let mut terms = Vec::new();
        for (index, len) in indices.iter().zip(&dimensions).rev() {
            terms.insert(0, if stride == 1 { index.clone() } else { format!("{index} * {stride}") });
            stride *= len;
        }
        let first = terms.join(" + ");
        let at = |lane: &str| {
            if first.is_empty() {
                lane.to_owned()
            } else if lane == "0" {
                first.clone()
            } else {
                format!("{first} + {lane}")
            }
        };
        let (getter, setter) = (format!("_get_{name}"), format!("_set_{name}"));
        let get = |lane: usize| {
            if is_indexed { format!("{getter}({})", at(&lane.to_string())) } else { self.read_fixed(lane) }
        };
        let set = |lane: usize, value: &str| {
            if is_indexed {
                format!("{setter}({}, {value});", at(&lane.to_string()))
            } else {
                self.write_fixed(lane, value)
            }
        };

        let mut methods = if is_indexed {
            self.scalar_methods(&getter, &setter, !dimensions.is_empty())
        } else {
            Vec::new()
        };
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
        if matches!(leaf, Type::Vector(..)) && !dimensions.is_empty() {
            let (lane, parameters) =
                (spelling::scalar(scalar), [parameters, vec!["uint lane".into()]].concat());
            methods.push(Method::new(
                lane,
                name,
                &parameters,
                vec![format!("return {getter}({});", at("lane"))],
            ));
        }
        methods
    }

    /// Methods that read and write the field's scalar number `n`.
    fn scalar_methods(&self, getter: &str, setter: &str, has_free_index: bool) -> Vec<Method> {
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

        let (readable, writable) = match &member.ty {
            Type::Array(row, rows) if matches!(**row, Type::Vector(..)) => {
                let width = row.vector().map_or(1, |(_, width)| width);
                let (row_index, lane) = (format!("{unit} / {width}"), format!("{unit} % {width}"));
                let direct = format!("{name}[{row_index}][{lane}]");
                // Push constants allow only an index that is the same for all threads, so a struct small enough
                // to be pushed chooses its row by comparing.
                if has_free_index && self.owner.shape.size <= MAX_ROOT_BYTES {
                    read.push(format!("{} row = {name}[0];", spelling::value(row)));
                    read.extend(
                        (1..*rows).map(|index| format!("if ({row_index} == {index}) row = {name}[{index}];")),
                    );
                    (format!("row[{lane}]"), direct)
                } else {
                    (direct.clone(), direct)
                }
            }
            Type::Vector(..) => {
                read.push(format!("{} row = {name};", spelling::value(&member.ty)));
                (format!("row[{unit}]"), format!("{name}[{unit}]"))
            }
            Type::Array(..) => (format!("{name}[{unit}]"), format!("{name}[{unit}]")),
            _ => (name.clone(), name.clone()),
        };
        let (shift, bits) = ("byte % 4 * 8", u32::from(scalar.bytes) * 8);
        read.push(format!(
            "return {};",
            if is_small { spelling::decode(scalar.kind, &readable, shift, bits) } else { readable }
        ));
        write.push(if is_small {
            spelling::encode(scalar.kind, &writable, shift, bits, "value")
        } else {
            format!("{writable} = value;")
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
