//! What a struct's header must include and declare.

use std::collections::BTreeSet;

use shader_layout::model::{Model, Struct, Type};

use super::Header;
use super::spelling::Resource;

#[derive(Default)]
pub(super) struct Dependencies {
    /// Types that it holds.
    held: BTreeSet<String>,
    /// Types that its handles and pointers lead to.
    targets: BTreeSet<String>,
    heaps: Vec<(String, String)>,
    /// Whether following them leads back to it, so that they can only be read after it is defined.
    pub is_cyclic: bool,
    /// Whether it needs [`pointers::write`](super::pointers::write). That must come before its targets are included,
    /// since one of them may hold it.
    pub is_pointed_to: bool,
}

impl Dependencies {
    pub fn of(model: &Model, one: &Struct, is_pointed_to: bool) -> Self {
        let mut this = Self { is_pointed_to, ..Self::default() };
        for field in one.fields.iter().filter(|field| !field.is_padding) {
            match field.ty.innermost() {
                Type::Struct(name) | Type::BareEnum(name) | Type::Enum(name) | Type::Flags(name) => {
                    this.held.extend([name.clone()])
                }
                ty => this.targets.extend(struct_named(ty).filter(|target| **target != one.name).cloned()),
            }
            if let Type::Handle(kind, element) = field.ty.innermost() {
                let declarations = Resource::of(model, *kind, element.as_deref()).declarations;
                this.heaps.extend(
                    declarations
                        .into_iter()
                        .filter(|declaration| !this.heaps.contains(declaration))
                        .collect::<Vec<_>>(),
                );
            }
        }
        this.is_cyclic = reaches(model, &one.name, &one.name);
        this
    }

    /// The library headers and the held types.
    pub fn write_held(&self, header: &mut Header, needs_bits: bool) {
        let library = [("bits", needs_bits), ("core", true), ("heap", !self.heaps.is_empty())];
        library
            .iter()
            .filter(|(_, is_needed)| *is_needed)
            .for_each(|(name, _)| header.line(format!("#include \"shader/{name}.hlsli\"")));
        // If a held type's header includes this one back, it must find this one's guard still unset.
        if self.is_cyclic {
            header.early.extend(self.held.iter().map(include));
        } else {
            self.held.iter().map(include).for_each(|line| header.line(line));
        }
        header.gap();
    }

    /// The target types and the views of the heap.
    pub fn write_targets(&self, header: &mut Header) {
        header.gap();
        self.targets.difference(&self.held).map(include).for_each(|line| header.line(line));
        header.gap();
        for (name, declaration) in &self.heaps {
            header.line(format!(
                "#ifndef SHADER_HEAP_OF_{name}\n#define SHADER_HEAP_OF_{name}\n{declaration}\n#endif"
            ));
        }
        header.gap();
    }
}

/// The struct that a field holds, or that its handle or pointer leads to.
pub(crate) fn struct_named(ty: &Type) -> Option<&String> {
    match ty.innermost() {
        Type::Struct(name) => Some(name),
        Type::Address(target) | Type::Handle(_, Some(target)) => struct_named(target),
        _ => None,
    }
}

/// Whether the fields of `from` lead to `to`, in any number of steps.
pub(super) fn reaches(model: &Model, from: &str, to: &str) -> bool {
    let (mut seen, mut pending) = (BTreeSet::new(), vec![from]);
    while let Some(name) = pending.pop() {
        for field in model.structs.get(name).map_or(&[][..], |one| &one.fields) {
            if let Some(next) = struct_named(&field.ty)
                && seen.insert(next.as_str())
            {
                pending.push(next);
            }
        }
    }
    seen.contains(to)
}

fn include(name: &String) -> String {
    format!("#include \"{name}.hlsli\"")
}
