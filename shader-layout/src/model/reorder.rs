//! Finds a field order that wastes less.

use alloc::vec::Vec;
use core::cmp::Reverse;

use super::{Field, Model, Struct};
use crate::{Placer, Shape};

impl Struct {
    /// A smaller size and the order that gives it, if one is found. A table already chooses its own.
    pub fn smaller_order(&self, model: &Model) -> Option<(usize, Vec<&Field>)> {
        let rules = self.kind.rules()?;
        let fields = self.fields.iter().filter(|field| !field.is_padding);
        let mut left: Vec<(&Field, Shape)> = fields.map(|field| (field, field.ty.shape(model))).collect();
        let (mut placer, mut order) = (Placer::new(rules, 0), Vec::new());
        // Take whatever needs the least padding now. Among those, the hardest to place goes first.
        let cost = |mut placer: Placer, shape: &Shape| {
            let align = if rules == crate::Rules::Tight { shape.tight_align } else { shape.align };
            (placer.push(shape).gap, Reverse(align), Reverse(shape.size))
        };
        while let Some(next) = (0..left.len()).min_by_key(|index| cost(placer, &left[*index].1)) {
            let (field, shape) = left.remove(next);
            placer.push(&shape);
            order.push(field);
        }
        Some((placer.finish().0.size, order)).filter(|(size, _)| *size < self.shape.size)
    }
}
