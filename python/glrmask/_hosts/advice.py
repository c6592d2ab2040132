"""Words the engine's errors for an HTTP client, which can change its request but pass no option."""

import re

# The engine's advice to a caller of the library, and what a client can do instead.
_FOR_CLIENTS = {
    r'set on_unsupported to "relax" to compile without this assertion': (
        "remove this keyword from the schema, and check it on the reply"
    ),
    r"raise \w+ in the limits option": "this server has that limit, so send a simpler grammar",
    r"pass that document in `resources`": "copy that schema into $defs and refer to it there",
    r"with additional_properties off; that option": (
        "since this server allows no undeclared keys; that"
    ),
    r"make a grammar from a list of tools": "send it among the request's tools",
}


def for_client(error: Exception) -> str:
    message = str(error)
    for advice, instead in _FOR_CLIENTS.items():
        message = re.sub(advice, instead, message)
    return message
