"""Grammar-constrained decoding: at every step, exactly the tokens that may come next.

Make one `Vocab` per model, one `Constraint` per grammar, and one state per sequence:

    vocab = glrmask.Vocab.from_huggingface(tokenizer)
    constraint = glrmask.Grammar.from_json_schema(schema).compile(vocab)
    state = constraint.start()
    allowed = state.mask()  # A Boolean for each token ID. `fill_mask` is the fast way.
    state.commit_token(token)  # The one that the model chose among those.

The output is complete once `state.is_accepting()`. A grammar comes from:

    Grammar.from_json_schema    A JSON Schema, or a type such as a Pydantic model
    Grammar.from_tools          Functions or tool definitions; see `Constraint.parse_reply`
    Grammar.from_lark           Text; also `from_gbnf`, `from_ebnf`, `from_glrm` and `from_regex`
    Grammar.from_choices        A list of strings

To have a library run that loop, pass it the `LogitsProcessor` of `glrmask.transformers`,
`glrmask.llama_cpp` or `glrmask.mlx_lm`. Whatever the engine refuses raises `GlrMaskError`.
"""

from ._dynamic import DynamicConstraint as DynamicConstraint
from ._dynamic import DynamicConstraintState as DynamicConstraintState
from ._error import GlrMaskError as GlrMaskError
from ._error import GlrMaskWarning as GlrMaskWarning
from ._generated import *  # noqa: F403
from ._masks import apply_mask as apply_mask
from ._masks import fill_masks as fill_masks
