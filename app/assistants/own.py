"""Asks a user's assistant, which runs in a process of its own that can be ended if it hangs."""

import os
import pickle
import re
import subprocess
import sys
import threading
import time
import weakref
from contextlib import suppress
from importlib.util import find_spec
from inspect import getsourcefile
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from app.assistants.assistance import Assistance
from app.assistants.process import constants, listen
from app.errors import Refusal
from app.files.reading import read_bytes
from sim.core import commands as cmd
from sim.core.scenario import Scenario
from sim.core.view import View
from sim.operators.interfaces import OperatorState

TIME_LIMIT_S = 1.0  # for one call of `advise`
_LOAD_LIMIT_S = 60.0
_SERVING = "RESCHU_SERVING_ASSISTANT"  # without this mark, a script could start itself for ever

_kept = threading.local()


class OwnAssistant:
    def __init__(self, name: str, sources: dict[Path, bytes]) -> None:
        self.name, self._asked_at = name, time.monotonic()
        self.sources = (
            sources  # its file, and once it is loaded, the user's modules that it imports
        )
        self.constants: dict[str, str] = {}  # as its file sets them
        self._process = process = subprocess.Popen(
            [sys.executable, "-P", "-m", listen.__module__, name],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ
            | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)), _SERVING: name},
        )
        self.close = weakref.finalize(self, _end, process)
        self._replies: SimpleQueue[Any] = SimpleQueue()
        threading.Thread(target=listen, args=(process.stdout, self._replies), daemon=True).start()
        self._awaited = False

    @classmethod
    def for_trial(cls, assistance: Assistance, scenario: Scenario | None) -> "OwnAssistant":
        """A new instance of the user's class. The last process is used again if it is sound."""
        if _SERVING in os.environ:
            raise Refusal(
                'the assistant\'s file runs trials; put that under `if __name__ == "__main__":`'
            )
        if not (assistance.file or find_spec(re.split("[.:]", assistance.name)[0] or "?")):
            raise Refusal(f"assistant {assistance.label}: there is no such file or module here")
        own: OwnAssistant | None = getattr(_kept, "own", None)
        if own is None or own.name != assistance.name or not own._is_fit():
            sources = {file: read_bytes(file)} if (file := assistance.file) else {}
            _kept.own = own = cls(assistance.name, sources)
        try:
            settings = scenario and scenario.model_dump_json()
            own._send({"scenario": settings, "arguments": assistance.arguments})
            about = own._receive(_LOAD_LIMIT_S, _LOAD_LIMIT_S)
        except Refusal as fault:
            own.close()
            raise Refusal(f"assistant {assistance.label}: cannot start: {fault}") from fault
        own.sources |= {f: read_bytes(f) for f in about["files"] if f not in own.sources}
        own.constants = about["constants"]
        return own

    def _is_fit(self) -> bool:
        """Whether the process is idle, and runs the code that is now on disk."""
        is_current = all(f.is_file() and read_bytes(f) == was for f, was in self.sources.items())
        return is_current and self.close.alive and not self._awaited

    def ideas(
        self, view: View, state: OperatorState, wait_s: float | None
    ) -> list[cmd.Advice] | None:
        """None if the answer is not ready yet. Then a later call brings it, and asks nothing."""
        if not self._awaited:
            tables = {
                name: dict(getattr(view, name)) for name in ("vehicles", "targets", "hazards")
            }
            self._send((view._replace(scenario=None, **tables), state))  # type: ignore[arg-type]
        found: list[cmd.Advice] | None = self._receive(wait_s or TIME_LIMIT_S, TIME_LIMIT_S)
        return found

    def _send(self, message: object) -> None:
        assert self._process.stdin
        self._asked_at, self._awaited = time.monotonic(), True
        with suppress(OSError):  # its death shows as the end of its replies
            pickle.dump(message, self._process.stdin)
            self._process.stdin.flush()

    def _receive(self, wait_s: float, limit_s: float) -> Any:
        try:
            reply = self._replies.get(timeout=wait_s)
        except Empty:
            if time.monotonic() - self._asked_at < limit_s and wait_s < limit_s:
                return None
            reply = f"it took longer than {limit_s:g} s, and was stopped"
            self.close()
        self._awaited = False
        if reply is None:
            reply = "its process ended"
            self.close()
        if isinstance(reply, str):
            raise Refusal(reply)
        return reply


def import_path(kind: object) -> str:
    """A class's name for another process, which knows only what is in its file."""
    advice = 'to set a value, name it as "FILE.py:CLASS key=value"'
    if not isinstance(kind, type):
        raise Refusal(f"an assistant is a name or a class, not {kind!r:.60}; {advice}")
    file = None
    with suppress(TypeError, OSError):
        file = getsourcefile(kind)
    if not (file and Path(file).is_file()) or "<locals>" in kind.__qualname__:
        raise Refusal(
            f"{kind.__name__} runs in a process of its own, so it must be at the top level of a "
            f".py file; {advice}"
        )
    name = f"{file}:{kind.__name__}"
    in_file = OwnAssistant.for_trial(Assistance(name=name), None).constants
    for key, value in constants(kind).items():
        if in_file.get(key, value) != value:
            raise Refusal(
                f"{kind.__name__} is loaded afresh from {Path(file).name}, where {key} is "
                f"{in_file[key]} and not {value}; {advice}"
            )
    return name


def _end(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    process.wait()
    assert process.stdin
    with suppress(OSError):
        process.stdin.close()
