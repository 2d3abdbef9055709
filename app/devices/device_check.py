"""The doctor's checks of a study's instruments."""

from time import perf_counter, sleep

import numpy as np

from app.common.errors import Refusal
from app.devices.inlets import Batch
from app.devices.pc_check import Finding, Grade
from app.devices.rig import Rig
from app.trial.instruments import Instruments
from app.trial.records import GAZE
from app.trial.viewing import Viewing

_LISTEN_S = 2
_LATE_S = 0.25


def check_devices(instruments: Instruments, viewing: Viewing) -> list[Finding]:
    """Try each by itself, so that one's fault hides no other's."""
    parts = (
        [("triggers", Instruments(triggers=instruments.triggers))] if instruments.triggers else []
    )
    parts += [(GAZE, Instruments(gaze=instruments.gaze))] if instruments.gaze else []
    parts += [(own.signal, Instruments(channels=(own,))) for own in instruments.channels]
    findings = []
    for name, alone in parts:
        try:
            with Rig(alone) as rig:
                findings.append(_judge(name, rig, viewing))
        except Refusal as refusal:
            findings.append(Finding(name, "problem", str(refusal)))
    return findings


def _judge(name: str, rig: Rig, viewing: Viewing) -> Finding:
    if rig.instruments.triggers:
        return Finding(name, "ok", f"{rig.instruments.triggers.port} is open, and took a 0.")
    if not (inlet := rig.inlets.get(name)):
        return Finding(name, "warning", "The pointer stands in, which is for pilots only.")
    inlet.take()
    sleep(_LISTEN_S)
    if (batch := inlet.take()) is None:
        verdict: Grade = "problem" if name == GAZE else "warning"  # a channel may be slow
        return Finding(name, verdict, f'"{inlet.name}" sent nothing in {_LISTEN_S} s.')
    says = f'"{inlet.name}" sends {len(batch.clock_s) / _LISTEN_S:.0f} samples a second.'
    age_s = perf_counter() - batch.clock_s[-1]
    if not -_LATE_S < age_s < _LATE_S + _LISTEN_S / len(batch.clock_s):
        off = f"Its stamps are {age_s:.2f} s behind; it must stamp them with LSL's clock."
        return Finding(name, "problem", f"{says} {off}")
    return _judge_gaze(says, rig, batch, viewing) if rig.mapping else Finding(name, "ok", says)


def _judge_gaze(says: str, rig: Rig, batch: Batch, viewing: Viewing) -> Finding:
    assert rig.mapping
    samples = rig.mapping.samples(batch.values, viewing._replace(window_at_px=(0, 0)))
    shares = np.column_stack((samples["x"], samples["y"])) / viewing.monitor_px
    on_screen = ((shares > 0.01) & (shares < 1)).all(axis=1).mean()
    says += (
        f" Read as {rig.mapping.preset} in {rig.mapping.unit}, {on_screen:.0%} are on the screen."
    )
    if on_screen < 0.5:
        return Finding(GAZE, "warning", f"{says} If someone is looking at it, check the unit.")
    return Finding(GAZE, "ok", says)
