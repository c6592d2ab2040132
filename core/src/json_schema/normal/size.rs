//! How much memory a shape takes.

use super::{NumberRange, Shape};
use crate::util::meter::block;

impl Shape {
    /// An estimate, less the terms and conditions, which are metered where they are made.
    pub fn bytes(&self) -> usize {
        let layouts = self.objects.0.iter().filter_map(|object| object.layout.as_deref());
        block(size_of::<Self>())
            + block(self.numbers.0.capacity() * size_of::<NumberRange>())
            + block(size_of_val(&self.strings.constants[..]))
            + size_of_val(&self.objects.0[..])
            + layouts.map(|it| size_of_val(it) + size_of_val(&it.declared[..])).sum::<usize>()
    }
}
