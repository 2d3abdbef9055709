"""Runs a user's class in a process of its own, which can be ended if it hangs."""

import os
import pickle
import re
import subprocess
import sys
import threading
import time
import weakref
from contextlib import ExitStack, suppress
from functools import cache
from hashlib import sha256
from importlib.util import find_spec
from inspect import getsourcefile
from pathlib import Path
from queue import Empty, SimpleQueue
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from app.common.errors import Refusal
from app.common.files.reading import read_bytes
from app.extensions.naming import PICKLED, NamedClass
from app.extensions.worker import constants, listen
from sim.core.scenario import Scenario
from sim.core.view import View

TIME_LIMIT_S = 1.0  # for one call of its method
LOAD_LIMIT_S = 60.0
_WINDOW_WAIT_S = 0.002  # a slower answer is picked up in a later frame
MAX_PICKLE_BYTES = 256 * 2**20
_SERVING = "RESCHU_SERVING_A_CLASS"  # without this mark, a script could start itself for ever

_kept = threading.local()
Named = TypeVar("Named", bound=NamedClass)


class UserProcess:
    def __init__(self, name: str, sources: dict[Path, bytes]) -> None:
        self.name = name
        self._waited_s = self._looked_at = 0.0
        # Its file, and once it is loaded, the user's modules that it imports.
        self.sources = sources
        self.constants: dict[str, str] = {}  # as its file sets them
        self._process = process = subprocess.Popen(
            [sys.executable, "-P", "-m", listen.__module__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            # Threads only slow a library that is asked one thing at a time, and they steal frames.
            env={"OMP_NUM_THREADS": "1", **os.environ}
            | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)), _SERVING: name},
        )
        self.close = weakref.finalize(self, _end, process)
        self._replies: SimpleQueue[Any] = SimpleQueue()
        threading.Thread(target=listen, args=(process.stdout, self._replies), daemon=True).start()
        self.is_awaited = False

    @classmethod
    def for_trial(cls, named: NamedClass, scenario: Scenario | None) -> "UserProcess":
        """A new instance of the user's class. The last process is used again if it is sound."""
        if _SERVING in os.environ:
            raise Refusal(
                f'the {named.KIND}\'s file runs trials; put that under `if __name__ == "__main__":`'
            )
        stored = named.sources
        if not (stored or named.file or find_spec(re.split("[.:]", named.name)[0] or "?")):
            raise Refusal(f"{named.KIND} {named.label}: there is no such file or module here")
        own: UserProcess | None = getattr(_kept, named.KIND, None)
        if own is None or own.name != named.name or not own._is_fit(stored):
            file = named.file
            sources = dict(stored or ({file: _read(file)} if file else {}))
            setattr(_kept, named.KIND, own := cls(named.name, sources))
        try:
            settings = scenario and scenario.model_dump_json()
            own._send({"scenario": settings, "named": named, "sources": own.sources})
            about = own._receive(None, LOAD_LIMIT_S)
        except Refusal as fault:
            own.close()
            raise Refusal(f"{named.KIND} {named.label}: cannot start: {fault}") from fault
        if not stored:
            own.sources |= {f: read_bytes(f) for f in about["files"] if f not in own.sources}
        own.constants = about["constants"]
        return own

    def _is_fit(self, stored: dict[Path, bytes] | None) -> bool:
        """Whether the process is idle, and runs the stored code, or else what is now on disk."""
        wanted = stored or {file: _read(file) for file in self.sources if file.is_file()}
        return self.sources == wanted and self.close.alive and not self.is_awaited

    def ask(self, view: View, more: tuple[Any, ...], can_wait: bool) -> Any:
        """Call its method with the view and more. The process has the scenario already."""
        wait_s = 0 if self.is_awaited else _WINDOW_WAIT_S
        tables = {key: dict(getattr(view, key)) for key in ("vehicles", "targets", "hazards")}
        sendable = view._replace(scenario=None, **tables)  # type: ignore[arg-type]
        return self.call((sendable, *more), None if can_wait else wait_s)

    def call(
        self, arguments: tuple[Any, ...], wait_s: float | None, limit_s: float | None = None
    ) -> Any:
        """Call its method. None means not ready yet; a later call then only fetches the answer."""
        if not self.is_awaited:
            self._send(arguments)
        return self._receive(wait_s, limit_s or TIME_LIMIT_S)

    def _send(self, message: object) -> None:
        assert self._process.stdin
        self._waited_s, self._looked_at, self.is_awaited = 0.0, time.monotonic(), True
        with suppress(OSError):  # its death shows as the end of its replies
            pickle.dump(message, self._process.stdin)
            self._process.stdin.flush()

    def _receive(self, wait_s: float | None, limit_s: float) -> Any:
        try:
            reply = self._replies.get(timeout=limit_s if wait_s is None else wait_s)
        except Empty:
            # While this program was held up, the other process may have been too.
            self._waited_s += min(time.monotonic() - self._looked_at, limit_s / 2)
            self._looked_at = time.monotonic()
            if wait_s is not None and self._waited_s < limit_s:
                return None
            reply = f"it took longer than {limit_s:g} s, and was stopped"
            self.close()
        self.is_awaited = False
        if reply is None:
            reply = "its process ended"
            self.close()
        if isinstance(reply, str):
            raise Refusal(reply)
        return reply


