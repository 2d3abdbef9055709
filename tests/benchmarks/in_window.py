"""Measurements that run inside a real window. Each prints one JSON object."""

import gc
import json
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path

import pygame

from app.common.limits import OBJECTS_PER_COLLECTION
from app.common.strings import Strings
from app.scenarios.loading import load_scenario
from app.store.database import Database
from app.store.writer import Writer
from app.trial.policy import Policy, Rule
from app.trial.records import RawInput
from app.trial.runner import Trial
from app.ui.panels.base import Presentation
from app.ui.screens.instrument_log import InstrumentLog
from app.ui.screens.mission import MissionScreen
from app.ui.toolkit import loop
from app.ui.toolkit.timing import FrameStatistics
from app.ui.toolkit.window import Window
from sim.operators.expert import Expert
from tests.end_to_end.xserver import xvfb
from tests.helpers import command_line, config_of

CLICKS = 400
SCRIPT = [{"type": "rating", "every_s": 10, "lasts_s": 3}, {"type": "detection", "every_s": [3, 5]}]
PHASES = [{"name": "low", "from_s": 0, "vehicles": 4}, {"name": "high", "from_s": 100}]
POLICY = Policy(
    label="benchmark",
    rules=[
        Rule(signal="state:visual task", on_at=0.5, automation="exception"),
        Rule(signal="risk", on_at=0.1, cue=True),
    ],
)


def inject():
    command = [sys.executable, "-m", "tests.end_to_end.x11", str(CLICKS)]
    return subprocess.Popen(command, stdout=subprocess.PIPE)


def errors_ms(injector, stamps_ns):
    injected = map(int, injector.communicate()[0].split())
    return [(stamp - sent) / 1e6 for stamp, sent in zip(stamps_ns, injected, strict=True)]


class Played(MissionScreen):
    """The expert plays, with no gestures."""

    busy_until_ms = 0

    def play(self):
        if self.trial.running and self.trial.now_ms >= self.busy_until_ms:
            commands, busy_ms, *_ = Expert().act(self.trial.view)
            self.busy_until_ms = self.trial.now_ms + busy_ms
            for command in commands:
                self.submit(command)

    def update(self, clock_ns):
        super().update(clock_ns)
        self.play()
        self.done = self.phase == "end"


class Busiest(Played):
    """Hurries through most of a mission, so that its panels are full, then stays in a search."""

    injector = None

    def play(self):
        if self.injector or not self.trial.running:
            return
        if self.trial.now_ms < 400_000 or not self.trial.view.search:
            super().play()
            self.clock._banked_ns += 10**9
        else:
            self.injector, self.log.frames = inject(), FrameStatistics()

    def update(self, clock_ns):
        super().update(clock_ns)
        self.done = bool(self.injector) and self.injector.poll() is not None


@contextmanager
def mission(kind, window, database, seed, speed=1, recorder=lambda writer: writer, rig=None):
    gc.collect()  # as between real trials
    longer = {"duration_s": 600} if rig else {}
    scenario = load_scenario("duke-6", {"script": SCRIPT, "phases": PHASES} | longer)
    config = config_of(scenario, seed, "planner level=off", participant="benchmark", policy=POLICY)
    config = replace(config, instruments=rig.instruments) if rig else config
    with Writer(database, config) as writer:
        presentation = Presentation(Strings(), skip_ready=True, speed=speed)
        screen = kind(Trial(config, recorder(writer)), presentation, 0)
        with closing(InstrumentLog(rig, window, screen)) if rig else nullcontext():
            loop.run(window, screen)
        screen.close()
        yield screen


def busiest(window, database):
    stamps_ns = []

    class Tap:
        def __init__(self, writer):
            self.writer = writer

        def add(self, record):
            self.writer.add(record)
            if isinstance(record, RawInput) and record.kind == "mouse_down":
                stamps_ns.append(record.clock_us * 1000)

    with mission(Busiest, window, database, 1, recorder=Tap) as screen:
        return screen.log.frames.summary() | {"errors_ms": errors_ms(screen.injector, stamps_ns)}


def watched(window, database):
    """The same, while the live view follows it on another screen."""
    command = command_line("monitor", "--screen", 1, "--db", database.path)
    with xvfb(1920, 1080) as env, subprocess.Popen(command, env=env) as live_view:
        figures = busiest(window, database)
        assert live_view.poll() is None
        live_view.kill()
    return figures


def plain_loop(window, database):
    """The usual pygame loop, which reads its inputs once a frame."""
    clock, stamps_ns = pygame.Clock(), []
    window.surface.fill("grey")
    window.show(False)
    injector = inject()
    while injector.poll() is None:
        stamps_ns += [time.perf_counter_ns() for _ in pygame.event.get(pygame.MOUSEBUTTONDOWN)]
        pygame.event.clear(pygame.MOUSEMOTION, pump=False)
        window.surface.fill("grey")
        window.show(False)
        clock.tick(60)
    return {"errors_ms": errors_ms(injector, stamps_ns)}


def blank(window, database):
    """Our loop with nothing to draw, which shows how steady the machine itself is."""

    class Blank(loop.Screen):
        frames, count = FrameStatistics(), 0
        resize = handle = draw = lambda *arguments: None

        def shown(self, work_ns, shown_ns):
            self.frames.add(work_ns, shown_ns)
            self.count += 1
            self.done = self.count == 1400

    loop.run(window, screen := Blank())
    return screen.frames.summary()


def long_run(window, database):
    """Twelve trials of eight minutes."""
    resident_mib = []
    for seed in range(12):
        with mission(Played, window, database, seed, speed=60):
            resident_mib.append(status_mib("VmRSS"))
    return {"resident_mib": resident_mib, "peak_mib": status_mib("VmHWM")}


def status_mib(field):
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) // 1024 for line in lines if line.startswith(field))


if __name__ == "__main__":
    gc.set_threshold(OBJECTS_PER_COLLECTION)  # as the command does
    measure = {m.__name__: m for m in (busiest, watched, plain_loop, blank, long_run)}[sys.argv[1]]
    with (
        tempfile.TemporaryDirectory() as folder,
        Database(Path(folder) / "benchmark.db", create=True) as opened,
        Window(fullscreen=True) as shown,
    ):
        print(json.dumps(measure(shown, opened)))
