"""URLs and e-mail addresses.

Host names are ASCII and have no two hyphens in a row, which keeps out Punycode that is not valid.
"""

import re
import string
from collections.abc import Collection
from functools import cache
from itertools import pairwise

from .digits import naturals
from .ip import IPV4, ipv6
from .place import Node, NotJson, Place, Use
from .shapes import Schema, either, verbatim_text

# The URL standard demands a host after these schemes.
_WEB_SCHEMES = ("http", "https", "ws", "wss", "ftp")
_WEB_PORTS = (21, 80, 443)
_LAST_PORT = 65535
_LONGEST_EMAIL = 254
# A label has up to 63 characters, and here a hyphen may come before each letter or digit.
_MOST_IN_LABEL = 32
# No scheme or top-level domain in use is longer.
_LONGEST_WORD = 24


def read_url(node: Node, place: Place) -> Schema:
    lengths = place.length_keywords(node, "Length")
    # The checks measure a URL after Pydantic has put it in its normal form.
    if "minLength" in lengths or place.is_distinct:
        pattern, added = _normal_url(node), 0
    else:
        pattern, added = _url(node, may_grow=not place.checks), len("/")
    if place.checks and "maxLength" in lengths:
        defaults = (node.get(f"default_{part}") for part in ("port", "path"))
        lengths["maxLength"] -= added + sum(len(f":{it}") for it in defaults if it is not None)
    return verbatim_text(pattern) | lengths


def _url(node: Node, *, may_grow: bool) -> str:
    def characters(signs: str) -> str:
        return f"(?:[A-Za-z0-9._~{signs}-]|%[0-9A-Fa-f]{{2}})"

    # An apostrophe in a query, and some signs in a password, become three characters.
    signs = "!$&()*+,;=:@" + ("'" if may_grow else "")
    path = f"/{characters(signs + '/')}*"
    ending = rf"(?:\?{characters(signs + '/?')}*)?(?:#{characters(signs + '/?')}*)?"
    user = f"(?:{characters('!$&*+')}*(?::{characters('!$&*+')}+)?@)?"
    host = either([_domain("A-Za-z"), IPV4, rf"\[{ipv6(is_distinct=not may_grow)}\]"])
    authority = f"{user}{host}(?::{naturals(0, _LAST_PORT)})?"
    has_one_host = node["type"] == "url"
    if not has_one_host and may_grow:
        authority = f"{authority}(?:,{authority})*"

    allowed = node.get("allowed_schemes")
    alternatives = [f"{_schemes(allowed, ['file'])}://{authority}(?:{path})?"]
    if allowed is None or "file" in allowed:
        alternatives.append(_file_start(node) + path)
    if has_one_host and not any(map(node.get, ("host_required", "default_host", "default_port"))):
        hostless = f"(?:(?://)?/)?{characters(signs)}{characters(signs + '/')}*"
        alternatives.append(f"{_schemes(allowed, ['file', *_WEB_SCHEMES])}:{hostless}")
    return either(alternatives) + ending


def _normal_url(node: Node) -> str:
    """URLs that Pydantic does not rewrite, so that no two are the same."""
    character = "[A-Za-z0-9_~!$&()*+,;=@-]"
    segment = rf"\.*{character}(?:{character}|\.)*"
    # Pydantic puts the default in place of an empty path.
    path = f"(?:/{segment})+/?" if node.get("default_path") else f"(?:/{segment})*/|(?:/{segment})+"
    after_mark = f"(?:{character}|[./:?]|%[0-9A-F]{{2}})+"
    host = f"{either([_domain('a-z'), IPV4])}(?::{_unusual_ports(node)})?"
    allowed = node.get("allowed_schemes")
    starts = [f"{_schemes(allowed, ['file'])}://{host}"]
    if allowed is None or "file" in allowed:
        starts.append(_file_start(node))
    return rf"{either(starts)}(?:{path})(?:\?{after_mark})?(?:#{after_mark})?"


def _unusual_ports(node: Node) -> str:
    """Those that no scheme takes for granted."""
    fences = sorted({0, *_WEB_PORTS, node.get("default_port") or 0, _LAST_PORT + 1})
    return either(naturals(low + 1, high - 1) for low, high in pairwise(fences))


def _file_start(node: Node) -> str:
    return r"file://[a-z]+(?:\.[a-z]+)+" if node.get("host_required") else "file://"


def _schemes(allowed: Collection[str] | None, excluded: list[str]) -> str:
    if allowed is not None:
        return either(re.escape(scheme) for scheme in allowed if scheme not in excluded)
    word = _other_than(string.ascii_lowercase, excluded, _LONGEST_WORD)
    return f"(?:{word}|[a-z]+[0-9+.-][a-z0-9+.-]*)"


def _domain(letters: str) -> str:
    """The last label starts with a letter, or the host would be read as an IP address."""
    rest = f"(?:-?[{letters}0-9])*"
    return rf"(?:[{letters}0-9]{rest}\.)*[{letters}]{rest}"


def email(place: Place) -> Schema:
    return _within_email_length(_mailbox(place.is_distinct), place)


def name_and_email(place: Place) -> Schema:
    if place.is_hashed or place.use is Use.KEY:
        raise NotJson(place, "a NameEmail has no hash, so it cannot be a key or in a set")
    word = r"[A-Za-z0-9\xC0-\xD6\xD8-\xF6\xF8-\u024F.'-]+"
    mailbox = _mailbox(is_lower_case=False)
    return _within_email_length(f"{word}(?: {word})* <{mailbox}>|{mailbox}", place)


def _within_email_length(pattern: str, place: Place) -> Schema:
    return verbatim_text(pattern) | place.length_keywords({"max_length": _LONGEST_EMAIL}, "Length")


@cache
def _mailbox(is_lower_case: bool) -> str:
    # Pydantic has imported it by now, to build the validator.
    from email_validator import SPECIAL_USE_DOMAIN_NAMES

    letters = "a-z" if is_lower_case else "A-Za-z"
    atom = f"[{letters}0-9!#$%&'*+/=?^_`{{|}}~-]+"
    label = f"[{letters}0-9](?:-?[{letters}0-9]){{0,{_MOST_IN_LABEL - 1}}}"
    top = _other_than(string.ascii_lowercase, SPECIAL_USE_DOMAIN_NAMES, _LONGEST_WORD)
    if not is_lower_case:
        reserved = [name.upper() for name in SPECIAL_USE_DOMAIN_NAMES]
        top = either([top, _other_than(string.ascii_uppercase, reserved, _LONGEST_WORD)])
    return rf"{atom}(?:\.{atom})*@(?:{label}\.)+{top}"


def _other_than(alphabet: str, words: Collection[str], longest: int) -> str:
    """The words of 1 to `longest` characters of `alphabet`, but for `words`."""
    firsts = sorted({word[0] for word in words if word and word[0] in alphabet})
    others = "".join(character for character in alphabet if character not in firsts)
    alternatives = [f"[{others}][{alphabet[0]}-{alphabet[-1]}]{{0,{longest - 1}}}"]
    for first in firsts:
        rests = [word[1:] for word in words if word.startswith(first)]
        longer = _other_than(alphabet, rests, longest - 1) if longest > 1 else either([])
        alternatives.append(first + longer + ("" if "" in rests else "?"))
    return either(alternatives)
