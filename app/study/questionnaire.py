"""Questionnaires: their items, what counts as an answer, and their scores."""

import re
from collections.abc import Mapping
from itertools import combinations
from pathlib import Path
from random import Random
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import Field, ValidationInfo, model_validator

from app.common.errors import Refusal, did_you_mean
from app.common.files.reading import find_file, read_toml
from app.common.files.text import is_blank
from app.common.files.validation import validate
from app.common.paths import ASSETS
from sim.core.settings import AnyCase, Count, Label, Numeric, Settings

_BUNDLED = ASSETS / "questionnaires"
MAX_TEXT_ANSWER = 2000
ItemId = Annotated[Label, AnyCase]
Prose = Annotated[str, Field(max_length=600)]
Number = Annotated[float, Field(ge=-1e9, le=1e9), Numeric]

_KEYS = {
    "likert": {"options", "points", "low", "high", "reverse"},
    "slider": {"min", "max", "step", "low", "high", "reverse"},
    "choice": {"options"},
    "number": {"min", "max"},
    "text": set(),
    "pairs": {"among"},
}


class Response(NamedTuple):
    """The answer to one item. An optional one that was passed over has neither number nor text."""

    number: float | None = None
    text: str | None = None
    response_ms: int | None = None


class Item(Settings):
    id: ItemId
    type: Annotated[Literal["likert", "slider", "choice", "number", "text", "pairs"], AnyCase]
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

    @model_validator(mode="after")
    def _is_whole(self, info: ValidationInfo) -> Self:
        used = {"id", "type", "text", "label", "optional", *_KEYS[self.type]}
        if idle := self.idle_keys(used, info):
            raise ValueError(f"{idle[0]} does not apply to a {self.type} item")
        if info.context and is_blank(self.text):
            raise ValueError("its text is blank")
        low, high = self.bounds
        checks = {
            "a likert item needs points or options, not both": (
                self.type != "likert" or bool(self.points) != bool(self.options)
            ),
            "a choice needs at least two options": self.type != "choice" or len(self.options) > 1,
            "its options must all differ": len(set(self.options)) == len(self.options),
            "pairs need at least two ids in among": self.type != "pairs"
            or len(set(self.among)) > 1,
            "min must be less than max": low < high,
        }
        if problems := [problem for problem, holds in checks.items() if not holds]:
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

    def at_random(self, random: Random) -> Response:
        """Answer at random, for a rehearsal."""
        low, high = self.bounds
        if self.type == "slider":
            return self.on_slider(random.random())
        if self.type == "number":
            return Response(min(high, max(low, random.randrange(100))))
        if self.type == "text":
            return Response(text="(simulated)")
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


class Scale(Settings):
    name: Label
    label: Label | None = None  # for the report
    items: tuple[ItemId, ...] = Field(min_length=1)
    method: Annotated[Literal["mean", "sum"], AnyCase] = "mean"
    weighted_by: ItemId | None = None  # a pairs item: each item counts as often as it won


class Questionnaire(Settings):
    format: Literal[1] = 1
    name: Label
    title: Annotated[str, Field(max_length=200)] = ""
    instructions: Prose = ""
    items: tuple[Item, ...] = Field(min_length=1, max_length=500)
    scales: tuple[Scale, ...] = Field(default=(), max_length=100)

    @model_validator(mode="after")
    def _refers_to_its_own_items(self) -> Self:
        problems, items = [], {item.id: item for item in self.items}
        numeric = {id for id, item in items.items() if item.type not in ("text", "pairs")}
        for number, item in enumerate(self.items, 1):
            if items[item.id] is not item:
                problems.append(f'items, item {number}: the id "{item.id}" is used again later')
            problems += [
                f'items, item {number}: among: there is no item "{id}"'
                for id in item.among
                if id not in items
            ]
        for number, scale in enumerate(self.scales, 1):
            place = f"scales, item {number}"
            problems += [
                f'{place}: "{id}" is not an item with a number for its answer'
                for id in scale.items
                if id not in numeric
            ]
            pairs = items.get(scale.weighted_by or "")
            if scale.weighted_by and not (pairs and set(pairs.among) == set(scale.items)):
                problems.append(f"{place}: weighted_by must name a pairs item among the same items")
            if [other.name for other in self.scales].index(scale.name) < number - 1:
                problems.append(f'{place}: the name "{scale.name}" is already used')
        if problems:
            raise ValueError("\n".join(problems))
        return self

    def as_asked(self, random: Random) -> list[Item]:
        """The items in order, with each set of pairs spelt out in a shuffled order and sides.

        A pair's options are each item's label and, on a second line, its question.
        """
        labels = {item.id: f"{item.label or item.id}\n{item.text}" for item in self.items}
        asked = []
        for item in self.items:
            pairs = list(combinations(item.among, 2))
            random.shuffle(pairs)
            for pair in pairs:
                sides = tuple(random.sample(pair, 2))
                shown = {"id": ":".join((item.id, *pair)), "among": sides}
                asked.append(
                    item.model_copy(update=shown | {"options": tuple(map(labels.get, sides))})
                )
            if not pairs:
                asked.append(item)
        return asked

    def scores(self, answers: Mapping[str, Response]) -> dict[str, float | None]:
        """Score each scale. One with any answer missing has no score."""
        return {scale.name: self._score(scale, answers) for scale in self.scales}

    def _score(self, scale: Scale, answers: Mapping[str, Response]) -> float | None:
        items = {item.id: item for item in self.items}
        counted: list[str | None] = list(scale.items)
        if scale.weighted_by:
            pairs = combinations(items[scale.weighted_by].among, 2)
            counted = [
                answers.get(":".join((scale.weighted_by, *pair)), Response()).text for pair in pairs
            ]
        values = [items[id].value(answers.get(id)) if id else None for id in counted]
        known = [value for value in values if value is not None]
        if len(known) < len(values):
            return None
        return sum(known) / (len(known) if scale.method == "mean" else 1)


def load_questionnaire(name_or_file: str, folder: Path = Path()) -> Questionnaire:
    """Read a questionnaire. With `based_on`, it adds its items and scales to a bundled one."""
    path = find_file(name_or_file, folder, _BUNDLED, "questionnaire")
    own = {"name": path.stem} | read_toml(path)
    if "based_on" in own:
        name, bundled = str(own.pop("based_on")).lower(), [file.stem for file in _BUNDLED.iterdir()]
        if name not in bundled:
            raise Refusal(
                f"{path}: based_on: is not a bundled questionnaire; {did_you_mean(name, bundled)}"
            )
        base = load_questionnaire(name).model_dump(mode="json", exclude_unset=True)
        lists = {
            key: base.get(key, []) + own[key]
            for key in ("items", "scales")
            if isinstance(own.get(key), list)
        }
        own = base | own | lists
    return validate(Questionnaire, own, path)
