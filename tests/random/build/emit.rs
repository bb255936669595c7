//! Case → Rust and HLSL. How each field is reached in HLSL follows `docs/types.md`.

use std::fmt::Write;

use crate::types::{Case, Class, Field, Kind, Leaf, Scalar};

/// One value of a case's root, with a different number in each scalar.
#[derive(Default)]
struct Sample {
    /// A `uint` expression on `VALUE`, and what it should give.
    reads: Vec<(String, u32)>,
    /// Statements that set `VALUE`.
    writes: Vec<String>,
    count: u64,
}

pub fn rust(cases: &[Case]) -> String {
    let mut source =
        String::from("#[shader_enum]\n#[derive(Debug, PartialEq)]\npub enum Mode { A, B, C = 5 }\n");
    let mut calls = String::new();
    for case in cases {
        for one in &case.structs {
            let option = [(Kind::Tight, "(tight)"), (Kind::Table, "(table)")]
                .iter()
                .find(|(kind, _)| *kind == one.kind)
                .map_or("", |found| found.1);
            let _ = writeln!(
                source,
                "#[shader_struct{option}]\n#[derive(Debug, PartialEq)]\npub struct {} {{",
                one.name
            );
            for field in &one.fields {
                let ty = field
                    .dimensions
                    .iter()
                    .rev()
                    .fold(rust_type(case, field.leaf), |inner, len| format!("[{inner}; {len}]"));
                let bits = field.bits.map(|bits| format!("#[shader(bits = {bits})] ")).unwrap_or_default();
                let _ = writeln!(source, "    {bits}pub {}: {ty},", field.name);
            }
            source += "}\n";
        }
        let (name, mut sample) = (&case.root().name, Sample::default());
        let value = sample.structure(case, case.structs.len() - 1, "VALUE");
        let expected: Vec<u32> = sample.reads.iter().map(|(_, word)| *word).collect();
        let _ = writeln!(
            source,
            "#[shader_struct]\npub struct {name}Pointer {{ pub address: DeviceAddress<{name}> }}"
        );
        let is_tight = case.root().kind == Kind::Tight;
        let _ = writeln!(source, "fn check_{}(gpu: &Headless) -> Outcome {{", name.to_lowercase());
        let _ = writeln!(
            source,
            "    check::<{name}, {{ {name}::FINGERPRINT }}>(gpu, \"cases/{name}\", {is_tight}, {value}, &{expected:?})\n}}"
        );
        let _ = writeln!(calls, "    check_{},", name.to_lowercase());
    }
    source + &format!("pub const CASES: &[fn(&Headless) -> Outcome] = &[\n{calls}];\n")
}

pub fn hlsl(case: &Case) -> String {
    let (root, mut sample) = (case.root(), Sample::default());
    sample.structure(case, case.structs.len() - 1, "VALUE");
    let (name, is_table) = (&root.name, root.kind == Kind::Table);
    let stored = if is_table { format!("{name}Data") } else { name.clone() };
    let count = sample.reads.len();
    let reads: String = sample
        .reads
        .iter()
        .enumerate()
        .map(|(index, (read, _))| format!(" \\\n    words[use * {count} + {index}] = {read};"))
        .collect();
    let writes: String = sample.writes.iter().map(|write| format!(" \\\n    {write}")).collect();
    let read = |source: &str, slot: usize| {
        if is_table {
            format!("{{ {name} t = Create{name}({source}); READ(t, {slot}) }}")
        } else {
            format!("READ({source}, {slot})")
        }
    };
    let (constants, constant_reads) = if root.kind == Kind::Tight {
        Default::default()
    } else {
        let guard = format!("\n#ifdef {stored}_ROOT_CONSTANTS\n");
        (
            format!(
                "ConstantBuffer<{stored}> constants : register(b0);{guard}DECLARE_ROOT_CONSTANTS({stored});\n#endif"
            ),
            format!("{}{guard}    {}\n#endif", read("constants", 3), read("RootConstants", 4)),
        )
    };
    let stores = if is_table {
        format!(
            "{name} t = Create{name}(({stored})0); WRITE(t)\n    {stored} built = Pack{name}(t);\n    written[1] = built;\n    Store{name}(raw_written, sizeof({stored}), t);"
        )
    } else {
        format!(
            "WRITE(written[1])\n    {name} built = ({name})0; WRITE(built)\n    raw_written.Store<{name}>(sizeof({name}), built);"
        )
    };
    format!(
        r#"#include "generated/{name}Pointer.hlsli"
#define READ(VALUE, use){reads}
#define WRITE(VALUE){writes}
{constants}
StructuredBuffer<{stored}> elements : register(t0);
ByteAddressBuffer raw : register(t1);
StructuredBuffer<{name}Pointer> pointers : register(t2);
RWStructuredBuffer<uint> words : register(u0);
RWStructuredBuffer<{stored}> written : register(u1);
RWByteAddressBuffer raw_written : register(u2);

// Z is zero, but the compiler cannot know, so indices are dynamic.
[numthreads(1, 1, 1)]
void CS_main(uint Z : SV_GroupID) {{
    {}
    {stored} loaded = raw.Load<{stored}>(sizeof({stored}));
    {}
    {constant_reads}
    {stores}
#ifdef __spirv__
    {stored} pointed = Load{stored}At(pointers[0].address, 1);
    {}
    Store{stored}At(pointers[1].address, 1, built);
#endif
}}
"#,
        read("elements[1]", 0),
        read("loaded", 1),
        read("pointed", 2),
    )
}

