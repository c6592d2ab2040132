"""Keeps the constraints that requests have used most recently."""

import threading
from collections import OrderedDict
from collections.abc import Callable

from .._generated import Constraint

Key = tuple[str, str]
"""The kind of a request, and its source."""


class ConstraintCache:
    """Threads may share it, and compile at the same time."""

    def __init__(self, most_bytes: int = 1 << 30, most_entries: int = 1024) -> None:
        self._most_bytes, self._most_entries = most_bytes, most_entries
        self._entries: OrderedDict[Key, Constraint] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: Key, compile: Callable[[], Constraint]) -> Constraint:
        with self._lock:
            if key in self._entries:
                self._entries.move_to_end(key)
                return self._entries[key]
        compiled = compile()
        with self._lock:
            constraint = self._entries.setdefault(key, compiled)
            self._evict()
        return constraint

    def clear(self) -> None:
        with self._lock:
            self._entries.clear()

    def _evict(self) -> None:
        # A constraint grows as it is used, so all are measured afresh.
        sizes = {key: len(key[1]) + entry.memory_bytes for key, entry in self._entries.items()}
        total = sum(sizes.values())
        while total > self._most_bytes or len(self._entries) > self._most_entries:
            total -= sizes[self._entries.popitem(last=False)[0]]
