"""A questionnaire's items, and what counts as an answer to each."""

import re
from collections.abc import Iterator, Sequence
from random import Random
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import BeforeValidator, Field, ValidationInfo, model_validator

from app.common.errors import did_you_mean
from app.common.files.text import is_blank
from sim.core.settings import AnyCase, Count, Label, Numeric, Settings

MAX_TEXT_ANSWER = 2000
ItemId = Annotated[Label, AnyCase]
Prose = Annotated[str, Field(max_length=600)]
Number = Annotated[float, Field(ge=-1e9, le=1e9), Numeric]

_KEYS = {
    "likert": {"options", "points", "low", "high", "reverse"},
    "slider": {"min", "max", "step", "low", "high", "reverse"},
    "choice": {"options"},
    "multiple": {"options"},
    "number": {"min", "max"},
    "text": set(),
    "pairs": {"among"},
}
_OF_ANY_ITEM = {"id", "type", "text", "label", "optional", "fixed", "show_if"}
_JUDGING = {"right", "why", "screens_out"}
_JOINT = " | "  # between the options picked in a multiple choice
_TRIES = 200


class Response(NamedTuple):
    """The answer to one item. An optional one that was passed over has neither number nor text."""

    number: float | None = None
    text: str | None = None
    response_ms: int | None = None


def _listed(given: Any) -> Any:
    if isinstance(given, dict):
        return given
    entries = given if isinstance(given, list | tuple) else [given]
    return {"among": [str(entry) if isinstance(entry, float) else entry for entry in entries]}


class Answers(Settings):
    """Some of an item's possible answers: those listed, or a range of numbers."""

    among: tuple[Label, ...] = Field(default=(), max_length=50)
    min: Number | None = None
    max: Number | None = None

    @model_validator(mode="after")
    def _names_some(self) -> Self:
        if bool(self.among) == (self.min is not None or self.max is not None):
            raise ValueError("should be an answer, a list of them, or { min = ..., max = ... }")
        return self


Criterion = Annotated[Answers, BeforeValidator(_listed)]


