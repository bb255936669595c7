//! Type model → HLSL headers, one for each declaration, so that editing a type recompiles only its users.

mod accessors;
mod constants;
mod dependencies;
mod in_place;
mod pointers;
mod spelling;
mod table;

use std::collections::BTreeSet;

use shader_compile::Diagnostic;
use shader_layout::model::{Member, Model, Struct, Type};

pub(crate) use dependencies::struct_named;
use dependencies::{Dependencies, reaches};

/// Each header's path and text.
pub(crate) fn headers(model: &Model) -> Vec<(String, String)> {
    let pointed_to = pointers::targets(model);
    let structs =
        model.structs.values().map(|one| (&one.name, of_struct(model, one, pointed_to.contains(&*one.name))));
    let enums = model.enums.values().map(|one| (&one.name, constants::of_enum(one)));
    let constants = model.constants.values().map(|one| (&one.name, constants::of_constant(one)));
    structs
        .chain(enums)
        .chain(constants)
        .map(|(name, text)| (format!("generated/{name}.hlsli"), text))
        .collect()
}

/// The faults that only show once HLSL is written: names that collide with generated ones, and one cycle.
pub(crate) fn check(model: &Model) -> Vec<Diagnostic> {
    let mut errors = Vec::new();
    for one in model.structs.values() {
        let (name, rename) = (&one.rust_name, "add `#[shader(rename = \"..\")]` to one");
        let mut members = BTreeSet::new();
        for field in one.fields.iter().filter(|field| !field.is_padding) {
            let own = &field.name;
            let derived = match field.ty.innermost() {
                Type::Handle(..) => vec![format!("{own}_index"), format!("has_{own}")],
                _ => Vec::new(),
            };
            for member in derived.into_iter().chain([own.clone()]) {
                if let Some(twice) = members.replace(member) {
                    errors
                        .push(format!("two fields of `{name}` both need the HLSL name `{twice}`: {rename}"));
                }
            }
            let missing = struct_named(&field.ty).filter(|target| !model.structs.contains_key(*target));
            errors.extend(
                missing.map(|target| format!("`{name}` refers to `{target}`, which could not be read")),
            );
        }
        if one.kind.is_packed() && model.fingerprint_of(&one.storage_name()).is_some() {
            errors.push(format!(
                "the table `{name}` needs the HLSL name `{}`, which another type has: {rename}",
                one.storage_name()
            ));
        }
        let inner_tables = one.fields.iter().filter_map(|field| match field.ty.innermost() {
            Type::Struct(inner) if one.kind.is_packed() && model.structs[inner].kind.is_packed() => {
                Some(inner)
            }
            _ => None,
        });
        for inner in inner_tables.filter(|inner| reaches(model, inner, &one.name)) {
            errors.push(format!("the table `{name}` holds `{inner}`, which has a handle that leads back to it: use a `RawBuffer` and `Load{}`", one.name));
        }
    }
    errors.into_iter().map(Diagnostic::error).collect()
}

fn of_struct(model: &Model, one: &Struct, is_pointed_to: bool) -> String {
    let (members, dependencies) = (one.members(model), Dependencies::of(model, one, is_pointed_to));
    let mut header = Header::new(&one.name);
    if one.kind.is_packed() {
        table::write(&mut header, model, one, &members, &dependencies);
    } else {
        in_place::write(&mut header, model, one, &members, &dependencies);
    }
    header.finish()
}

/// A header being written.
struct Header {
    guard: String,
    /// Includes that must be read before the guard is set.
    early: Vec<String>,
    body: String,
    indent: usize,
}

impl Header {
    fn new(name: &str) -> Self {
        Self { guard: format!("GENERATED_{name}_HLSLI"), early: Vec::new(), body: String::new(), indent: 0 }
    }

    fn line(&mut self, line: impl AsRef<str>) {
        let line = line.as_ref();
        self.indent -= usize::from(line.starts_with('}'));
        self.verbatim(line);
        self.indent += usize::from(line.ends_with('{'));
    }

    fn verbatim(&mut self, line: &str) {
        if !line.is_empty() && !line.starts_with('#') {
            for _ in 0..self.indent {
                self.body.push_str("    ");
            }
        }
        self.body.push_str(line);
        self.body.push('\n');
    }

    /// Starts a paragraph.
    fn gap(&mut self) {
        if !self.body.is_empty() && !self.body.ends_with("\n\n") && !self.body.ends_with("{\n") {
            self.body.push('\n');
        }
    }

    /// Doc comments. A backslash at the end of one would pull the next line into it.
    fn docs(&mut self, docs: &str) {
        for line in docs.lines().map(|line| line.replace(char::is_control, " ")) {
            let line = line.trim_end();
            let stop = if line.ends_with('\\') || line.ends_with("??/") { " //" } else { "" };
            self.verbatim(format!("/// {line}{stop}").trim_end());
        }
    }

    /// The user's own HLSL, in a struct's body.
    fn methods(&mut self, hlsl: &str) {
        if !hlsl.trim().is_empty() {
            self.gap();
            hlsl.trim_matches(['\n', '\r']).trim_end().lines().for_each(|line| self.verbatim(line));
        }
    }

    /// The size assertion and the root-signature fragment of the struct that holds `one`'s bytes.
    fn size_facts(&mut self, one: &Struct) {
        let (name, size) = (one.storage_name(), one.shape.size);
        self.line(format!("struct {name}_SizeCheck {{ _Static_assert(sizeof({name}) == {size}, \"{name} must take {size} bytes\"); }};"));
        if size <= MAX_ROOT_BYTES {
            self.line(format!(
                "#define {name}_ROOT_CONSTANTS \"RootConstants(num32BitConstants = {}, b0, space = 100)\"",
                size / 4
            ));
        }
    }

    fn member(&mut self, member: &Member) {
        self.verbatim(&format!(
            "{}; // {}",
            spelling::stored_declaration(&member.ty, &member.name),
            member.offset
        ));
    }

    fn finish(self) -> String {
        let Self { guard, early, body, .. } = self;
        let early = if early.is_empty() {
            String::new()
        } else {
            format!("#ifndef {guard}\n{}\n#endif\n", early.join("\n"))
        };
        format!(
            "// Generated by shader-build from Rust. Edits are overwritten.\n{early}#ifndef {guard}\n#define {guard}\n\n{}\n\n#endif\n",
            body.trim_end()
        )
    }
}

/// No device takes more root constants than this.
const MAX_ROOT_BYTES: usize = 256;
