"""The entries of a scenario's script: probes and events at set or seeded times."""

from typing import Annotated, Literal, Self

from pydantic import Field, ValidationInfo, model_validator

from sim.core.settings import Amount, AnyCase, Count, Label, OneOrMore, Settings, one_of

Topic = Literal[
    "waiting", "threatened", "free_targets", "most_damaged", "next_arrival", "target_of",
    "position_of",
]  # fmt: skip

# Each type of entry, with its keys. `Script.players` has what each does.
ENTRY_KEYS = {
    "freeze": {"ask", "vehicle", "tolerance_cells"},
    "chat": {"ask", "vehicle", "text", "answers", "lasts_s"},
    "hazard": {"vehicle", "ahead_s", "lasts_s"},
    "targets": {"count"},
    "failure": {"vehicle"},
}
_ONLY_WHEN_ASKING = {"vehicle": ("target_of", "position_of"), "tolerance_cells": ("position_of",)}


class ScriptEntry(Settings):
    type: Annotated[str, one_of(ENTRY_KEYS), AnyCase]
    at_s: Annotated[tuple[Amount, ...], OneOrMore] = Field(min_length=1, max_length=2)
    vehicle: Count | None = None  # by default, one drawn from the seed
    ask: Annotated[tuple[Annotated[Topic, AnyCase], ...], OneOrMore] = Field(
        default=(), max_length=20
    )
    text: Label | None = None
    answers: Annotated[tuple[Label, ...], OneOrMore] = ()
    tolerance_cells: Amount = 40.0
    lasts_s: Amount = Field(default=30.0, ge=1)
    ahead_s: Amount = 20.0
    count: Count = Field(default=3, ge=1)

    @model_validator(mode="after")
    def _is_whole(self, info: ValidationInfo) -> Self:
        used = {"type", "at_s", *ENTRY_KEYS[self.type]}
        if idle := self.idle_keys(used, info):
            raise ValueError(f"{idle[0]} does not apply to a {self.type} entry")
        for key, topics in _ONLY_WHEN_ASKING.items() if self.type in ("freeze", "chat") else ():
            if not set(topics) & set(self.ask) and self.idle_keys(used - {key}, info):
                raise ValueError(f"{key} applies only when ask has {' or '.join(topics)}")
        if self.at_s[0] > self.at_s[-1] or self.at_s[0] < 0.001:
            raise ValueError("at_s is a time after the start, or [earliest, latest]")
        if self.type == "freeze" and not self.ask:
            raise ValueError("a freeze needs ask, a list of questions")
        if self.type == "chat":
            if (len(self.ask), bool(self.text), bool(self.answers)) not in ((1, 0, 0), (0, 1, 1)):
                raise ValueError(
                    "a chat entry needs one question in ask, or its own text and answers"
                )
            if "position_of" in self.ask:
                raise ValueError("position_of is answered on the map, so only a freeze can ask it")
        return self
