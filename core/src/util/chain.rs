use std::sync::Arc;

/// A persistent stack: a copy is one reference count, however many items it has.
pub(crate) struct Chain<T>(Option<Arc<Link<T>>>);

struct Link<T> {
    item: T,
    below: Chain<T>,
}

impl<T: Clone> Chain<T> {
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub fn push(&mut self, item: T) {
        let below = std::mem::take(self);
        self.0 = Some(Arc::new(Link { item, below }));
    }

    pub fn pop(&mut self) -> Option<T> {
        let top = self.0.take()?;
        *self = top.below.clone();
        Some(top.item.clone())
    }

    /// From the last pushed to the first.
    pub fn iter(&self) -> impl Iterator<Item = &T> {
        std::iter::successors(self.0.as_deref(), |link| link.below.0.as_deref()).map(|it| &it.item)
    }
}

impl<T> Default for Chain<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T> Clone for Chain<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> Drop for Chain<T> {
    /// Frees the links in a loop: they can be too many for the native stack.
    fn drop(&mut self) {
        while let Some(mut link) = self.0.take().and_then(Arc::into_inner) {
            self.0 = link.below.0.take();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_keeps_its_items() {
        let mut chain = Chain::default();
        (0..1_000_000).for_each(|item| chain.push(item));
        let copy = chain.clone();
        assert_eq!(chain.pop(), Some(999_999));
        chain.push(7);
        assert!(chain.iter().take(2).eq(&[7, 999_998]));
        assert!(copy.iter().take(2).eq(&[999_999, 999_998]));
    }
}
