"""Reads a study and everything that it refers to, and draws up each participant's plan."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from itertools import groupby
from os.path import relpath, sep
from pathlib import Path
from typing import Any

from app.common.errors import Refusal
from app.common.files.reading import find_file, keeping_copies, path_from, read_text, read_toml
from app.common.files.validation import validate
from app.common.paths import ASSETS
from app.common.strings import load_strings
from app.extensions.assistants import parse_assistant
from app.extensions.host import check_starts
from app.models.operator_model import load_model, parse_model
from app.scenarios.loading import load_scenario
from app.store.versions import STUDY_FILE, StudyFiles
from app.study import checks
from app.study.effects import MissionStep, idle_settings
from app.study.orders import Condition, Order, conditions, names
from app.study.plan import Plan, PlannedStep
from app.study.protocol import MISSIONS, Protocol, StudyStep
from app.study.questionnaire import load_questionnaire
from app.study.seeds import SeedNumbers, own_seed_numbers, step_ranks
from app.study.treatments import assistant_for, combined
from app.study.yoking import check_yoking, unfit_donors
from app.trial.policy import load_policy
from sim.core.settings import as_text
from sim.core.streams import stream

BUNDLED = ASSETS / "studies"


def name_of_study(name_or_file: str | Path) -> str:
    """Read only a study's name, which works even if the rest has faults."""
    return str(as_text(_data(_find(name_or_file))["name"]))


def _find(name_or_file: str | Path) -> Path:
    path = find_file(str(name_or_file), Path(), BUNDLED, "study")
    return path / STUDY_FILE if path.is_dir() else path


def _data(path: Path) -> dict[str, Any]:
    return {"name": path.resolve().parent.name} | read_toml(path)


