//! Frees a constraint's old engines a little at each commit.
//!
//! Full tables hold about a million small allocations. If the last sequence to leave them freed them
//! all, that one commit would hold up its batch for a tenth of a second. No thread may outlive its
//! call, so the work is shared among the commits that follow.

use std::ops::Deref;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use crate::mask::Engine;
use crate::util::Debris;

/// Smaller tables are freed within a millisecond or two.
const MOST_BYTES_FREED_AT_ONCE: usize = 1 << 20;

/// What is left of the last engine to be dropped.
#[derive(Default)]
pub(super) struct Scrapyard {
    debris: Mutex<Debris>,
    /// What the engine took, or zero once all of it is freed.
    bytes: AtomicUsize,
}

/// An engine that goes to its constraint's scrapyard when it is dropped.
pub(crate) struct Tracked {
    engine: Engine,
    scrapyard: Weak<Scrapyard>,
}

impl Scrapyard {
    /// An engine is some ten kilobytes, so it goes to the heap at once and is not moved again.
    #[inline]
    pub fn track(self: &Arc<Self>, engine: Engine) -> Arc<Tracked> {
        Arc::new(Tracked { engine, scrapyard: Arc::downgrade(self) })
    }

    pub fn bytes(&self) -> usize {
        self.bytes.load(Relaxed)
    }

    #[inline]
    pub fn free_a_portion(&self) {
        if self.bytes() > 0 {
            self.free_unless_busy();
        }
    }

    #[cold]
    fn free_unless_busy(&self) {
        let Ok(mut debris) = self.debris.try_lock() else { return };
        debris.free_a_portion();
        if debris.is_empty() {
            self.bytes.store(0, Relaxed);
        }
    }

    /// Frees what is left of an earlier engine at once, so that debris cannot pile up.
    fn receive(&self, engine: &mut Engine) {
        let mut debris = self.debris.lock().unwrap_or_else(PoisonError::into_inner);
        *debris = Debris::default();
        self.bytes.store(engine.bytes(), Relaxed);
        engine.scrap(&mut debris);
    }
}

impl Deref for Tracked {
    type Target = Engine;

    #[inline]
    fn deref(&self) -> &Engine {
        &self.engine
    }
}

impl Drop for Tracked {
    fn drop(&mut self) {
        if self.engine.bytes() > MOST_BYTES_FREED_AT_ONCE
            && let Some(scrapyard) = self.scrapyard.upgrade()
        {
            scrapyard.receive(&mut self.engine);
        }
    }
}
