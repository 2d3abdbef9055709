"""Reads a study and everything that it refers to, and draws up each participant's plan."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from itertools import groupby
from os.path import relpath, sep
from pathlib import Path
from typing import Any

from app.assistants.assistance import assistance, tried
from app.errors import Refusal
from app.files.reading import find_file, keeping_copies, overlay, read_text, read_toml
from app.files.validation import validate
from app.models import load_model
from app.paths import ASSETS
from app.scenarios import load_scenario
from app.study import checks
from app.study.orders import Condition, Order, conditions, names
from app.study.plan import Plan, PlannedStep
from app.study.protocol import ASSISTANCE, MISSIONS, Level, Protocol, Step
from app.study.questionnaire import load_questionnaire
from app.words import load_words
from sim.core.streams import stream

BUNDLED = ASSETS / "studies"


class Study:
    """Making one checks all of it, in every condition. All problems are reported together."""

    def __init__(self, name_or_file: str | Path) -> None:
        path = find_file(str(name_or_file), Path(), BUNDLED, "study")
        self.path = path / "study.toml" if path.is_dir() else path
        self._folder = self.path.parent
        self._models: dict[str, str] = {}
        self._resolved: dict[str, PlannedStep] = {}
        self._assistant = cache(lambda name: tried(assistance(name, self._folder)))
        self._questionnaire = cache(lambda name: load_questionnaire(name, self._folder))
        with keeping_copies() as copies:
            data = {"name": self.path.resolve().parent.name} | read_toml(self.path)
            problems: list[str] = []
            try:
                self.protocol = validate(Protocol, data, self.path)
            except Refusal as refusal:
                raise Refusal("\n".join([str(refusal), *self._file_problems(data)])) from refusal
            problems += [
                f"{self.path}: {problem}" for problem in checks.design_problems(self.protocol)
            ]
            if not checks.is_too_large(self.protocol):
                problems += self._file_problems(data) or self._condition_problems()
            if problems:
                raise Refusal("\n".join(dict.fromkeys(problems)))
            self._words = load_words(self._in_folder(self.protocol.screen_text))
        self.files = {self._name_of(path): content for path, content in copies.items()}

    def plan(self, order: Order, participant: str) -> Plan:
        protocol = self.protocol
        whose = participant if protocol.seeds == "per_participant" else ""
        steps = []
        for number, step, position, condition in self._unrolled(order):
            # A seed goes with a place in the session, so no world is tied to one condition.
            random = stream(protocol.seed, "study", number, *position, whose)
            planned = self._resolve(step, order.between | condition)
            steps.append(planned.model_copy(update={"seed": random.randrange(10**9)}))
        shown = protocol.model_dump(
            include={"show_condition", "show_running_score", "show_final_score", "lsl"}
        )
        models = {step.model: self._models[step.model] for step in steps if step.scenario}
        return Plan(
            study=protocol.name,
            steps=tuple(steps),
            models=models,
            own_words=self._words.own,
            **shown,
        )

    def _unrolled(self, order: Order) -> Iterator[tuple[int, Step, tuple[int, int], Condition]]:
        numbered = enumerate(self.protocol.steps, 1)
        for per_condition, run in groupby(numbered, lambda entry: entry[1].per_condition):
            block, rounds = list(run), order.within if per_condition else [{}]
            for position, condition in enumerate(rounds):
                for number, step in block:
                    closes_last_round = (position, number) == (len(rounds) - 1, block[-1][0])
                    if not (per_condition and closes_last_round and step.type == "break"):
                        yield from (
                            (number, step, (position, n), condition) for n in range(step.repeat)
                        )

    def _resolve(self, step: Step, condition: Condition) -> PlannedStep:
        key = json.dumps([id(step), names(condition)])
        if key not in self._resolved:
            fields = step.model_dump(include={"type", "title", "text", "duration_s", "until_score"})
            if step.file:
                fields["text"] = read_text(self._folder / step.file)
            if step.questionnaire:
                fields["questionnaire"] = self._questionnaire(step.questionnaire)
            if step.type in MISSIONS:
                fields |= self._mission(step, list(condition.values()))
            self._resolved[key] = PlannedStep(conditions=names(condition), **fields)
        return self._resolved[key]

    def _mission(self, step: Step, levels: list[Level]) -> dict[str, Any]:
        """A level's settings win over the step's."""
        chosen: dict[str, Any] = {"show_inference": self.protocol.show_inference}
        if step.type == "trial" and step.duration_s:
            chosen["settings"] = {"duration_s": step.duration_s}
        for treatment in (step, *levels):
            chosen = overlay(
                chosen, treatment.model_dump(include=set(checks.TREATMENT), exclude_none=True)
            )
        model = chosen.get("model", "default")
        if assistant := self._assistant(chosen.get("assistant")):
            own = {field: chosen[key] for key, field in ASSISTANCE.items() if key in chosen}
            assistant = assistant.model_copy(update=own)
        if model not in self._models:
            self._models[model] = self._model(model)
        return {
            "scenario": load_scenario(chosen["scenario"], chosen["settings"], self._folder),
            "assistant": assistant and str(assistant),
            "model": model,
            "show_inference": chosen["show_inference"],
        }

    def _model(self, name: str) -> str:
        return load_model(None if name == "default" else name, self._folder).json

    def _file_problems(self, data: dict[str, Any]) -> list[str]:
        """Faults in the files referred to. They are sought even when the study itself has some."""
        readers: dict[str, Callable[[str], object]] = {
            "questionnaire": self._questionnaire,
            "file": lambda name: read_text(self._folder / name),
            "screen_text": lambda name: load_words(self._folder / name),
            "model": self._model,
            "assistant": self._assistant,
            "scenario": lambda name: load_scenario(name, folder=self._folder),
        }
        problems = []
        for place, table in checks.tables(data):
            for key in readers.keys() & table.keys():
                try:
                    if isinstance(table[key], str):
                        readers[key](table[key])
                except Refusal as refusal:
                    problems += [
                        f"{self.path}: {place}{key}: {line}" for line in str(refusal).splitlines()
                    ]
        return problems

    def _condition_problems(self) -> list[str]:
        problems: dict[str, str] = {}
        within = conditions(self.protocol, "within")
        for number, step in enumerate(self.protocol.steps, 1):
            for group in conditions(self.protocol, "between"):
                for condition in (
                    group | each for each in (within if step.per_condition else [{}])
                ):
                    try:
                        self._resolve(step, condition)
                    except Refusal as refusal:
                        when = ", ".join(f"{k} = {v}" for k, v in names(condition).items())
                        place = f"{self.path}: steps, item {number}" + (
                            f" (with {when})" if when else ""
                        )
                        for line in str(refusal).splitlines():
                            cause = line.removeprefix(f"{ASSETS / 'scenarios'}{sep}")
                            problems.setdefault(cause, f"{place}: {cause}")
        return list(problems.values())

    def _in_folder(self, name: str | None) -> Path | None:
        return self._folder / name if name else None

    def _name_of(self, path: Path) -> str:
        """The same on every station, wherever the study's folder is."""
        if path == self.path.resolve():
            return "study.toml"
        if path.is_relative_to(ASSETS.resolve()):
            return f"(bundled) {path.relative_to(ASSETS.resolve()).as_posix()}"
        with suppress(ValueError):  # on Windows, another drive
            return Path(relpath(path, self._folder.resolve())).as_posix()
        return path.as_posix()
