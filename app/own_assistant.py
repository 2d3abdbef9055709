"""Runs a user's assistant in a process of its own, which can be ended if it hangs.

The process serves one trial after another. Messages go through its standard input and output, and
what the assistant prints goes to standard error.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import weakref
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from itertools import islice
from pathlib import Path
from queue import Empty, SimpleQueue
from runpy import run_path
from traceback import format_exception
from typing import IO, Any

from app.assistance import Assistance
from app.errors import Refusal
from app.files import read_bytes
from sim.core import commands as cmd
from sim.core.messages import from_tagged
from sim.core.scenario import Scenario
from sim.core.view import View
from sim.operators.interfaces import OperatorState

TIME_LIMIT_S = 1.0  # for one call of `advise`
_LOAD_LIMIT_S = 60.0
_SERVING = "RESCHU_SERVING_ASSISTANT"  # without this mark, a script could start itself for ever
_MOST_IDEAS = _MOST_COMMANDS = 30
_ALLOWED = (cmd.Engage, cmd.SetGoal, cmd.AddWaypoint, cmd.MoveWaypoint, cmd.DeleteWaypoint)

_kept = threading.local()


class OwnAssistant:
    def __init__(self, name: str) -> None:
        self._name, self._asked_at = name, time.monotonic()
        self._process = process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, name],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ
            | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)), _SERVING: name},
        )
        self.close = weakref.finalize(self, _end, process)
        self._replies: SimpleQueue[Any] = SimpleQueue()
        threading.Thread(target=_listen, args=(process.stdout, self._replies), daemon=True).start()
        self._awaited = False

    @classmethod
    def for_trial(cls, assistance: Assistance, scenario: Scenario | None) -> "OwnAssistant":
        """A new instance of the user's class. The last process is used again if it is sound."""
        if _SERVING in os.environ:
            raise Refusal(
                'the assistant\'s file runs trials; put that under `if __name__ == "__main__":`'
            )
        source = assistance.name, assistance.file and read_bytes(assistance.file)
        own: OwnAssistant | None = getattr(_kept, "own", None)
        if own is None or _kept.source != source or not own.close.alive or own._awaited:
            _kept.own = own = cls(assistance.name)
            _kept.source = source
        try:
            own._send(scenario and scenario.model_dump_json())
            own._receive(_LOAD_LIMIT_S, _LOAD_LIMIT_S)
        except Refusal as fault:
            raise Refusal(f"assistant {assistance.label}: cannot start: {fault}") from fault
        return own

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


def _end(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    process.wait()
    with suppress(OSError):
        process.stdin and process.stdin.close()


def _messages(pipe: IO[bytes]) -> Iterator[Any]:
    with pipe, suppress(EOFError, pickle.UnpicklingError):
        while True:
            yield pickle.load(pipe)


def _listen(pipe: IO[bytes], into: SimpleQueue[Any]) -> None:
    for message in _messages(pipe):
        into.put(message)
    into.put(None)


def _load(name: str) -> Any:
    module, _, class_name = name.rpartition(":")
    is_file = module.lower().endswith(".py")
    sys.path.append(str(Path(module).parent if is_file else Path.cwd()))
    found = run_path(module) if is_file else vars(import_module(module))
    if not hasattr(found.get(class_name), "advise"):
        raise TypeError(f"{Path(module).name} has no class {class_name} with an `advise` method")
    return found[class_name]


def _checked(advice: object, view: View) -> cmd.Advice:
    if not isinstance(advice, cmd.Advice):
        raise TypeError(f"`advise` should yield Advice, not {type(advice).__name__}")
    steps = list(islice(advice.commands, _MOST_COMMANDS + 1))
    if not 0 < len(steps) <= _MOST_COMMANDS or not all(isinstance(s, _ALLOWED) for s in steps):
        names = ", ".join(kind.__name__ for kind in _ALLOWED)
        raise TypeError(f"advice needs 1 to {_MOST_COMMANDS} commands, from: {names}")
    # Through their stored form, so that a list or a numpy number becomes what the rules expect.
    commands = tuple(from_tagged(cmd.Command, {"type": s.NAME, **vars(s)}) for s in steps)
    for number in (advice.vehicle, *(command.vehicle for command in commands)):
        if number not in view.vehicles:
            raise ValueError(f"there is no vehicle {number!r}")
    target = advice.target and str(advice.target)[:8]
    return cmd.Advice(str(advice.rule)[:200], int(advice.vehicle), target, commands)


def _serve(name: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the program to handle
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    requests: SimpleQueue[Any] = SimpleQueue()

    def listen() -> None:
        _listen(sys.stdin.buffer, requests)
        os._exit(0)  # even if the assistant hangs, this process ends with the one that it serves

    threading.Thread(target=listen, daemon=True).start()
    kind: Any = None
    assistant: Any = None
    scenario = None
    while True:
        request = requests.get()
        try:
            if isinstance(request, tuple):
                view = request[0]._replace(scenario=scenario)
                ideas = islice(assistant.advise(view, request[1]) or (), _MOST_IDEAS)
                reply: object = [_checked(advice, view) for advice in ideas]
            else:
                scenario = request and Scenario.model_validate_json(request)
                kind = kind or _load(name)
                assistant, reply = kind(), []
        except Exception as error:
            theirs = (line for line in format_exception(error) if not _is_ours(line))
            reply = "".join(theirs).strip()
        pickle.dump(reply, replies)
        replies.flush()


def _is_ours(traceback_line: str) -> bool:
    return traceback_line.startswith("Traceback") or any(
        place in traceback_line for place in (__file__, "<frozen ")
    )


if __name__ == "__main__":
    _serve(sys.argv[1])