fn rust_type(case: &Case, leaf: Leaf) -> String {
    match leaf {
        Leaf::Plain(scalar, 1) => scalar.rust.into(),
        Leaf::Plain(scalar, width) => format!("[{}; {width}]", scalar.rust),
        Leaf::Vector(name, ..) | Leaf::Matrix(name, ..) | Leaf::Handle(name) => name.into(),
        Leaf::Struct(index) => case.structs[index].name.clone(),
    }
}

impl Sample {
    /// Each method gives the Rust expression of the value that it chose.
    fn structure(&mut self, case: &Case, index: usize, path: &str) -> String {
        let one = &case.structs[index];
        let fields = one
            .fields
            .iter()
            .map(|field| format!("{}: {}, ", field.name, self.array(case, one.kind, field, path, &[])));
        format!("{} {{ {}..Default::default() }}", one.name, fields.collect::<String>())
    }

    fn array(&mut self, case: &Case, kind: Kind, field: &Field, path: &str, indices: &[usize]) -> String {
        let Some(&len) = field.dimensions.get(indices.len()) else {
            return self.element(case, kind, field, path, indices);
        };
        let elements =
            (0..len).map(|index| self.array(case, kind, field, path, &[indices, &[index]].concat()));
        format!("[{}]", elements.collect::<Vec<_>>().join(", "))
    }

    fn element(&mut self, case: &Case, kind: Kind, field: &Field, path: &str, indices: &[usize]) -> String {
        let name = &field.name;
        let member =
            format!("{path}.{name}{}", indices.iter().map(|index| format!("[{index}]")).collect::<String>());
        let arguments: String = indices.iter().map(|index| format!("{index} + Z, ")).collect();
        let call = |prefix: &str| format!("{path}.{prefix}{name}({})", arguments.trim_end_matches(", "));
        let (scalar, columns, rows) = match field.leaf {
            Leaf::Struct(inner) if !indices.is_empty() && kind == Kind::Table && has_handles(case, inner) => {
                // An array of tables with resources keeps their words, so an element is written whole.
                let (inner_name, first) = (&case.structs[inner].name, self.writes.len());
                let value = self.structure(case, inner, &member);
                let local = format!("part{}", self.count + member.len() as u64 * 1000);
                let inside: String =
                    self.writes.drain(first..).map(|write| write.replace(&member, &local)).collect();
                let (outer, last) = member.rsplit_once('[').unwrap_or_default();
                self.writes.push(format!("{{ {inner_name} {local} = {member}; {inside} {outer}.items[{last} = Pack{inner_name}({local}); }}"));
                return value;
            }
            Leaf::Struct(inner) => return self.structure(case, inner, &member),
            Leaf::Handle(_) => {
                // Every other one is unset. The index isn't used, so it needs no resource.
                self.count += 1;
                let index = self.count % 2 * (self.count + 100);
                self.reads.push((format!("uint({})", call("has_")), u32::from(index != 0)));
                self.writes.push(match (kind, member.rsplit_once('[').filter(|_| !indices.is_empty())) {
                    (Kind::Table, Some((outer, last))) => format!("{outer}.indices[{last} = {index};"),
                    (Kind::Table, None) => format!("{member}_index = {index};"),
                    _ => format!("{path}.set_{name}({arguments}{index});"),
                });
                return format!("Handle::from_raw({index})");
            }
            Leaf::Plain(scalar, width) | Leaf::Vector(_, scalar, width) => (scalar, 1, width),
            Leaf::Matrix(_, scalar, columns, rows) => (scalar, columns, rows),
        };
        let is_member = kind == Kind::Table
            || match field.leaf {
                Leaf::Matrix(name, ..) => name == "Mat4" && indices.len() < 2,
                Leaf::Vector("Vec3A", ..) => indices.is_empty(),
                _ => {
                    scalar.bits >= 32
                        && (indices.is_empty()
                            || kind == Kind::Tight
                            || (scalar.bits as usize * rows).is_multiple_of(128))
                }
            };
        let place = if is_member { member } else { call("") };
        let scalar = Scalar { bits: field.bits.unwrap_or(scalar.bits), ..scalar };
        let select = |column, row| {
            if columns > 1 {
                format!("[{row}][{column}]")
            } else if rows > 1 {
                format!(".{}", ["x", "y", "z", "w"][row])
            } else {
                String::new()
            }
        };
        let cells = (0..columns * rows)
            .map(|cell| self.number(scalar, &format!("{place}{}", select(cell / rows, cell % rows))));
        let (rust, hlsl): (Vec<String>, Vec<String>) = cells.unzip();

        let by_rows = |cells: &[String]| {
            (0..rows)
                .flat_map(|row| (0..columns).map(move |column| column * rows + row))
                .map(|cell| cells[cell].clone())
                .collect::<Vec<_>>()
        };
        let lane = hlsl[0].split('(').next().unwrap_or_default();
        let size = if columns > 1 {
            format!("{rows}x{columns}")
        } else if rows > 1 {
            rows.to_string()
        } else {
            String::new()
        };
        let value = format!("{lane}{size}({})", by_rows(&hlsl).join(", "));
        self.writes.push(if is_member {
            format!("{place} = {value};")
        } else {
            format!("{path}.set_{name}({arguments}{value});")
        });
        match field.leaf {
            Leaf::Matrix("Transform3x4", ..) => {
                format!("shader_runtime::bytemuck::cast([{}])", by_rows(&rust).join(", "))
            }
            Leaf::Matrix(name, ..) => format!("{name}::from_cols_array(&[{}])", rust.join(", ")),
            Leaf::Vector(name, ..) => format!("{name}::from_array([{}])", rust.join(", ")),
            _ if rows == 1 => rust[0].clone(),
            _ => format!("[{}]", rust.join(", ")),
        }
    }