class Item(Settings):
    id: ItemId
    type: Annotated[
        Literal["likert", "slider", "choice", "multiple", "number", "text", "pairs"], AnyCase
    ]
    text: Prose = Field(min_length=1)
    label: Label | None = None  # a short name, shown before the text and in pairs
    optional: bool = False
    options: tuple[Label, ...] = Field(default=(), max_length=12)
    points: Count | None = Field(default=None, ge=2, le=11)
    min: Number | None = None
    max: Number | None = None
    step: Number | None = Field(default=None, gt=0)
    low: Label | None = None
    high: Label | None = None
    reverse: bool = False
    among: tuple[ItemId, ...] = Field(default=(), max_length=10)
    fixed: bool = False  # it keeps its place in a shuffle
    show_if: dict[ItemId, Criterion] = Field(default={})  # earlier answers, of which all must hold
    right: Criterion | None = None
    why: Prose | None = None  # shown after a wrong answer
    screens_out: Criterion | None = None

    @model_validator(mode="after")
    def _is_whole(self, info: ValidationInfo) -> Self:
        used = _OF_ANY_ITEM | _KEYS[self.type] | (set() if self.type == "pairs" else _JUDGING)
        if idle := self.idle_keys(used, info):
            raise ValueError(f"{idle[0]} does not apply to a {self.type} item")
        if info.context and is_blank(self.text):
            raise ValueError("its text is blank")
        low, high = self.bounds
        checks = {
            "a likert item needs points or options, not both": (
                self.type != "likert" or bool(self.points) != bool(self.options)
            ),
            "a choice needs at least two options": (
                self.type not in ("choice", "multiple") or len(self.options) > 1
            ),
            "an option of a multiple choice cannot hold |": (
                self.type != "multiple" or "|" not in "".join(self.options)
            ),
            "why explains a wrong answer, so it needs right": bool(self.right or not self.why),
            "an item with right or screens_out cannot be optional": (
                not (self.optional and (self.right or self.screens_out))
            ),
            "its options must all differ": len(set(self.options)) == len(self.options),
            "pairs need at least two ids in among": self.type != "pairs"
            or len(set(self.among)) > 1,
            "min must be less than max": low < high,
        }
        problems = [problem for problem, holds in checks.items() if not holds]
        for key in ("right", "screens_out") if not problems else ():
            problems += [f"{key}: {cause}" for cause in self.problems_with(getattr(self, key))]
        if not problems and (self.right or self.screens_out) and not self.passing(Random(0)):
            problems.append("no answer could pass it")
        if problems:
            raise ValueError("; ".join(problems))
        return self

    @property
    def bounds(self) -> tuple[float, float]:
        if self.type in ("likert", "choice"):
            return 1, max(2, self.points or len(self.options))
        low, high = (0, 100) if self.type == "slider" else (-1e15, 1e15)
        return low if self.min is None else self.min, high if self.max is None else self.max

    def on_slider(self, share: float) -> Response:
        (low, high), step = self.bounds, self.step or 1
        steps = round(min(1, max(0, share)) * (high - low) / step)
        return Response(min(high, round(low + steps * step, 9)))

    def picked(self, index: int) -> Response:
        """Answer with an option, numbered from 1. A pair is stored as the id of its winner."""
        if self.among:
            return Response(text=self.among[index])
        return Response(index + 1, self.options[index] if self.options else None)

    def ticked(self, indexes: Sequence[int]) -> Response:
        """Answer a multiple choice."""
        return Response(text=_JOINT.join(self.options[index] for index in sorted(indexes)))

    def problems_with(self, criterion: Answers | None) -> list[str]:
        if criterion is None:
            return []
        if self.type == "pairs" or (self.type in ("text", "multiple") and not criterion.among):
            return [f"a {self.type} item cannot be judged so"]
        return [
            f'"{entry}" is no answer to it'
            + (f"; {did_you_mean(entry, list(self.options))}" if self.options else "")
            for entry in criterion.among
            if self._meant_by(entry) is None
        ]

    def meets(self, criterion: Answers, answer: Response | None) -> bool:
        """Whether an answer is among these. Of a multiple choice, any one option counts."""
        if answer is None or answer[:2] == (None, None):
            return False
        if not criterion.among:
            low, high, number = criterion.min, criterion.max, answer.number or 0
            return (low is None or low <= number) and (high is None or number <= high)
        meant = filter(None, map(self._meant_by, criterion.among))
        return any(self._parts(own) <= self._parts(answer) for own in meant)

    def is_right(self, answer: Response | None) -> bool | None:
        """Judge an answer, if there are right ones. A multiple choice needs just those options."""
        if self.right is None:
            return None
        if self.type == "multiple":
            return answer is not None and self._parts(answer) == self._parts(
                self._all_of(self.right)
            )
        return self.meets(self.right, answer)

    def ends_the_session(self, answer: Response | None) -> bool:
        return self.screens_out is not None and self.meets(self.screens_out, answer)

    def passing(self, random: Random) -> Response | None:
        """Draw an answer for a rehearsal: one that is right, and that screens nobody out."""
        fit = (a for a in self._candidates(random) if self.is_right(a) is not False)
        return next((answer for answer in fit if not self.ends_the_session(answer)), None)

    def _candidates(self, random: Random) -> Iterator[Response]:
        if self.right and self.right.among:
            yield (
                self._all_of(self.right)
                if self.type == "multiple"
                else self._meant_by(self.right.among[0]) or Response()
            )
        yield from (self.at_random(random) for _ in range(_TRIES))
        ends = [end for own in (self.right, self.screens_out) if own for end in (own.min, own.max)]
        numbers = (end + step for end in ends if end is not None for step in (0, -1, 1))
        yield from (Response(n) for n in numbers if self.bounds[0] <= n <= self.bounds[1])

    def _meant_by(self, entry: str) -> Response | None:
        """Read an answer as an author writes it: an option's text, a number, or any text."""
        options = [_plain(option) for option in self.options]
        if _plain(entry) in options:
            index = options.index(_plain(entry))
            return self.ticked([index]) if self.type == "multiple" else self.picked(index)
        if self.type in ("likert", "choice"):
            is_point = entry.isdecimal() and 1 <= int(entry) <= self.bounds[1]
            return self.picked(int(entry) - 1) if is_point else None
        return None if self.type == "multiple" else self.typed(entry)

    def _all_of(self, criterion: Answers) -> Response:
        wanted = set(map(_plain, criterion.among))
        return self.ticked([n for n, option in enumerate(self.options) if _plain(option) in wanted])

    def _parts(self, answer: Response) -> set[object]:
        if answer.number is not None:
            return {answer.number}
        text = answer.text or ""
        return set(text.split(_JOINT)) if self.type == "multiple" else {_plain(text)}

    def at_random(self, random: Random) -> Response:
        """Answer at random, for a rehearsal."""
        low, high = self.bounds
        if self.type == "slider":
            return self.on_slider(random.random())
        if self.type == "number":
            return Response(min(high, max(low, random.randrange(100))))
        if self.type == "text":
            return Response(text="(simulated)")
        if self.type == "multiple":
            count = len(self.options)
            return self.ticked(random.sample(range(count), random.randint(1, count)))
        return self.picked(random.randrange(self.points or len(self.options)))

    def typed(self, text: str) -> Response | None:
        """Read typed text as an answer, or give None if it is not one."""
        text, (low, high) = text.strip(), self.bounds
        if self.type == "text":
            return Response(text=text) if text else None
        # "1,000" and "1.000" mean different things in different countries.
        if not re.fullmatch(r"-?\d+([.,]\d+)?", text) or re.fullmatch(
            r"-?[1-9]\d{0,2}[.,]\d{3}", text
        ):
            return None
        number = float(text.replace(",", "."))
        return Response(number) if low <= number <= high else None

    def value(self, answer: Response | None) -> float | None:
        """The number that scales use, after any reversal."""
        if answer is None or answer.number is None:
            return None
        return sum(self.bounds) - answer.number if self.reverse else answer.number


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())
