"""Reads a study and everything that it refers to, and draws up each participant's plan."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from itertools import pairwise
from os.path import relpath, sep
from pathlib import Path
from typing import Any

from app.common import codebook
from app.common.errors import Refusal
from app.common.files.reading import (
    find_file,
    keeping_copies,
    parse_toml,
    path_from,
    read_bytes,
    read_text,
    read_toml,
)
from app.common.files.validation import validate
from app.common.fonts import MAX_FONT_BYTES, Fonts, check_font
from app.common.paths import ASSETS
from app.common.strings import load_strings
from app.extensions.assistants import parse_assistant
from app.extensions.host import check_starts
from app.models.loading import open_model
from app.models.operator_model import parse_model
from app.scenarios.loading import load_scenario
from app.store.versions import STUDY_FILE, StudyFiles
from app.study import checks
from app.study.analysis_plan import VISIT, phase_factor, plan_problems, visit_name
from app.study.characters import lacking, shown_text
from app.study.effects import MissionStep, idle_settings
from app.study.orders import Condition, Order, conditions, cycle_length, names, order_for
from app.study.pages import Pages, resolved
from app.study.placeholders import OF_THE_BONUS, OF_THE_SESSION
from app.study.plan import Plan, PlannedStep
from app.study.protocol import MISSIONS, Protocol, StudyStep
from app.study.questionnaire import Questionnaire, load_questionnaire
from app.study.seeds import SeedNumbers, own_seed_numbers, step_ranks
from app.study.sequence import in_sequence, turns
from app.study.treatments import assistant_for, combined
from app.study.yoking import check_yoking, unfit_donors
from app.trial.policy import load_policy
from app.trial.syllabus import Syllabus, syllabus_of
from sim.core.settings import as_text
from sim.core.streams import stream

BUNDLED = ASSETS / "studies"
_MAX_LACKING = 10
_AS_WRITTEN = {
    "type",
    "duration_s",
    "until_score",
    "least_gap_h",
    "greatest_gap_h",
    "accuracy_deg",
    "loss",
}


def name_of_study(name_or_file: str | Path) -> str:
    """Read only a study's name, which works even if the rest has faults."""
    path = find_study(name_or_file)
    try:
        return str(as_text(_data(path)["name"]))
    except Refusal:
        before_tables = re.split(r"(?m)^[ \t]*\[", read_text(path))[0]
        line = re.search(r"(?im)^[ \t]*name[ \t]*=.*", before_tables)
        stated = parse_toml(line[0].strip(), path) if line else {}
        return str(as_text(stated.get("name", path.resolve().parent.name)))


def find_study(name_or_file: str | Path) -> Path:
    path = find_file(str(name_or_file), Path(), BUNDLED, "study")
    return path / STUDY_FILE if path.is_dir() else path


def _data(path: Path) -> dict[str, Any]:
    return {"name": path.resolve().parent.name} | read_toml(path)


