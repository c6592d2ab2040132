/// Things that are no longer needed, but are too many to free within one step.
#[derive(Default)]
pub(crate) struct Debris(Vec<Box<dyn Iterator<Item = ()> + Send + Sync>>);

impl Debris {
    /// Freeing 64 MiB of small terms takes about 100 ms, so a portion of that takes about 0.2 ms.
    pub const PORTIONS: usize = 512;

    /// `count` is the number of the items.
    pub fn add(&mut self, mut items: impl Iterator + Send + Sync + 'static, count: usize) {
        let portion = count.div_ceil(Self::PORTIONS);
        let free_one = move |_| items.by_ref().take(portion).for_each(drop);
        self.0.push(Box::new((0..Self::PORTIONS).map(free_one)));
    }

    pub fn add_all(
        &mut self,
        items: impl IntoIterator<IntoIter: ExactSizeIterator + Send + Sync + 'static>,
    ) {
        let items = items.into_iter();
        let count = items.len();
        self.add(items, count);
    }

    pub fn free_a_portion(&mut self) {
        self.0.retain_mut(|portions| portions.next().is_some());
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;

    #[test]
    fn items_are_freed_in_even_portions() {
        let (item, mut debris) = (Arc::new(()), Debris::default());
        let count = 3 * Debris::PORTIONS;
        debris.add(vec![Arc::clone(&item); count].into_iter(), count);
        for left in (0..Debris::PORTIONS).rev() {
            debris.free_a_portion();
            assert_eq!(Arc::strong_count(&item), 1 + 3 * left);
        }
        debris.free_a_portion();
        assert!(debris.is_empty());
    }
}
