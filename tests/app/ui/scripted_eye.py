"""A made-up tracker for a mission on the dummy display, and an eye that follows things."""

from math import dist
from random import Random

import numpy as np

from app.devices.gaze_mapping import GazeMapping
from app.devices.inlets import Batch, Channel
from app.devices.rig import Rig
from app.trial.instruments import Instruments
from app.trial.records import Fixation
from app.ui.panels.layout import on_screen
from app.ui.screens.gaze_screens import viewing_of
from app.ui.screens.instrument_log import InstrumentLog
from sim.core.geometry import between
from sim.operators.expert import Expert
from tests.app.ui.driver import Mission
from tests.helpers import config_of

TRACKED = Instruments(gaze={"stream": "eye", "unit": "pixels"}, screen_cm=(53, 30), distance_cm=60)


class MadeInlet:
    trouble = None

    def __init__(self):
        self.rows = []

    def take(self):
        rows, self.rows = np.array(self.rows), []
        return Batch(rows[:, 0], rows[:, 1:]) if len(rows) else None


def made_rig(instruments):
    rig = Rig(Instruments(triggers=instruments.triggers))
    rig.instruments, rig.inlets = instruments, {"gaze": MadeInlet()}
    rig.mapping = GazeMapping(instruments.gaze, [Channel(name) for name in ("x", "y", "pupil")])
    for own in instruments.channels:
        rig.inlets[own.signal], rig._columns[own.signal] = MadeInlet(), 0
    return rig


class Watched(Mission):
    """The window fills the monitor."""

    def __init__(self, config, size=(1920, 1080), rate_hz=250, noise_deg=0.0, **more):
        super().__init__(config, size, **more)
        self.window._desktop, self.window._placing["fullscreen"] = size, True
        self.rig = made_rig(config.instruments)
        self.log = InstrumentLog(self.rig, self.window, self.screen)
        self.viewing = viewing_of(self.window, config.instruments)
        self._step_s, self._noise_deg, self._sampled_s = 1 / rate_hz, noise_deg, 0.0
        self._random = np.random.default_rng(0)

    def look(self, place, for_ms, pupil=4.0, offset_deg=(0, 0), draw=False):
        """`place` gives layout units, or is None for shut eyes, or "gone" for no samples."""
        for _ in range(for_ms // 50):
            times_s = np.arange(self._sampled_s, self.clock_ns / 1e9 + 0.05, self._step_s)[1:]
            self._sampled_s = times_s[-1]
            if place != "gone":
                aim = self.viewing.in_degrees(
                    self.painter.to_px(place()) if place else (np.nan,) * 2
                )
                noise = self._random.normal(0, self._noise_deg, (len(times_s), 2))
                pixels = self.viewing.in_pixels(aim + noise + offset_deg)
                self.rig.inlets["gaze"].rows += [
                    (t, *p, pupil) for t, p in zip(times_s, pixels, strict=True)
                ]
            self.frame(50, draw)


def things_to_follow(mission):
    """Each by the name that it should get, worked out from the world and the layout alone."""
    view, things = mission.view, {}
    for number, vehicle in view.vehicles.items():
        things[f"vehicle:{number}"] = lambda n=number: mission.vehicle(n)
        if (stops := view.stops_ahead(vehicle)) and dist(
            view.position(vehicle), stops[0].place
        ) > 60:
            middle = on_screen(between(view.position(vehicle), stops[0].place, 0.5))
            things[f"route:{number}"] = lambda place=middle: place
        top = mission.screen.ui.layout.panels["timeline"].top + 32
        things[f"lane:{number}"] = lambda y=top + 27 * number - 14: (220, y)
    for kind, places in (
        ("target", {k: t.place for k, t in view.targets.items()}),
        ("hazard", view.hazards),
    ):
        for name, cell in places.items():
            if all(dist(cell, view.position(own)) > 8 for own in view.vehicles.values()):
                things[f"{kind}:{name}"] = lambda place=cell: on_screen(place)
    return things


def follow_things(size, rate_hz, noise_deg, bias_deg=0.0, looks=150, seed=1):
    """Give each fixation with what was really looked at. The expert plays meanwhile."""
    config, random, meant = config_of("mit-4", seed, instruments=TRACKED), Random(seed), []
    with Watched(config, size, rate_hz, noise_deg) as mission:
        mission.trial.attach_operator(Expert())
        for _ in range(looks):
            things = things_to_follow(mission)
            kind = random.choice(sorted({name.split(":")[0] for name in things}))
            name = random.choice([name for name in things if name.startswith(kind)])
            meant.append((mission.view.now_ms, name))
            offset_deg = random.gauss(0, bias_deg), random.gauss(0, bias_deg)
            mission.look(things[name], random.choice((300, 500, 900)), offset_deg=offset_deg)
        mission.log.close()
        assert not mission.trial.faults, mission.trial.faults
        return [
            (own, max(m for m in meant if m[0] <= own.time_ms + own.duration_ms / 2)[1])
            for own in mission.tape.of(Fixation)
        ]
