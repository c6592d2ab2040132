//! The frames that have been built, as the optional part of an artifact holds them.

use serde::{Deserialize, Serialize};

use super::frame::{FrameKey, RulePlace};
use super::{FrameId, Parser};
use crate::error::{Error, Result};
use crate::grammar::{EdgeLabel, RuleId};
use crate::limits::{Budget, metered_list};
use crate::util::{Id, require};

#[derive(Serialize, Deserialize)]
pub(crate) enum StoredFrame {
    Prediction {
        #[serde(deserialize_with = "metered_list")]
        goals: Vec<u32>,
    },
    Advanced {
        prediction: Option<u32>,
        #[serde(deserialize_with = "metered_list")]
        places: Vec<(u32, u64)>,
        #[serde(deserialize_with = "metered_list")]
        finished: Vec<u32>,
    },
    /// One in the middle of a shuffle. Those are too many for any stored few to matter.
    LeftOut,
}

impl Parser {
    /// Every frame, at the index of its ID.
    pub fn store_frames(&self) -> Vec<StoredFrame> {
        let numbers = |rules: &[RuleId]| rules.iter().map(|rule| rule.number()).collect();
        let store = |(key, _): (&FrameKey, _)| match key {
            FrameKey::Prediction { goals } => StoredFrame::Prediction { goals: numbers(goals) },
            FrameKey::Advanced { places, .. } if !places.iter().all(|&it| self.can_store(it)) => {
                StoredFrame::LeftOut
            }
            FrameKey::Advanced { prediction, places, finished } => StoredFrame::Advanced {
                prediction: prediction.map(Id::number),
                places: places.iter().map(|it| (it.state.number(), it.register)).collect(),
                finished: numbers(finished),
            },
        };
        self.frames.iter().map(store).collect()
    }

    /// Builds the frames, and gives their new IDs.
    pub fn restore_frames(
        &self,
        stored: &[StoredFrame],
        budget: &mut Budget,
    ) -> Result<Vec<Option<FrameId>>> {
        let mut frames = Vec::with_capacity(stored.len());
        for frame in stored {
            if matches!(frame, StoredFrame::LeftOut) {
                frames.push(None);
                continue;
            }
            let key = self.checked_key(frame, &frames);
            let key = key.ok_or_else(|| Error::damaged("a frame does not fit its grammar"))?;
            frames.push(Some(self.intern(key, budget)?));
        }
        Ok(frames)
    }

    fn checked_key(&self, frame: &StoredFrame, earlier: &[Option<FrameId>]) -> Option<FrameKey> {
        let rules = |numbers: &[u32]| {
            numbers.iter().map(|&it| self.cfg.checked_rule(it)).collect::<Option<_>>()
        };
        let position = |&(state, register): &(u32, u64)| {
            Some(RulePlace { state: self.cfg.checked_state(state)?, register })
                .filter(|&it| self.can_store(it))
        };
        match frame {
            StoredFrame::Prediction { goals } => {
                Some(FrameKey::Prediction { goals: rules(goals)? })
            }
            StoredFrame::Advanced { prediction, places, finished } => {
                let prediction = prediction.map(|it| earlier.get(it as usize).copied().flatten());
                require(prediction != Some(None))?;
                Some(FrameKey::Advanced {
                    prediction: prediction.flatten(),
                    places: places.iter().map(position).collect::<Option<_>>()?,
                    finished: rules(finished)?,
                })
            }
            StoredFrame::LeftOut => None,
        }
    }

    /// Whether a step from `frame` could finish `rule`.
    pub fn can_finish(&self, frame: FrameId, rule: RuleId) -> bool {
        match self.frames.key(frame) {
            FrameKey::Prediction { goals } => goals.binary_search(&rule).is_ok(),
            FrameKey::Advanced { .. } => true,
        }
    }

    fn can_store(&self, position: RulePlace) -> bool {
        match self.cfg.edges(position.state).first().map(|edge| edge.label) {
            Some(EdgeLabel::Loop(id)) => {
                position.register <= self.cfg.counted(id).count.max.min(u64::MAX - 1)
            }
            label => label.is_some() && position.register == 0,
        }
    }
}
