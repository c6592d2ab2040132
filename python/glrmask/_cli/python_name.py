"""Finds what `module:Type` or `file.py:Type` names."""

import importlib
import importlib.util
import os
import sys
from contextlib import redirect_stdout
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import NamedTuple, Self

from .failure import Failure


class PythonName(NamedTuple):
    module: str
    attribute: str

    @classmethod
    def parse(cls, argument: str) -> Self | None:
        """`None` if the argument has another form, or a file has that very name."""
        module, _, attribute = argument.rpartition(":")
        is_name = _is_dotted(attribute) and (_is_dotted(module) or _is_file_name(module))
        return cls(module, attribute) if is_name and not os.path.exists(argument) else None

    def __str__(self) -> str:
        return f"{self.module}:{self.attribute}"

    def load(self) -> tuple[object, str | None]:
        """Runs the module. Returns the object, and the module's file if it has one."""
        module = self._import()
        found: object = module
        for name in self.attribute.split("."):
            if not hasattr(found, name):
                raise Failure(f"{self}: {self.module} has no {self.attribute}{_offer(module)}")
            found = getattr(found, name)
        return found, getattr(module, "__file__", None)

    def _import(self) -> ModuleType:
        is_file = _is_file_name(self.module)
        if is_file and not os.path.isfile(self.module):
            raise Failure(f"{self}: there is no file {self.module}")
        _search_first(Path.cwd())
        try:
            # What the module prints is no part of the command's output.
            with redirect_stdout(sys.stderr):
                if is_file:
                    return _import_file(Path(self.module).resolve())
                return importlib.import_module(self.module)
        except (Exception, SystemExit) as error:
            raise Failure(f"{self}: cannot import it: {type(error).__name__}: {error}") from None


def _is_dotted(name: str) -> bool:
    return all(part.isidentifier() for part in name.split("."))


def _is_file_name(name: str) -> bool:
    return name.lower().endswith(".py")


def _offer(module: ModuleType) -> str:
    classes = (it for it in vars(module).values() if isinstance(it, type))
    names = [it.__name__ for it in classes if it.__module__ == module.__name__]
    return f"; it defines {', '.join(names)}" if names else ""


def _search_first(folder: Path) -> None:
    if sys.path[:1] != [str(folder)]:
        sys.path.insert(0, str(folder))


def _import_file(file: Path) -> ModuleType:
    """Imports a file as a part of its package, if it is in one, so that relative imports work."""
    root = file.parent
    while (root / "__init__.py").is_file() and root != root.parent:
        root = root.parent
    _search_first(root)
    name = ".".join(file.relative_to(root).with_suffix("").parts)
    # A file such as `types.py` must not take the place of the module of that name.
    while name in sys.modules:
        if getattr(sys.modules[name], "__file__", None) == str(file):
            return sys.modules[name]
        name += "_"
    loader = SourceFileLoader(name, str(file))
    spec = importlib.util.spec_from_file_location(name, file, loader=loader)
    assert spec is not None, "it has been given a loader"
    # Annotations that are strings are looked up through `sys.modules`.
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        loader.exec_module(module)
    except BaseException:
        del sys.modules[name]
        raise
    return module
