//! One sequence being decoded.

use std::fmt;
use std::sync::Arc;

use crate::locked::Locked;
use crate::values::{as_items, to_usize};
use crate::{ByteOffset, Error, Flags, MarkerEvent, Result};

#[derive(Clone)]
pub struct ConstraintState(Locked<glrmask::ConstraintState>);

impl ConstraintState {
    pub(crate) fn wrap(core: glrmask::ConstraintState) -> Self {
        Self(Locked::new(core))
    }

    pub(crate) fn core(&self) -> glrmask::ConstraintState {
        self.0.get()
    }

    pub fn mask_len(&self) -> u64 {
        self.0.lock().constraint().mask_len() as u64
    }

    #[inline]
    pub fn fill_mask(&self, bitmask: &mut [u8]) -> Result<()> {
        let state = self.0.lock();
        Ok(state.fill_mask(as_words(bitmask, &state)?)?)
    }

    pub fn packed_mask(&self) -> Result<Vec<u32>> {
        let state = self.0.lock();
        let mut words = zeroed(state.constraint().mask_len())?;
        state.fill_mask(&mut words)?;
        Ok(words)
    }

    pub fn flags(&self, size: Option<u64>) -> Result<Flags> {
        let state = self.0.lock();
        let mut flags = zeroed(to_usize(size.unwrap_or(state.constraint().extent())))?;
        state.fill_flags(&mut flags)?;
        Ok(Flags(flags))
    }

    #[inline]
    pub fn commit_token(&self, token_id: u32) -> Result<()> {
        Ok(self.0.lock().commit_token(token_id)?)
    }

    pub fn commit_bytes(&self, data: Vec<u8>) -> Result<()> {
        Ok(self.0.lock().commit_bytes(&data)?)
    }

    pub fn validate_tokens(&self, token_ids: Vec<u32>) -> Result<u64> {
        Ok(self.0.lock().validate_tokens(&token_ids)? as u64)
    }

    pub fn try_commit_tokens(&self, token_ids: Vec<u32>) -> Result<bool> {
        Ok(self.0.lock().try_commit_tokens(&token_ids)?)
    }

    pub fn rollback(&self, count: u64) -> Result<()> {
        Ok(self.0.lock().rollback(to_usize(count))?)
    }

    pub fn reset(&self) {
        self.0.lock().reset();
    }

    pub fn expected(&self) -> Result<String> {
        Ok(self.0.lock().expected()?)
    }

    pub fn is_accepting(&self) -> bool {
        self.0.lock().is_accepting()
    }

    pub fn is_rejected(&self) -> bool {
        self.0.lock().is_rejected()
    }

    pub fn is_terminated(&self) -> bool {
        self.0.lock().is_terminated()
    }

    pub fn completion(&self) -> Result<Vec<u32>> {
        Ok(self.0.get().completion()?)
    }

    pub fn tokens_left(&self) -> Option<u64> {
        self.0.lock().tokens_left()
    }

    pub fn was_narrowed(&self) -> bool {
        self.0.lock().was_narrowed()
    }

    pub fn was_cut_short(&self) -> bool {
        self.0.lock().was_cut_short()
    }

    pub fn forced(&self) -> Result<Vec<u32>> {
        Ok(self.0.get().forced()?)
    }

    pub fn forced_tokens(&self) -> Result<Vec<u32>> {
        Ok(self.0.get().forced_tokens()?)
    }

    pub fn forced_bytes(&self) -> Result<Vec<u8>> {
        Ok(self.0.get().forced_bytes()?)
    }

    pub fn marker_events(&self) -> Vec<MarkerEvent> {
        let convert = |event: &glrmask::MarkerEvent| MarkerEvent {
            id: event.id,
            byte_offset: ByteOffset(event.byte_offset),
        };
        self.0.lock().marker_events().iter().map(convert).collect()
    }

    pub fn snapshot(&self) -> Arc<Self> {
        Arc::new(self.clone())
    }
}

/// The helpers of the methods tagged `@warmup`. Each `try_` gives `None` instead of working long.
impl ConstraintState {
    #[inline]
    pub fn try_fill_mask(&self, bitmask: &mut [u8]) -> Result<Option<()>> {
        let state = self.0.lock();
        let words = as_words(bitmask, &state)?;
        let is_filled = state.try_fill_mask(words)?;
        if !is_filled {
            // The helper does not see the array, and if it fails that must allow nothing.
            words.fill(0);
        }
        Ok(is_filled.then_some(()))
    }

    pub fn try_flags(&self, size: Option<u64>) -> Result<Option<Flags>> {
        let mut words = zeroed(to_usize(self.mask_len()))?;
        let is_warm = self.0.lock().try_fill_mask(&mut words)?;
        is_warm.then(|| self.flags(size)).transpose()
    }

    pub fn warm_mask(&self) -> Result<()> {
        Ok(self.0.get().warm_mask()?)
    }
}

#[inline]
fn as_words<'a>(bytes: &'a mut [u8], state: &glrmask::ConstraintState) -> Result<&'a mut [u32]> {
    let (words, needed) = (as_items(bytes, "mask")?, state.constraint().mask_len());
    if words.len() < needed {
        return Err(Error::buffer_too_small(words.len(), needed));
    }
    Ok(words)
}

/// The caller chooses `length`, so running out of memory is an error and not an abort.
fn zeroed<T: bytemuck::Zeroable>(length: usize) -> Result<Vec<T>> {
    bytemuck::try_zeroed_vec(length).map_err(|()| Error::out_of_memory(length))
}

impl fmt::Display for ConstraintState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.0.get() {
            state if state.is_rejected() => "rejected",
            state if state.is_terminated() => "terminated",
            state if state.is_accepting() => "accepting",
            _ => "incomplete",
        })
    }
}
