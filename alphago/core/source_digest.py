"""A digest of a module's source, and of all that it imports from its own package."""

import ast
import functools
import hashlib
import importlib.util
import sys
from collections.abc import Iterator
from pathlib import Path


def _file(module: str) -> Path | None:
    """None for a name that is no module, such as an imported function."""
    package, *inner = module.split(".")
    path = Path(sys.modules[package].__path__[0], *inner)
    return next(filter(Path.is_file, (path / "__init__.py", path.with_suffix(".py"))), None)


def _imported_names(module: str, file: Path) -> Iterator[str]:
    parent = module if file.name == "__init__.py" else module.rpartition(".")[0]
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            origin = importlib.util.resolve_name("." * node.level + (node.module or ""), parent)
            yield from (origin, *(f"{origin}.{alias.name}" for alias in node.names))


@functools.cache
def _read(module: str) -> tuple[bytes, frozenset[str]]:
    """Its source, and the names that it imports from its package."""
    file, package = _file(module), module.partition(".")[0]
    if file is None:
        return b"", frozenset()
    names = (name for name in _imported_names(module, file) if name.partition(".")[0] == package)
    return file.read_bytes(), frozenset(names)


def source_digest(module: str) -> str:
    reached, waiting = set(), {module}
    while waiting:
        reached.add(name := waiting.pop())
        waiting |= _read(name)[1] - reached
    return hashlib.sha256(b"".join(_read(name)[0] for name in sorted(reached))).hexdigest()[:16]