def import_path(kind: object, naming: type[NamedClass]) -> str:
    """Name a class for another process. One without a file of its own, or an object, is copied."""
    advice = 'to set a value, pass an object, or name it as "FILE.py:CLASS key=value"'
    if not callable(getattr(kind, naming.METHOD, None)):
        what = f"a name, or a class or object with `{naming.METHOD}`"
        raise Refusal(f"the {naming.KIND} should be {what}, not {kind!r:.60}")
    file = None
    with suppress(TypeError, OSError):
        file = getsourcefile(kind)  # type: ignore[arg-type]
    is_in_a_file = file and Path(file).suffix == ".py" and Path(file).is_file()
    if not (file and isinstance(kind, type) and is_in_a_file) or "<locals>" in kind.__qualname__:
        return _pickled(kind, naming)
    name = f"{file}:{kind.__name__}"
    in_file = UserProcess.for_trial(naming(name=name), None).constants
    for key, value in constants(kind, naming.METHOD).items():
        if in_file.get(key, value) != value:
            raise Refusal(
                f"{kind.__name__} is loaded afresh from {Path(file).name}, where {key} is "
                f"{in_file[key]} and not {value}; {advice}"
            )
    return name


@cache
def _scratch() -> TemporaryDirectory[str]:
    return TemporaryDirectory(prefix="reschu-")


def _pickled(kind: object, naming: type[NamedClass]) -> str:
    import cloudpickle

    own_class = kind if isinstance(kind, type) else type(kind)
    name, module = own_class.__name__, sys.modules.get(own_class.__module__)
    try:
        with ExitStack() as stack:
            # The class goes along, because a worker may not find its module, or a later version.
            if module and module.__name__.partition(".")[0] not in ("app", "sim", "hmm"):
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
            data = cloudpickle.dumps(kind)
    except Exception as error:
        cause = f"runs in a process of its own, and cannot be copied there: {error}"
        raise Refusal(f"the {naming.KIND} {name} {cause}") from error
    file = Path(_scratch().name, sha256(data).hexdigest()[:16], PICKLED)
    file.parent.mkdir(exist_ok=True)
    file.write_bytes(data)
    return f"{file}:{name}"


def _read(file: Path) -> bytes:
    return read_bytes(file, MAX_PICKLE_BYTES) if file.name == PICKLED else read_bytes(file)


def _end(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    process.wait()
    assert process.stdin
    with suppress(OSError):
        process.stdin.close()


def check_starts(named: Named | None) -> Named | None:
    """Start a user's own class once, so that a fault shows before anything depends on it."""
    if named and not named.is_bundled:
        UserProcess.for_trial(named, None)
    return named