    /// Chooses one scalar, and gives it in Rust and in HLSL.
    fn number(&mut self, Scalar { rust, class, bits }: Scalar, place: &str) -> (String, String) {
        self.count += 1;
        let noise = self.count.wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(23);
        let (unsigned, signed) = (noise >> (64 - bits), noise as i64 >> (64 - bits));
        let mut read = |expression: String, word: u64| self.reads.push((expression, word as u32));
        let largest = (u64::MAX >> (64 - bits) >> u32::from(class == Class::Snorm)) as f32;
        match class {
            Class::Unsigned | Class::Signed if bits == 64 => {
                read(format!("uint({place})"), unsigned);
                read(format!("uint(uint64_t({place}) >> 32)"), unsigned >> 32);
                (
                    format!("{unsigned}u64 as {rust}"),
                    format!("{}int64_t({unsigned}ull)", if class == Class::Signed { "" } else { "u" }),
                )
            }
            Class::Unsigned => {
                read(place.into(), unsigned);
                (format!("{unsigned}{rust}"), format!("uint({unsigned}u)"))
            }
            Class::Signed => {
                read(format!("asuint({place})"), signed as u64);
                (format!("{signed}{rust}"), format!("int({}u)", signed as u32))
            }
            Class::Float => {
                let value = self.count as f32 - 20.25;
                self.reads.push((format!("asuint(float({place}))"), value.to_bits()));
                let literal =
                    if bits == 16 { format!("f16::from_f32({value:?})") } else { format!("{value:?}{rust}") };
                (literal, format!("{}({value:?}f)", if bits == 64 { "double" } else { "float" }))
            }
            Class::Unorm | Class::Snorm => {
                let raw = if class == Class::Unorm { unsigned as i64 } else { signed | 1 };
                read(format!("asuint(int(round({place} * {largest:?}f)))"), raw as u64);
                (format!("{rust}({raw})"), format!("float({:?}f)", raw as f32 / largest))
            }
            Class::Truth => {
                let truth = noise >> 63;
                read(format!("uint({place})"), truth);
                (format!("{rust}::from({})", truth == 1), format!("uint({truth})"))
            }
            Class::Mode => {
                let (variant, value) = [("A", 0), ("B", 1), ("C", 5)][(noise >> 40) as usize % 3];
                read(place.into(), value);
                (format!("Mode::{variant}.into()"), format!("uint(Mode::{variant})"))
            }
        }
    }
}

fn has_handles(case: &Case, index: usize) -> bool {
    let holds = |field: &Field| {
        matches!(field.leaf, Leaf::Handle(_))
            || matches!(field.leaf, Leaf::Struct(inner) if has_handles(case, inner))
    };
    case.structs[index].kind == Kind::Table && case.structs[index].fields.iter().any(holds)
}
