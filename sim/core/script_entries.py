"""The entries of a scenario's script: probes and events at set or seeded times."""

from string import ascii_lowercase
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, ValidationInfo, model_validator

from sim.core.settings import AS_WRITTEN, Amount, AnyCase, Count, Label, OneOrMore, Settings, one_of

# A detection task's response is a hit within these times of the stimulus, as in ISO 17488.
SHORTEST_RESPONSE_MS, LONGEST_RESPONSE_MS = 100, 2500

Topic = Literal[
    "waiting", "threatened", "free_targets", "most_damaged", "next_arrival", "target_of",
    "position_of",
]  # fmt: skip

# Each type of entry, with its keys. `Script.players` has what each does.
ENTRY_KEYS = {
    "freeze": {"ask", "vehicle", "tolerance_cells", "text", "choices", "answers"},
    "chat": {"ask", "vehicle", "text", "answers", "lasts_s"},
    "rating": {"text", "points", "labels", "lasts_s"},
    "detection": {"stimulus", "key", "lasts_s"},
    "interruption": {"lasts_s"},
    "hazard": {"vehicle", "ahead_s", "lasts_s"},
    "targets": {"count"},
    "failure": {"vehicle", "lasts_s"},
}
_ONLY_WHEN_ASKING = {"vehicle": ("target_of", "position_of"), "tolerance_cells": ("position_of",)}
_LASTS_S = {"rating": 10.0, "detection": 1.0, "interruption": 15.0, "failure": None}
_LEAST_INTERVAL_S = {"detection": 3.0}  # so that each response belongs to one stimulus
# The others belong to advice, ratings, tabs and dialogs.
_FREE_KEYS = {"tab", "up", "down", "left", "right", *(f"f{n}" for n in range(3, 13))}
_FREE_KEYS |= set(ascii_lowercase) - {"x"}


def _is_free(key: str) -> str:
    if key not in _FREE_KEYS:
        known = "tab, a letter other than x, up, down, left, right or f3 to f12"
        raise ValueError(f"should be {known}, not {key!r:.40}")
    return key


FreeKey = Annotated[str, AfterValidator(_is_free), AnyCase]
TimeOrRange = Annotated[tuple[Amount, ...], OneOrMore, Field(max_length=2)]


class ScriptEntry(Settings):
    type: Annotated[str, one_of(ENTRY_KEYS), AnyCase]
    at_s: TimeOrRange = ()
    every_s: TimeOrRange = ()  # from one to the next
    until_s: Amount | None = None
    vehicle: Count | None = None  # by default, one drawn from the seed
    ask: Annotated[tuple[Annotated[Topic, AnyCase], ...], OneOrMore] = Field(
        default=(), max_length=20
    )
    text: Label | None = None
    answers: Annotated[tuple[Label, ...], OneOrMore] = ()
    choices: tuple[Label, ...] = Field(default=(), max_length=12)
    tolerance_cells: Amount = 40.0
    lasts_s: Annotated[Amount, Field(ge=0.05)] | None = Field(
        default_factory=lambda given: _LASTS_S.get(given.get("type", ""), 30.0)
    )
    ahead_s: Amount = 20.0
    count: Count = Field(default=3, ge=1)
    points: Count = Field(default=5, ge=2, le=9)
    labels: tuple[Label, ...] = ()
    stimulus: Annotated[Literal["light", "tone"], AnyCase] = "light"
    key: FreeKey = "tab"

    @property
    def first_s(self) -> tuple[float, ...]:
        """Its first time, or the earliest and latest."""
        return self.at_s or self.every_s

    @property
    def lasts_ms(self) -> int:
        return round(1000 * (self.lasts_s or 0))

    @model_validator(mode="before")
    @classmethod
    def _as_stored(cls, data: Any, info: ValidationInfo) -> Any:
        """Read a failure that 0.1.0 stored: with every key but `every_s`, and never ending."""
        is_stored = info.context is not AS_WRITTEN and isinstance(data, dict) and "ahead_s" in data
        if is_stored and data.get("type") == "failure" and "every_s" not in data:
            return data | {"lasts_s": None}
        return data

    @model_validator(mode="after")
    def _is_whole(self, info: ValidationInfo) -> Self:
        used = {"type", "at_s", "every_s", "until_s", *ENTRY_KEYS[self.type]}
        if idle := self.idle_keys(used, info):
            raise ValueError(f"{idle[0]} does not apply to a {self.type} entry")
        for key, topics in _ONLY_WHEN_ASKING.items() if self.type in ("freeze", "chat") else ():
            if not set(topics) & set(self.ask) and self.idle_keys(used - {key}, info):
                raise ValueError(f"{key} applies only when ask has {' or '.join(topics)}")
        self._check_times()
        if self.type == "freeze":
            self._check_freeze()
        elif self.type == "chat":
            self._check_chat()
        if len(self.labels) not in (0, 2):
            raise ValueError('labels names the two ends of the scale, as in ["Low", "High"]')
        return self

    def _check_times(self) -> None:
        if not self.first_s:
            raise ValueError("an entry needs at_s, or every_s to repeat")
        if self.at_s and not 0.001 <= self.at_s[0] <= self.at_s[-1]:
            raise ValueError("at_s is a time after the start, or [earliest, latest]")
        least_s = _LEAST_INTERVAL_S.get(self.type, 1.0)
        if self.every_s and not least_s <= self.every_s[0] <= self.every_s[-1]:
            raise ValueError(f"every_s is {least_s:g} s or more, or [shortest, longest]")
        if self.until_s is not None and not (self.every_s and self.until_s >= self.first_s[-1]):
            raise ValueError("until_s ends the repeats of every_s, and cannot be before the first")
        if self.type == "detection" and self.lasts_ms > LONGEST_RESPONSE_MS:
            raise ValueError(f"lasts_s of a stimulus is {LONGEST_RESPONSE_MS / 1000:g} at most")
        if self.type != "detection" and (self.lasts_s or 1) < 1:
            raise ValueError("lasts_s should be 1 or more")

    def _check_freeze(self) -> None:
        if not (self.ask or self.text):
            raise ValueError("a freeze needs ask, a list of questions; or its own text and choices")
        if (self.text or self.choices) and not (self.text and len(set(self.choices)) > 1):
            raise ValueError("a freeze's own question needs text, and two or more choices")
        if strays := [answer for answer in self.answers if answer not in self.choices]:
            raise ValueError(f'answers: "{strays[0]}" is not among the choices')

    def _check_chat(self) -> None:
        if (len(self.ask), bool(self.text), bool(self.answers)) not in ((1, 0, 0), (0, 1, 1)):
            raise ValueError("a chat entry needs one question in ask, or its own text and answers")
        if "position_of" in self.ask:
            raise ValueError("position_of is answered on the map, so only a freeze can ask it")