class Study:
    """A study, checked in every condition as it is read. All problems are reported together."""

    def __init__(self, name_or_file: str | Path) -> None:
        self.path = find_study(name_or_file)
        self._folder = self.path.parent
        self._models: dict[str, str] = {}
        self._resolved: dict[str, list[PlannedStep]] = {}
        self.missions: list[MissionStep] = []
        self._assistant = cache(lambda name: check_starts(parse_assistant(name, self._folder)))
        self._policy = cache(lambda name: load_policy(name, self._folder))
        self._questionnaire = cache(lambda name: load_questionnaire(name, self._folder))
        self._pages = Pages(self._folder, self._name_of)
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
            fonts = Fonts([self._font(name) for name in self.protocol.font])
            if problems := list(lacking(self._shown_text(), fonts, copies, self.path)):
                raise Refusal("\n".join(problems[:_MAX_LACKING]))
        if problems := list(self._analysis_problems()):  # the codebook is no file of the study's
            raise Refusal("\n".join(f"{self.path}: {p}" for p in dict.fromkeys(problems)))
        scenarios = (mission.planned.scenario for mission in self.missions)
        photos = {p.file: p.sha256 for each in scenarios if each for p in each.search.photos}
        self.files = StudyFiles.of(
            {self._name_of(path): content for path, content in copies.items()},
            {self._name_of(Path(file)): checksum for file, checksum in photos.items()},
        )

    @property
    def materials(self) -> dict[str, bytes]:
        """The contents of its files, by their stored names."""
        contents = {name: self.files.read(name) for name in self.files.checksums}
        return {name: content for name, content in contents.items() if content is not None}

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
        syllabus, planned = self._syllabus(), []
        for turn in turns(protocol, order):
            # A seed goes with a place in the session, so no world is tied to one condition.
            rank = ranks[turn.number - 1]
            place = numbers.get(rank, rank), *turn.position
            worlds = stream(protocol.seed, "study", *place, whose)
            items = stream(protocol.seed, "study", *place, "items", participant)
            own: dict[str, Any] = {"seed": worlds.randrange(10**9)}
            own["order_seed"] = items.randrange(10**9)
            own["syllabus"] = syllabus if turn.step.type == "tutorial" else None
            for step in self._resolve(turn.number, turn.step, turn.condition):
                planned.append((turn, step.model_copy(update=own)))
        steps = in_sequence(planned)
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
            participant=participant,
            fonts=tuple(self._name_of(path_from(self._folder, n).resolve()) for n in protocol.font),
            bonus=protocol.bonus,
            instruments=protocol.instruments(),
            **shown,
        )

    @property
    def levels(self) -> dict[str, list[str]]:
        """The levels of each factor of its analysis, which takes in visits and phases."""
        levels = {own.name: [level.name for level in own.levels] for own in self.protocol.factors}
        if (plan := self.plan(order_for(self.protocol, 0), "")).repeats_conditions:
            levels[VISIT] = [visit_name(number) for number in range(1, plan.visits + 1)]
        scenarios = (own.planned.scenario for own in self.missions if own.step.type == "trial")
        phases = dict.fromkeys(phase.name for own in scenarios if own for phase in own.phases)
        return levels | ({phase_factor(levels): list(phases)} if len(phases) > 1 else {})

    def _analysis_problems(self) -> Iterator[str]:
        if self.protocol.analysis.primary:
            forms = [s.questionnaire for own in self._resolved.values() for s in own]
            scales = [n for own in forms if own for s in own.scales for n in own.names_of(s)]
            titles = codebook.measure_titles()
            measures = dict.fromkeys([*titles, *titles.values(), *scales])
            yield from plan_problems(self.protocol.analysis, self.levels, measures)

    def _syllabus(self) -> Syllabus:
        """What the tutorial teaches. It covers every condition, so it gives none away."""
        used = (m for m in self.missions if m.step.type != "tutorial")
        missions = [(m.planned.scenario, m.assistant, m.planned.policy) for m in used]
        tutorials = [(m.planned.scenario, None, None) for m in self.missions]
        return syllabus_of([(s, a, p) for s, a, p in missions or tutorials if s])

    def _resolve(self, number: int, step: StudyStep, condition: Condition) -> list[PlannedStep]:
        """Read a step's files for one condition. A briefing has a page for each level with one."""
        key = json.dumps([number, names(condition)])
        if key not in self._resolved:
            fields = step.model_dump(include=_AS_WRITTEN)
            fields["conditions"] = names(condition)
            if step.questionnaire:
                fields["questionnaire"] = self._questionnaire(step.questionnaire)
                _check_judging(step, fields["questionnaire"])
            pages = self._pages_of(number, step, condition)
            planned = [PlannedStep(**fields, **page, has_placeholders=True) for page in pages]
            if step.type in MISSIONS:
                self.missions.append(self._mission(number, step, condition, planned[0]))
                planned = [self.missions[-1].planned]
            self._resolved[key] = planned
        return self._resolved[key]

    def _pages_of(self, number: int, step: StudyStep, condition: Condition) -> list[dict[str, Any]]:
        known = (*OF_THE_SESSION, *(OF_THE_BONUS if self.protocol.bonus else ()))
        is_opening = any(later.type == "consent" for later in self.protocol.steps[number - 1 :])
        levels = {} if is_opening else condition  # nobody has a group until they have consented
        words = {
            key: resolved(text, levels, known, key)
            for key in ("title", "text")
            if (text := getattr(step, key))
        }
        files = [step.file] if step.file else []
        if step.type == "briefing":
            its_own = (
                f.name
                for f in self.protocol.factors
                if (f.varies == "within") == step.per_condition
            )
            files = [file for name in its_own if (file := condition[name].briefing)]
        elif not files:
            return [words]
        return [words | self._pages.from_file(file, levels, known) for file in files]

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
            parsed, channels = (
                parse_model(self._models[model], Path(model)),
                self.protocol.channel_signals,
            )
            policy.check_fits(scenario, parsed, assistant, channels)
            policy.check_is_sensed(self.protocol)
            check_yoking(policy, self.protocol, condition, step.type)
        fields = {
            "scenario": scenario,
            "policy": policy,
            "assistant": assistant and str(assistant),
            "model": model,
            "show_inference": chosen.get("show_inference", self.protocol.show_inference),
        }
        return MissionStep(number, step, condition, bare.model_copy(update=fields), assistant)

    def _font(self, name: str) -> bytes:
        path = path_from(self._folder, name)
        check_font(data := read_bytes(path, MAX_FONT_BYTES), path)
        return data

    def _shown_text(self) -> str:
        steps = [step for own in self._resolved.values() for step in own]
        levels = [name for step in steps for name in step.conditions.values()]
        captions = levels if self.protocol.show_condition else []
        return "\n".join([*map(shown_text, steps), *self._strings.own.values(), *captions])

    def _model(self, name: str) -> str:
        return open_model(None if name == "default" else name, self._folder).json

    def _file_problems(self, data: dict[str, Any]) -> list[str]:
        """Faults in the files referred to. They are sought even when the study itself has some."""
        readers: dict[str, Callable[[str], object]] = {
            "questionnaire": self._questionnaire,
            "file": self._pages.read,
            "briefing": self._pages.read,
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
                        if step.is_for(condition):
                            self._resolve(number, step, condition)
                    except Refusal as refusal:
                        when = ", ".join(f"{k} = {v}" for k, v in names(condition).items())
                        place = f"{self.path}: steps, item {number}" + (
                            f" (with {when})" if when else ""
                        )
                        for line in str(refusal).splitlines():
                            cause = line.removeprefix(f"{ASSETS / 'scenarios'}{sep}")
                            problems.setdefault(cause, f"{place}: {cause}")
        others = () if problems else self._problems_of_the_whole()
        return [*problems.values(), *(f"{self.path}: {problem}" for problem in others)]

    def _problems_of_the_whole(self) -> Iterator[str]:
        yield from idle_settings(self.protocol, self.missions)
        yield from unfit_donors(self.missions)
        is_plain = not any(step.only or step.back_to for step in self.protocol.steps)
        for slot in range(1 if is_plain else cycle_length(self.protocol)):
            own = turns(self.protocol, order_for(self.protocol, slot))
            try:
                steps = in_sequence(
                    [
                        (t, step)
                        for t in own
                        for step in self._resolve(t.number, t.step, t.condition)
                    ]
                )
            except Refusal as refusal:
                yield str(refusal)
                return
            types = ["visit", *(step.type for step in steps), "visit"]
            if ("visit", "visit") in pairwise(types):
                yield "steps: a visit step stands between two visits, and each of them needs a step"
                return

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


def _check_judging(step: StudyStep, questionnaire: Questionnaire) -> None:
    has_right = questionnaire.has_right_answers
    for key in sorted({"back_to", "attempts"} & step.model_fields_set if not has_right else ()):
        raise Refusal(f"{key}: has no effect, since no item of {step.questionnaire} has right")
    if step.text and not (has_right or any(item.screens_out for item in questionnaire.items)):
        raise Refusal("text: is shown only to someone who is turned away, and no item does that")
