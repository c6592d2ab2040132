"""Grammar-constrained decoding: at every step, exactly the tokens that may come next."""

from ._dynamic import DynamicConstraint as DynamicConstraint
from ._dynamic import DynamicConstraintState as DynamicConstraintState
from ._error import GlrMaskError as GlrMaskError
from ._error import GlrMaskWarning as GlrMaskWarning
from ._generated import *  # noqa: F403
from ._masks import apply_mask as apply_mask
from ._masks import fill_masks as fill_masks