class Study:
    """A study, checked in every condition as it is read. All problems are reported together."""

    def __init__(self, name_or_file: str | Path) -> None:
        self.path = _find(name_or_file)
        self._folder = self.path.parent
        self._models: dict[str, str] = {}
        self._resolved: dict[str, PlannedStep] = {}
        self.missions: list[MissionStep] = []
        self._assistant = cache(lambda name: check_starts(parse_assistant(name, self._folder)))
        self._policy = cache(lambda name: load_policy(name, self._folder))
        self._questionnaire = cache(lambda name: load_questionnaire(name, self._folder))
        with keeping_copies() as copies:
            data = _data(self.path)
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
            self._strings = load_strings(self._in_folder(self.protocol.screen_text))
        scenarios = (mission.planned.scenario for mission in self.missions)
        photos = {p.file: p.sha256 for each in scenarios if each for p in each.search.photos}
        self.files = StudyFiles.of(
            {self._name_of(path): content for path, content in copies.items()},
            {self._name_of(Path(file)): checksum for file, checksum in photos.items()},
        )

    def plan(
        self,
        order: Order,
        participant: str,
        inherited: SeedNumbers | None = None,
        default_model: str | None = None,
    ) -> Plan:
        """Draw up a participant's plan. The last two give earlier people's worlds and model."""
        protocol, ranks = self.protocol, step_ranks(self.protocol)
        numbers = own_seed_numbers(protocol) if inherited is None else inherited
        whose = participant if protocol.seeds == "per_participant" else ""
        steps = []
        for number, step, position, condition in self._unrolled(order):
            # A seed goes with a place in the session, so no world is tied to one condition.
            rank = ranks[number - 1]
            random = stream(protocol.seed, "study", numbers.get(rank, rank), *position, whose)
            planned = self._resolve(number, step, order.between | condition)
            steps.append(planned.model_copy(update={"seed": random.randrange(10**9)}))
        shown = protocol.model_dump(
            include={"show_condition", "show_running_score", "show_final_score", "lsl"}
        )
        models = {step.model: self._models[step.model] for step in steps if step.scenario}
        if default_model and "default" in models:
            models["default"] = default_model
        return Plan(
            study=protocol.name,
            steps=tuple(steps),
            models=models,
            own_words=self._strings.own,
            seed_numbers=dict(numbers),
            folder=str(self._folder.resolve()),
            **shown,
        )

    def _unrolled(
        self, order: Order
    ) -> Iterator[tuple[int, StudyStep, tuple[int, int], Condition]]:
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

    def _resolve(self, number: int, step: StudyStep, condition: Condition) -> PlannedStep:
        key = json.dumps([number, names(condition)])
        if key not in self._resolved:
            fields = step.model_dump(include={"type", "title", "text", "duration_s", "until_score"})
            if step.file:
                fields["text"] = self._page(step.file)
            if step.questionnaire:
                fields["questionnaire"] = self._questionnaire(step.questionnaire)
            planned = PlannedStep(conditions=names(condition), **fields)
            if step.type in MISSIONS:
                self.missions.append(self._mission(number, step, condition, planned))
                planned = self.missions[-1].planned
            self._resolved[key] = planned
        return self._resolved[key]

    def _mission(
        self, number: int, step: StudyStep, condition: Condition, bare: PlannedStep
    ) -> MissionStep:
        levels = list(condition.values())
        chosen = combined(step, levels, self._folder)
        assistant = assistant_for(step, levels, self._assistant)
        if (model := chosen.get("model", "default")) not in self._models:
            self._models[model] = self._model(model)
        scenario = load_scenario(chosen["scenario"], chosen["settings"], self._folder)
        if policy := self._policy(chosen.get("policy")):
            policy.check_fits(scenario, parse_model(self._models[model], Path(model)), assistant)
            check_yoking(policy, self.protocol, condition, step.type)
        fields = {
            "scenario": scenario,
            "policy": policy,
            "assistant": assistant and str(assistant),
            "model": model,
            "show_inference": chosen.get("show_inference", self.protocol.show_inference),
        }
        return MissionStep(number, step, condition, bare.model_copy(update=fields), assistant)

    def _page(self, name: str) -> str:
        path = path_from(self._folder, name)
        text = read_text(path)
        if cause := checks.page_problem(text):
            raise Refusal(f"{path}: {cause}")
        return text

    def _model(self, name: str) -> str:
        return load_model(None if name == "default" else name, self._folder).json

    def _file_problems(self, data: dict[str, Any]) -> list[str]:
        """Faults in the files referred to. They are sought even when the study itself has some."""
        readers: dict[str, Callable[[str], object]] = {
            "questionnaire": self._questionnaire,
            "file": self._page,
            "screen_text": lambda name: load_strings(self._in_folder(name)),
            "model": self._model,
            "assistant": self._assistant,
            "policy": self._policy,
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
                        self._resolve(number, step, condition)
                    except Refusal as refusal:
                        when = ", ".join(f"{k} = {v}" for k, v in names(condition).items())
                        place = f"{self.path}: steps, item {number}" + (
                            f" (with {when})" if when else ""
                        )
                        for line in str(refusal).splitlines():
                            cause = line.removeprefix(f"{ASSETS / 'scenarios'}{sep}")
                            problems.setdefault(cause, f"{place}: {cause}")
        idle = (
            ()
            if problems
            else [*idle_settings(self.protocol, self.missions), *unfit_donors(self.missions)]
        )
        return [*problems.values(), *(f"{self.path}: {problem}" for problem in idle)]

    def _in_folder(self, name: str | None) -> Path | None:
        return path_from(self._folder, name) if name else None

    def _name_of(self, path: Path) -> str:
        """Name a file in the same way on every station, wherever the study's folder is."""
        if path == self.path.resolve():
            return STUDY_FILE
        if path.is_relative_to(ASSETS.resolve()):
            return f"(bundled) {path.relative_to(ASSETS.resolve()).as_posix()}"
        with suppress(ValueError):  # on Windows, another drive
            return Path(relpath(path, self._folder.resolve())).as_posix()
        return path.as_posix()
