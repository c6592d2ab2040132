"""Adds the structured-output backends `glrmask` and `glrmask-budget` to vLLM.

vLLM has no registry of backends. The three places that list their names are therefore wrapped, and
behave as before for every other name.
"""

import functools
import inspect
import logging
from collections.abc import Callable
from typing import Any, Literal, get_args

from ._hosts.names import NAMES, PLAIN

__all__ = ["register"]

_log = logging.getLogger(__name__)


def register() -> None:
    """Makes both values of `structured_outputs_config.backend`.

    vLLM calls this in each of its processes, through the entry point `vllm.general_plugins`. Call
    it yourself before `vllm.LLM(...)`, which reads its options before it loads plug-ins.
    """
    # This runs wherever both packages are installed, so it must not stop a vLLM that it cannot fit.
    try:
        from vllm.config import StructuredOutputsConfig, VllmConfig
        from vllm.sampling_params import SamplingParams
        from vllm.v1.structured_output import StructuredOutputManager

        field = StructuredOutputsConfig.__dataclass_fields__["backend"]
        if PLAIN in get_args(field.type):
            return
        validators = StructuredOutputsConfig.__pydantic_decorators__.model_validators
        validator = validators["_validate_structured_output_config"]
        validate_request = _wrap(SamplingParams._validate_structured_outputs, _validate_request)
        grammar_init = _wrap(StructuredOutputManager.grammar_init, _grammar_init)
        validator.func = _wrap(validator.func, _validate_config)
    except (AttributeError, ImportError, KeyError, TypeError) as error:
        _log.warning("the glrmask backend does not fit this release of vLLM: %r", error)
        return

    from pydantic.dataclasses import rebuild_dataclass

    field.type = StructuredOutputsConfig.__annotations__["backend"] = Literal[field.type, *NAMES]
    for config in (StructuredOutputsConfig, VllmConfig):
        rebuild_dataclass(config, force=True)
    SamplingParams._validate_structured_outputs = validate_request
    StructuredOutputManager.grammar_init = grammar_init


def _wrap(original: Callable[..., Any], wrapper: Callable[..., Any]) -> Callable[..., Any]:
    """A method that calls `wrapper` with `original` and its own arguments."""
    signature = inspect.signature(original)
    inspect.signature(wrapper).bind(original, *signature.parameters)

    @functools.wraps(original)
    def method(*args: Any, **kwargs: Any) -> Any:
        return wrapper(original, *signature.bind(*args, **kwargs).args)

    return method


def _validate_config(original: Callable[[Any], Any], config: Any) -> Any:
    """The original admits the two options of JSON only for backends that it knows."""
    return config if config.backend in NAMES else original(config)


def _validate_request(
    original: Callable[..., None], params: Any, model_config: Any, config: Any, tokenizer: Any
) -> None:
    """Runs in the front end, where an error becomes the client's HTTP 400."""
    request = params.structured_outputs
    is_ours = config is not None and request is not None and config.backend in NAMES
    # vLLM refuses the last three whatever the backend.
    if (
        not is_ours
        or tokenizer is None
        or model_config.is_diffusion
        or request.json_object is False
    ):
        original(params, model_config, config, tokenizer)
        return

    from vllm.exceptions import VLLMValidationError
    from vllm.v1.structured_output.request import get_structured_output_key

    from ._hosts.advice import for_client
    from ._hosts.vllm_backend import check

    try:
        kind, source = get_structured_output_key(request)
        check(kind, source, config, tokenizer)
    except (RecursionError, TypeError, ValueError) as error:
        raise VLLMValidationError(f"Invalid structured output: {for_client(error)}") from error
    request._backend = config.backend


def _grammar_init(original: Callable[[Any, Any], None], manager: Any, request: Any) -> None:
    """Runs in the engine. The original makes a backend only if the manager lacks one."""
    config = manager.vllm_config
    name = config.structured_outputs_config.backend
    if name in NAMES and request.use_structured_output:
        from ._hosts.vllm_backend import GlrMaskBackend

        backend = GlrMaskBackend(config, manager.tokenizer, config.model_config.get_vocab_size())
        if hasattr(manager, "backends"):
            manager.backends[name] = manager.backends.get(name, backend).serving(request)
        # Before 0.35, a manager has only one.
        elif manager.backend is None:
            manager.backend, manager.backend_name = backend, name
    original(manager, request)
