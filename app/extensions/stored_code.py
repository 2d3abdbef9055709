"""Imports a user's modules from copies of their source, and finds which ones a file needs."""

import ast
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from importlib.abc import MetaPathFinder, SourceLoader
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import spec_from_file_location
from pathlib import Path
from types import ModuleType


class _Copy(SourceLoader):
    def __init__(self, file: Path, source: bytes) -> None:
        self._file, self._source = file, source

    def get_filename(self, name: str | None = None) -> str:
        return str(self._file)

    def get_data(self, path: str) -> bytes:
        return self._source if path == str(self._file) else Path(path).read_bytes()


class StoredCode(MetaPathFinder):
    """Finds modules among stored sources, whatever is on disk. Each keeps its own `__file__`."""

    def __init__(self, sources: Mapping[Path, bytes]) -> None:
        self._sources = {file.resolve(): source for file, source in sources.items()}

    def run(self, file: Path) -> ModuleType:
        """Run a file under a name of its own, which hides no library of the same name."""
        module = sys.modules["<assistant>"] = ModuleType("<assistant>")
        module.__file__ = str(file)
        module.__loader__ = loader = _Copy(file, self._sources[file.resolve()])
        loader.exec_module(module)
        return module

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        last = name.rpartition(".")[2]
        folders = [Path(entry).resolve() for entry in (sys.path if path is None else path)]
        for index, folder in enumerate(folders):
            for file in (folder / last / "__init__.py", folder / f"{last}.py"):
                if file in self._sources:
                    sooner = PathFinder.find_spec(name, list(map(str, folders[:index])))
                    if sooner and sooner.origin:
                        return None
                    loader = _Copy(file, self._sources[file])
                    return spec_from_file_location(name, file, loader=loader)
        for package in (folder / last for folder in folders):  # one without an __init__.py
            if not package.exists() and any(f.is_relative_to(package) for f in self._sources):
                spec = ModuleSpec(name, None)
                spec.submodule_search_locations = [str(package)]
                return PathFinder.find_spec(name, path) or spec
        return None


def imported_from(folder: Path, files: Iterable[Path]) -> set[Path]:
    """These files, and the modules of a folder that they import anywhere, even in a function."""
    found, waiting = set[Path](), list(files)
    while waiting:
        if (file := waiting.pop().resolve()) not in found and file.is_file():
            found.add(file)
            with suppress(SyntaxError, ValueError):  # which shows when it is imported
                waiting += _candidates(folder, file)
    return found


def _candidates(folder: Path, file: Path) -> Iterator[Path]:
    for node in ast.walk(ast.parse(file.read_bytes())):
        for alias in node.names if isinstance(node, ast.Import | ast.ImportFrom) else ():
            level, package = getattr(node, "level", 0), getattr(node, "module", None) or ""
            place = file.joinpath(*[".."] * level).resolve() if level else folder
            for part in filter(str.isidentifier, f"{package}.{alias.name}".split(".")):
                yield from (place / f"{part}.py", place / part / "__init__.py")
                place /= part
