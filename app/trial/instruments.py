"""The instruments that a study or a trial names: an eye tracker, other channels and a port."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import BeforeValidator, Field, model_validator

from app.common.errors import did_you_mean
from app.common.files.reading import read_toml
from app.common.files.validation import validate
from app.trial.signal_names import OF_GAZE, OF_THE_OUTLOOK, OF_THE_WORLD
from sim.core.events import Event
from sim.core.settings import AnyCase, Count, Label, Numeric, OneOrMore, Settings

POINTER = "pointer"  # in place of a stream's name
DEFAULT_CODES = {
    "click": 1, "key": 2,
    "arrival": 10, "prompt": 11, "suggestion": 12, "warning": 13, "cue": 14,
    "light": 20, "tone": 21, "rating": 22, "question": 23, "freeze": 24, "interruption": 25,
    "return": 26,
    "switch_on": 30, "switch_off": 31, "phase_started": 32,
    "mission_started": 40, "mission_ended": 41, "clock_held": 42, "clock_resumed": 43,
    "step_started": 50, "step_ended": 51, "rest_started": 52, "rest_ended": 53, "gaze_point": 54,
}  # fmt: skip

# A channel's label, or its number from 1.
Channels = Annotated[tuple[Label, ...], OneOrMore, Field(max_length=2)]
Centimetres = Annotated[float, Field(ge=10, le=1000), Numeric]
Corner = Literal["top left", "top right", "bottom left", "bottom right"]


def _short_for(key: str) -> Callable[[Any], Any]:
    return lambda given: {key: given} if isinstance(given, str) else given


def _corner(given: Any) -> Any:
    return {True: "top right", False: None}[given] if isinstance(given, bool) else given


class GazeSettings(Settings):
    stream: Label
    preset: Annotated[Literal["xdf", "tobii", "eyelink"], AnyCase] | None = None
    x: Channels = ()  # one for each eye
    y: Channels = ()
    pupil: Channels = ()
    confidence: Channels = ()
    unit: Annotated[Literal["normalized", "pixels"], AnyCase] | None = None
    origin: Annotated[Literal["top left", "bottom left", "centre"], AnyCase] = "top left"
    lost: Annotated[float, Numeric] | None = None  # what both x and y are when the eye is lost

    @property
    def is_pointer(self) -> bool:
        return self.stream.casefold() == POINTER

    @model_validator(mode="after")
    def _has_each_eye_whole(self) -> Self:
        if len(self.x) != len(self.y):
            raise ValueError("x and y each need one channel for each eye")
        return self


class ChannelSettings(Settings):
    signal: Annotated[Label, AnyCase]
    stream: Label
    channel: Label | None = None  # needed if the stream has several
    window_s: Annotated[float, Field(ge=0.1, le=600), Numeric] = 5

    @model_validator(mode="after")
    def _has_a_plain_name(self) -> Self:
        if not re.fullmatch(r"\w+", self.signal):
            raise ValueError("signal: is one word of letters, digits and _, such as heart_rate")
        if self.signal in (*OF_THE_WORLD, *OF_THE_OUTLOOK, *OF_GAZE, "gaze", "triggers"):
            raise ValueError(f'signal: "{self.signal}" is taken by one of our own')
        return self


class TriggerSettings(Settings):
    port: Label
    baud: Count = Field(default=115_200, ge=300, le=12_000_000)
    pulse_ms: Annotated[float, Field(ge=1, le=100), Numeric] = 8
    codes: dict[Annotated[Label, AnyCase], Annotated[Count, Field(le=255)]] = Field(default={})

    @property
    def table(self) -> dict[str, int]:
        """The code of each event that has one."""
        return {event: code for event, code in (DEFAULT_CODES | self.codes).items() if code}

    @model_validator(mode="after")
    def _can_be_told_apart(self) -> Self:
        known = list(dict.fromkeys([*DEFAULT_CODES, *Event.BY_NAME]))
        for event in (event for event in self.codes if event not in known):
            raise ValueError(f'codes: there is no event "{event}"; {did_you_mean(event, known)}')
        for event, code in self.table.items():
            if event not in self.codes and code in self.codes.values():
                raise ValueError(
                    f"codes: {code} is also the default code of {event}; "
                    f"give that one its own, or {event} = 0"
                )
        return self


class Instruments(Settings):
    gaze: Annotated[GazeSettings | None, BeforeValidator(_short_for("stream"))] = None
    screen_cm: tuple[Centimetres, Centimetres] | None = None  # the picture's width and height
    distance_cm: Centimetres | None = None
    channels: tuple[ChannelSettings, ...] = Field(default=(), max_length=16)
    triggers: Annotated[TriggerSettings | None, BeforeValidator(_short_for("port"))] = None
    photodiode: Annotated[Corner | None, AnyCase, BeforeValidator(_corner)] = None

    @model_validator(mode="after")
    def _has_distinct_signals(self) -> Self:
        if len(set(self.channel_signals)) < len(self.channels):
            raise ValueError("channels: two have the same signal")
        return self

    @property
    def lacks_geometry(self) -> bool:
        return bool(self.gaze) and not (self.screen_cm and self.distance_cm)

    @property
    def channel_signals(self) -> list[str]:
        return [own.signal for own in self.channels]

    @property
    def signals(self) -> list[str]:
        return [*(OF_GAZE if self.gaze else ()), *self.channel_signals]

    @property
    def needs_lsl(self) -> bool:
        return bool(self.channels or (self.gaze and not self.gaze.is_pointer))

    def instruments(self) -> "Instruments":
        """Give these settings alone, out of a file that has others too."""
        return Instruments(**{key: getattr(self, key) for key in Instruments.model_fields})

    def at_this_pc(self, gaze: str | None, triggers: str | None) -> "Instruments":
        """Take another stream or port, or do without one that is given as "none"."""
        own = self.instruments().model_dump()
        for key, field, given in (("gaze", "stream", gaze), ("triggers", "port", triggers)):
            if given is not None:
                is_none = given.strip().casefold() == "none"
                own[key] = None if is_none else (own[key] or {}) | {field: given}
        return validate(Instruments, own, "--gaze or --triggers")


GEOMETRY_NEEDED = (
    "gaze needs the size of the monitor's picture and the viewing distance, "
    "as in screen_cm = [53.1, 29.9] and distance_cm = 65"
)


class Baseline(NamedTuple):
    """What this visit's last gaze check and last rest found."""

    accuracy_deg: float | None = None
    pupil: float | None = None


def load_instruments(file: Path | None, gaze: str | None, triggers: str | None) -> Instruments:
    """Read the instruments of a study's file, or of one that has nothing else."""
    file = file / "study.toml" if file and file.is_dir() else file
    data = read_toml(file) if file else {}
    if "steps" in data:
        data = {key: data[key] for key in data.keys() & Instruments.model_fields}
    return validate(Instruments, data, file).at_this_pc(gaze, triggers)
