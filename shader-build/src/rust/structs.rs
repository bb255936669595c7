//! Lays out one struct, and reports the faults that the macro would.

use shader_layout::model::{Field, Struct, Type};
use shader_layout::syntax::{FieldDecl, StructDecl};
use shader_layout::{MAX_NESTING, Packing, Placer, Rules, Run, Scalar, Shape, fault, pack_runs};
use syn::spanned::Spanned;

use super::number::Primitive;
use super::resolve::{Outcome, Reported, Resolver};

impl Resolver<'_> {
    pub(super) fn structure(&mut self, declaration: &StructDecl, entry: usize) -> Outcome<Type> {
        let is_in_place = !declaration.kind.is_packed();
        let fields: Vec<Outcome<Field>> =
            declaration.fields.iter().map(|field| self.field(field, entry, is_in_place)).collect();
        let mut fields = fields.into_iter().collect::<Outcome<Vec<Field>>>()?;
        let naming = &declaration.naming;
        let (shape, packing) = match declaration.kind.rules() {
            _ if declaration.is_newtype => {
                (fields[0].ty.shape(&self.model), fields[0].ty.packing(&self.model))
            }
            Some(rules) => self.place(declaration, entry, rules, &mut fields)?,
            None => self.pack(declaration, entry, &mut fields)?,
        };
        if let Some(asserted) = &declaration.asserted_size {
            let asserted = self.integer(asserted, entry, Primitive::USIZE)?;
            let _ = self.check(entry, naming.span, fault::size(&naming.rust, shape.size, asserted as usize));
        }
        if declaration.is_newtype {
            return Ok(fields.swap_remove(0).ty);
        }

        let depth = 1 + fields.iter().map(|field| self.depth_of(&field.ty)).max().unwrap_or(0);
        if depth > MAX_NESTING {
            return Err(self.error(
                entry,
                naming.span,
                format!("`{}` is nested too deeply: the limit is {MAX_NESTING} levels", naming.rust),
            ));
        }
        // A member named after a type would hide that type from the members after it.
        let type_names: Vec<String> = fields
            .iter()
            .filter_map(|field| crate::hlsl::struct_named(&field.ty))
            .chain([&naming.hlsl])
            .cloned()
            .collect();
        fields
            .iter_mut()
            .filter(|field| type_names.contains(&field.name))
            .for_each(|field| field.name.push('_'));

        self.claim_name(naming, entry)?;
        let (name, rust_name, docs, hlsl) =
            (naming.hlsl.clone(), naming.rust.clone(), naming.docs.clone(), declaration.hlsl.clone());
        self.model.structs.insert(
            name.clone(),
            Struct {
                name: name.clone(),
                rust_name,
                kind: declaration.kind,
                docs,
                hlsl,
                fields,
                shape,
                packing,
                depth,
            },
        );
        Ok(Type::Struct(name))
    }

    fn field(&mut self, field: &FieldDecl, entry: usize, is_in_place: bool) -> Outcome<Field> {
        let (naming, span) = (&field.naming, field.written.span());
        let ty = self.resolve_type(&field.ty, entry, span)?;
        let refusal = match ty.innermost() {
            Type::Bool if is_in_place => Some(fault::BOOL_IN_PLACE.to_owned()),
            Type::BareEnum(name) if is_in_place => {
                Some(format!("the GPU can write any number where `{name}` is stored: use `Enum<{name}>`"))
            }
            Type::Struct(name) if is_in_place && self.model.structs[name].kind.is_packed() => Some(format!(
                "`{name}` is a table, which has no bytes of its own: make this struct a `table` too"
            )),
            Type::Handle(kind, Some(element)) if kind.is_texture() && !is_texel(element) => Some(
                "a texel is one to four of `f32`, `u32` or `i32`; the image's format converts them"
                    .to_owned(),
            ),
            Type::Handle(kind, Some(element)) if kind.is_structured() && !is_element(element) => Some(
                "HLSL stores this element type differently: wrap it in a `#[shader_struct(tight)]`"
                    .to_owned(),
            ),
            _ => None,
        };
        if let Some(message) = refusal {
            return Err(self.error(entry, span, message));
        }
        let (name, rust_name, docs) = (naming.hlsl.clone(), naming.rust.clone(), naming.docs.clone());
        Ok(Field {
            name,
            rust_name,
            docs,
            ty,
            semantic: field.semantic(),
            is_padding: field.is_padding,
            offset: 0,
            run: None,
        })
    }

    fn place(
        &mut self,
        declaration: &StructDecl,
        entry: usize,
        rules: Rules,
        fields: &mut [Field],
    ) -> Outcome<(Shape, Packing)> {
        let (mut placer, mut outcome) = (Placer::new(rules, declaration.seed()), Ok(()));
        for (index, (field, declared)) in fields.iter_mut().zip(&declaration.fields).enumerate() {
            let (name, span, shape) =
                (&declared.naming.rust, declared.naming.span, field.ty.shape(&self.model));
            if !field.is_padding
                && self.check(entry, span, fault::member(name, &shape, rules == Rules::Portable)).is_err()
            {
                outcome = Err(Reported);
                continue;
            }
            let placed = placer.push(&if field.is_padding { shape.as_padding() } else { shape });
            field.offset = placed.offset;
            let _ = self.check(
                entry,
                span,
                fault::missing_padding(name, index, placed).filter(|_| declaration.is_derived),
            );
            if let Some(asserted) = &declared.asserted_offset {
                let asserted = self.integer(asserted, entry, Primitive::USIZE)?;
                let _ = self.check(entry, span, fault::offset(name, placed.offset, asserted as usize));
            }
        }
        outcome?;
        let ((shape, gap), naming) = (placer.finish(), &declaration.naming);
        let _ = self.check(
            entry,
            naming.span,
            fault::missing_tail(&naming.rust, fields.len(), shape.size, gap)
                .filter(|_| declaration.is_derived),
        );
        self.check(entry, naming.span, fault::extent(&naming.rust, shape.size))?;
        Ok((shape, Packing::in_place(&shape)))
    }

    fn pack(
        &mut self,
        declaration: &StructDecl,
        entry: usize,
        fields: &mut [Field],
    ) -> Outcome<(Shape, Packing)> {
        let runs = fields.iter().zip(&declaration.fields).map(|(field, declared)| {
            let (name, span, packing) =
                (&declared.naming.rust, declared.naming.span, field.ty.packing(&self.model));
            self.check(entry, span, fault::extent(name, packing.count))?;
            self.check(entry, span, declared.bits.and_then(|bits| fault::bits(name, &packing, bits)))?;
            Ok(Run::alone(declared.bits.map_or(packing, |bits| packing.with_bits(bits))))
        });
        let mut runs = runs.collect::<Vec<Outcome<Run>>>().into_iter().collect::<Outcome<Vec<Run>>>()?;
        let packing = pack_runs(declaration.seed(), &mut runs);
        self.check(
            entry,
            declaration.naming.span,
            fault::table_size(&declaration.naming.rust, packing.total_words()),
        )?;
        fields.iter_mut().zip(runs).for_each(|(field, run)| field.run = Some(run));
        let size = packing.total_words() * 4;
        Ok((
            Shape {
                size,
                span: size,
                fingerprint: packing.fingerprint,
                lanes: None,
                ..Shape::scalar(Scalar::U32)
            },
            packing,
        ))
    }

    fn depth_of(&self, ty: &Type) -> usize {
        if let Type::Struct(name) = ty.innermost() { self.model.structs[name].depth } else { 0 }
    }
}

fn is_texel(ty: &Type) -> bool {
    matches!(ty.innermost(), Type::Scalar(_) | Type::Simd(_))
        && ty.vector().is_some_and(|(scalar, _)| scalar.bytes == 4)
}

/// Whether a structured buffer can hold it without a struct around it.
fn is_element(ty: &Type) -> bool {
    match ty {
        Type::Struct(_) => true,
        Type::Matrix(matrix) => matrix.is_float4x4(),
        Type::Simd(3) => false,
        _ => {
            !matches!(ty.innermost(), Type::Bool | Type::BareEnum(_))
                && ty.vector().is_some_and(|(scalar, _)| scalar.bytes >= 4)
        }
    }
}
