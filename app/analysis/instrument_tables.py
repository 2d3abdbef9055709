"""What the instruments gave and got, and where and when things were on screen, as tables."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl

from app.analysis.trial_data import TrialData
from app.common.codebook import Row
from app.trial.gaze_check import GazeCheck
from app.trial.records import CHANNEL_SAMPLE, GAZE, StepRecord, unpacked

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def _frame(samples: np.ndarray) -> pl.DataFrame:
    columns = {name: samples[name].astype(float) for name in samples.dtype.names or ()}
    decimals = {"x": 2, "y": 2, "pupil": 5, "time_s": 6, "clock_s": 6}
    rounded = {name: own.round(decimals[name]) for name, own in columns.items() if name in decimals}
    return pl.DataFrame(columns | rounded, nan_to_null=True)


def gaze(data: TrialData) -> pl.DataFrame:
    return _frame(data.samples.get(GAZE, unpacked(GAZE, b"")))


def channels(data: TrialData) -> pl.DataFrame:
    own = {signal: samples for signal, samples in data.samples.items() if signal != GAZE}
    frames = (own or {"": np.zeros(0, CHANNEL_SAMPLE)}).items()
    return pl.concat(_frame(samples).with_columns(signal=pl.lit(name)) for name, samples in frames)


def fixations(data: TrialData) -> Iterator[Row]:
    for own in data.fixations:
        row: Row = {"time_s": own.time_ms / 1000, "duration_s": (own.duration_ms or 0) / 1000}
        row |= {key: getattr(own, key) for key in ("x", "y", "panel", "looked_at", "or_at")}
        row |= {"ambiguous": int(own.or_at is not None), "known_s": own.known_ms / 1000}
        yield row | {"vehicles": " ".join(map(str, own.vehicles)) or None}


def layout(data: TrialData) -> Iterator[Row]:
    for note in (note for note in data.notes if note.kind == "layout"):
        areas = {name: own for name, own in note.data.items() if name != "inference_shown"}
        for name, area in (areas | {"window": [0, 0, *areas["window"]]}).items():
            if name != "inference" or note.data["inference_shown"]:
                sides = dict(zip(("x", "y", "width", "height"), area, strict=True))
                yield {"time_s": note.time_ms / 1000, "area": name} | sides


def presentations(data: TrialData) -> Iterator[Row]:
    for own in (note.data for note in data.notes if note.kind == "presented"):
        time_ms, _, event, _ = data.events[own["event"]]
        row = {"time_s": time_ms / 1000, "shown_s": round(own["shown_ms"] / 1000, 6)}
        row |= {
            "what": own["what"],
            "event": own["event"],
            "vehicle": getattr(event, "vehicle", None),
        }
        yield row | {"patch": int(own["patch"]) if "patch" in own else None}


def triggers(data: TrialData) -> Iterator[Row]:
    for own in data.triggers:
        if own.delay_ms is not None:
            place = {"session_id": data.trial.session_id, "step": data.trial.step}
            yield (
                place
                | {"time_s": own.time_ms / 1000}
                | _sent(own.utc_us, own.code, own.event, own.delay_ms)
            )


def _sent(utc_us: int, code: int, event: str, delay_ms: float) -> Row:
    sent = _EPOCH + timedelta(microseconds=utc_us, milliseconds=delay_ms)
    when = sent.isoformat(timespec="microseconds")
    return {"code": code, "event": event, "delay_ms": delay_ms, "sent_utc": when}


def of_steps(session_id: int, who: Row, records: Iterable[StepRecord]) -> Iterator[tuple[str, Row]]:
    """Yield a session's triggers and gaze checks, each with the name of its table."""
    attempts = Counter[int]()
    for step, utc_us, kind, data, _ in records:
        if kind == "trigger" and data["delay_ms"] is not None:
            yield "triggers", {"session_id": session_id, "step": step} | _sent(utc_us, **data)
        elif kind == "gaze_check":
            attempts[step] += 1
            row = who | {
                "step": step,
                "attempt": attempts[step],
                "passed": int(not data["problem"]),
            }
            yield "gaze_checks", row | {key: data[key] for key in GazeCheck._fields}


def step_gaze(session_id: int, records: Iterable[StepRecord]) -> Iterator[pl.DataFrame]:
    attempts = Counter[int]()
    for step, _, kind, _, samples in (record for record in records if record.samples):
        attempts[step] += 1
        place = {"session_id": session_id, "step": step, "type": kind, "attempt": attempts[step]}
        yield _frame(unpacked(GAZE, samples or b"")).with_columns(
            **{name: pl.lit(value) for name, value in place.items()}
        )
