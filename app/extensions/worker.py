"""The process in which a user's class runs. It serves one trial after another.

Messages go through its standard input and output, and what the class prints to standard error.
"""

import os
import pickle
import signal
import sys
import threading
from ast import literal_eval
from collections.abc import Iterable, Iterator
from contextlib import suppress
from copy import deepcopy
from importlib import import_module
from importlib.machinery import PathFinder
from inspect import getattr_static
from pathlib import Path
from queue import SimpleQueue
from site import getuserbase
from traceback import format_exception
from typing import IO, Any

from app.common.errors import Refusal
from app.extensions.naming import PICKLED
from app.extensions.stored_code import StoredCode, imported_from
from sim.core.scenario import Scenario

_PACKAGES = ("app", "hmm", "sim", "assets")


def _messages(pipe: IO[bytes]) -> Iterator[Any]:
    with pipe, suppress(EOFError, pickle.UnpicklingError):
        while True:
            yield pickle.load(pipe)


def listen(pipe: IO[bytes], into: SimpleQueue[Any]) -> None:
    for message in _messages(pipe):
        into.put(message)
    into.put(None)


def _folder_of(name: str) -> Path:
    module = name.rpartition(":")[0]
    return Path(module).parent if module.lower().endswith(".py") else Path.cwd()


def _load(name: str, method: str, sources: dict[Path, bytes]) -> Any:
    module, _, class_name = name.rpartition(":")
    if module.endswith(PICKLED):
        return pickle.loads(sources[Path(module)])
    is_file = module.lower().endswith(".py")
    sys.path.append(str(_folder_of(name)))
    code = StoredCode(sources)
    sys.meta_path.insert(sys.meta_path.index(PathFinder), code)
    found = vars(code.run(Path(module)) if is_file else import_module(module))
    if not hasattr(found.get(class_name), method):
        has = ", ".join(key for key, thing in found.items() if hasattr(thing, method)) or "none"
        raise TypeError(
            f"{Path(module).name} has no class {class_name} with `{method}`; it has: {has}"
        )
    return found[class_name]


def _as_value(typed: str) -> object:
    """Read a number, True, False or None. Anything else stays text."""
    try:
        return literal_eval(typed.capitalize() if typed.isalpha() else typed)
    except (ValueError, SyntaxError):
        return typed


def constants(kind: Any, method: str) -> dict[str, str]:
    """The plain values of a class, and those of its module that have capital names."""
    shared = getattr(getattr(kind, method), "__globals__", {})
    values = {name: value for name, value in shared.items() if name.isupper()}
    values |= {name: getattr_static(kind, name) for name in dir(kind) if not name.startswith("__")}
    return {name: repr(v) for name, v in values.items() if isinstance(v, int | float | str)}


def _own_modules(before: set[str], known: Iterable[Path], folder: Path) -> list[Path]:
    """The files that it imports, now or later, that are neither this program's nor a library's."""
    new = (name for name in sys.modules.keys() - before if name.split(".")[0] not in _PACKAGES)
    loaded = (Path(getattr(sys.modules[name], "__file__", None) or "") for name in new)
    installed = sys.prefix, sys.base_prefix, getuserbase()
    own = [f for f in loaded if f.suffix == ".py" and not any(map(f.is_relative_to, installed))]
    ours = [Path(__file__).resolve().parents[2] / package for package in _PACKAGES]
    files = imported_from(folder, [*known, *own])
    return sorted(file for file in files if not any(map(file.is_relative_to, ours)))


def _serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the program to handle
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    # On Windows, a library that inspects standard input as it loads, as scipy does, would wait
    # for the thread that reads it.
    incoming = os.fdopen(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    requests: SimpleQueue[Any] = SimpleQueue()

    def wait_for_requests() -> None:
        listen(incoming, requests)
        os._exit(0)  # even if the class hangs, this process ends with the one that it serves

    threading.Thread(target=wait_for_requests, daemon=True).start()
    kind: Any = None
    while True:
        request = requests.get()
        try:
            if isinstance(request, dict):  # a new trial
                named, sources = request["named"], request["sources"]
                scenario = request["scenario"] and Scenario.model_validate_json(request["scenario"])
                if kind is None:
                    before = set(sys.modules)
                    kind = _load(named.name, named.METHOD, sources)
                    files = _own_modules(before, sources, _folder_of(named.name))
                    about = {"files": files, "constants": constants(kind, named.METHOD)}
                arguments = {key: _as_value(typed) for key, typed in named.arguments}
                instance = named.prepared(
                    kind(**arguments) if isinstance(kind, type) else deepcopy(kind)
                )
                reply: object = about
            else:
                reply = named.call(instance, scenario, *request)
        except Exception as error:
            theirs = (line for line in format_exception(error, chain=False) if not _is_ours(line))
            reply = str(error) if isinstance(error, Refusal) else "".join(theirs).strip()
        pickle.dump(reply, replies)
        replies.flush()


def _is_ours(traceback_line: str) -> bool:
    places = (str(Path(__file__).parent), "<frozen ")
    return traceback_line.startswith("Traceback") or any(p in traceback_line for p in places)


if __name__ == "__main__":
    _serve()
