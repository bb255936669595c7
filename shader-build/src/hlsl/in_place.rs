//! The header of a struct that is stored as it is.

use shader_layout::HandleKind;
use shader_layout::model::{Kind, Member, MemberKind, Model, Struct, Type};

use super::accessors::{Accessors, Method};
use super::dependencies::{Dependencies, struct_named};
use super::{Header, pointers, spelling};

/// Vulkan guarantees 16 vertex attributes.
const MAX_ATTRIBUTES: usize = 16;

pub(super) fn write(
    header: &mut Header,
    model: &Model,
    one: &Struct,
    members: &[Member],
    dependencies: &Dependencies,
) {
    let fields = || one.fields.iter().enumerate().filter(|(_, field)| !field.is_padding);
    let has_small =
        fields().any(|(_, field)| field.ty.shape(model).lanes.is_some_and(|lanes| lanes.scalar.bytes < 4));
    dependencies.write_held(header, has_small);
    if dependencies.is_cyclic {
        declare_ahead(header, model, one);
    } else {
        dependencies.write_targets(header);
    }

    header.docs(&one.docs);
    header.line(format!("struct {} {{", one.name));
    for member in members {
        if let MemberKind::Direct(index) = member.kind {
            header.docs(&one.fields[index].docs);
        }
        header.member(member);
    }
    let mut deferred: Vec<Method> = Vec::new();
    for (_, field) in
        fields().filter(|(index, _)| members.iter().all(|member| member.kind != MemberKind::Direct(*index)))
    {
        header.gap();
        header.docs(&field.docs);
        for method in (Accessors { model, owner: one, members, field }).methods() {
            if method.needs_heap && dependencies.is_cyclic {
                header.line(format!("{} {};", method.result, method.signature));
                deferred.push(method);
            } else {
                method.write(header, "");
            }
        }
    }
    header.methods(&one.hlsl);
    header.line("};");
    header.size_facts(one);
    if dependencies.is_pointed_to {
        pointers::write(header, model, one, members);
    }

    if dependencies.is_cyclic {
        dependencies.write_targets(header);
        deferred.iter().for_each(|method| method.write(header, &format!("{}::", one.name)));
    }
    if one.kind == Kind::Tight {
        write_attributes(header, model, one);
    }
}

/// Names the types that accessors return before they can be defined.
fn declare_ahead(header: &mut Header, model: &Model, one: &Struct) {
    for field in &one.fields {
        let Type::Handle(kind, element) = field.ty.innermost() else { continue };
        if *kind == HandleKind::AppendBuffer {
            header.line(format!("struct {};", spelling::Resource::of(model, *kind, element.as_deref()).ty));
        } else if let Some(target) = struct_named(&field.ty) {
            header.line(format!("struct {};", model.structs[target].storage_name()));
        }
    }
    header.gap();
}

/// The struct as a vertex shader receives it, if every field can be an attribute.
fn write_attributes(header: &mut Header, model: &Model, one: &Struct) {
    let name = format!("{}Attributes", one.name);
    let fields = one.fields.iter().filter(|field| !field.is_padding);
    let attributes = fields.map(|field| {
        Some((
            field,
            field
                .ty
                .shape(model)
                .lanes
                .filter(|lanes| lanes.scalar.bytes <= 4 && field.semantic.is_ascii())?,
        ))
    });
    let Some(attributes) = attributes.collect::<Option<Vec<_>>>() else { return };
    if attributes.iter().map(|(_, lanes)| lanes.vectors).sum::<usize>() > MAX_ATTRIBUTES
        || model.fingerprint_of(&name).is_some()
    {
        return;
    }
    header.gap();
    header.line(format!(
        "/// `{}` as vertex input. A matrix arrives as the vectors that it is stored in.",
        one.name
    ));
    header.line(format!("struct {name} {{"));
    for (field, lanes) in attributes {
        let count = if lanes.vectors > 1 { format!("[{}]", lanes.vectors) } else { String::new() };
        let semantic = shader_layout::syntax::escape_member(field.semantic.clone());
        header.line(format!(
            "{} {}{count} : {semantic};",
            spelling::vector(spelling::scalar(lanes.scalar), lanes.width),
            field.name
        ));
    }
    header.line("};");
}
