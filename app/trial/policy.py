"""A policy as it is written: rules that switch automation, cues or vehicles."""

from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, ValidationInfo, model_validator

from app.common.catalogue import POLICIES
from app.common.errors import Refusal, did_you_mean
from app.common.files.reading import find_file, path_from, read_toml
from app.common.files.validation import validate
from app.extensions.assistants import AnyLevel, AssistantConfig
from app.extensions.host import check_starts
from app.extensions.naming import names_a_class
from app.extensions.policies import FleetSize, PolicyClass
from app.models.operator_model import OperatorModel
from app.trial.instruments import Instruments
from app.trial.signal_names import OF_GAZE, OF_THE_OUTLOOK
from app.trial.signals import signal_names
from sim.core.scenario import Scenario
from sim.core.script_entries import FreeKey
from sim.core.settings import Amount, AnyCase, Label, Numeric, Settings

Span = tuple[Amount, Amount]  # from and to, in seconds
Threshold = Annotated[float, Numeric]
_TRIGGERS = ("signal", "during_s", "key", "yoked_to")


def _one_or_more_spans(given: object) -> object:
    is_one = isinstance(given, list) and given and not isinstance(given[0], list | tuple)
    return [given] if is_one else given


class Rule(Settings):
    # What switches it: one of these four.
    signal: Annotated[Label, AnyCase] | None = None
    during_s: Annotated[tuple[Span, ...], BeforeValidator(_one_or_more_spans)] | None = None
    key: FreeKey | None = None
    yoked_to: Label | None = None  # a stored trial's number; in a study, a level's name
    on_at: Threshold | None = None
    off_at: Threshold | None = None
    hold_s: Amount = 0.0
    db: str | None = None  # that holds the trial to which it is yoked
    # What holds while it is on.
    automation: AnyLevel | None = None
    cue: bool = False
    sound: bool = False
    vehicles: FleetSize | None = None

    @property
    def trigger(self) -> str:
        """What the `switches` table calls its signal."""
        return self.signal or ("key" if self.key else "yoked" if self.yoked_to else "clock")

    def wants_on(self, value: float, is_on: bool) -> bool:
        """Whether a value of its signal has it on. Between the two thresholds, nothing changes."""
        assert self.on_at is not None
        way = -1 if self.off_at is not None and self.off_at > self.on_at else 1
        if way * value >= way * self.on_at:
            return True
        return is_on and self.off_at is not None and way * value > way * self.off_at

    @model_validator(mode="after")
    def _is_whole(self, info: ValidationInfo) -> Self:
        if len(self.idle_keys(self.model_fields_set - set(_TRIGGERS), info)) > 1 or not any(
            getattr(self, name) is not None for name in _TRIGGERS
        ):
            raise ValueError("a rule needs one of signal, during_s, key and yoked_to")
        if not (self.automation or self.cue or self.vehicles):
            raise ValueError("a rule needs automation, cue or vehicles: what holds while it is on")
        if self.signal and self.on_at is None:
            raise ValueError("a signal needs on_at, the value at which the rule switches on")
        if self.signal and self.on_at == self.off_at:
            raise ValueError("off_at must differ from on_at; leave it out for a single threshold")
        unused = set() if self.signal else {"on_at", "off_at"} | (set() if self.key else {"hold_s"})
        unused |= (set() if self.cue else {"sound"}) | (set() if self.yoked_to else {"db"})
        if idle := self.idle_keys(self.model_fields_set - unused, info):
            raise ValueError(f"{idle[0]} has no effect in this rule")
        if not self.yoked_to and any(a >= b for a, b in pairwise(chain(*self.during_s or ()))):
            raise ValueError(
                "during_s lists [from, to] in rising order, as [[60, 120], [200, 260]]"
            )
        return self


class Donor(Settings):
    """The trial from which yoked rules have their times, which are copied into them."""

    trial_uid: str
    kind: str  # real, pilot or simulated


class PolicyFile(Settings):
    format: Literal[1] = 1
    description: str = Field(default="", max_length=2000)
    rules: tuple[Rule, ...] = Field(min_length=1, max_length=50)


class Policy(Settings):
    label: str
    rules: tuple[Rule, ...] = ()
    own: PolicyClass | None = None  # in place of rules
    donor: Donor | None = None

    @property
    def yoked_rules(self) -> list[Rule]:
        return [rule for rule in self.rules if rule.yoked_to]

    @property
    def keys(self) -> list[str]:
        return list(dict.fromkeys(rule.key for rule in self.rules if rule.key))

    @property
    def levels(self) -> list[str]:
        """The levels of automation that its rules can set."""
        return list(dict.fromkeys(rule.automation for rule in self.rules if rule.automation))

    def check_fits(
        self,
        scenario: Scenario,
        model: OperatorModel,
        assistant: AssistantConfig | None,
        channels: Sequence[str] = (),
    ) -> None:
        """Refuse rules that could not work in this trial."""
        problems = [
            f"policy {self.label}: rules, item {number}.{problem}"
            for number, rule in enumerate(self.rules, 1)
            for problem in chain(
                signal_problems(rule, model, channels), _problems(rule, scenario, assistant)
            )
        ]
        if problems:
            raise Refusal("\n".join(problems))

    def check_is_sensed(self, instruments: Instruments) -> None:
        """Refuse rules on gaze for a person who has no tracker. A synthetic operator needs none."""
        for number, rule in enumerate(self.rules, 1):
            if _folded(rule.signal or "") in map(_folded, OF_GAZE) and not instruments.gaze:
                place = f"policy {self.label}: rules, item {number}.signal"
                raise Refusal(f"{place}: {rule.signal} needs an eye tracker, named by gaze")


def load_policy(name: str | Path | None, folder: Path = Path()) -> Policy | None:
    """Read a bundled policy or a TOML file, or start a user's class."""
    if name is None or str(name).strip().lower() == "none":
        return None
    if names_a_class(str(name)):
        own = PolicyClass.parse(str(name)).seen_from(folder)
        return Policy(label=own.label, own=check_starts(own))
    path = find_file(str(name), folder, POLICIES, "policy")
    rules = (
        rule.model_copy(update={"db": rule.db and str(path_from(path.parent, rule.db))})
        for rule in validate(PolicyFile, read_toml(path), path).rules
    )
    return Policy(label=path.stem if path.parent == POLICIES else path.name, rules=tuple(rules))


def signal_named(typed: str, model: OperatorModel, channels: Sequence[str] = ()) -> str | None:
    """Find a signal, however its letters and spaces were typed."""
    names = {_folded(name): name for name in signal_names(model, channels)}
    return names.get(_folded(typed))


def signal_problems(
    rule: Rule, model: OperatorModel, channels: Sequence[str] = ()
) -> Iterator[str]:
    if not rule.signal or rule.on_at is None:
        return
    if rule.signal in OF_THE_OUTLOOK and not model.has_outlook:
        yield f"signal: {rule.signal} needs an outlook model, and {model.name} is not one"
    elif not signal_named(rule.signal, model, channels):
        hint = did_you_mean(rule.signal, signal_names(model, channels))
        yield f'signal: there is no "{rule.signal}"; {hint}'
    elif (
        rule.signal in ("risk", "utilisation", "gaze_loss") or ":" in rule.signal
    ) and rule.on_at > 1:
        yield f"on_at: {rule.signal} runs from 0 to 1, so it never reaches {rule.on_at:g}"


def _problems(rule: Rule, scenario: Scenario, assistant: AssistantConfig | None) -> Iterator[str]:
    if rule.automation and not assistant:
        yield 'automation: needs an assistant, such as "planner level=off"'
    if (rule.vehicles or 0) > len(scenario.fleet.vehicles):
        yield f"vehicles: the fleet has only {len(scenario.fleet.vehicles)}"
    if rule.signal == "rating" and not scenario.entries("rating"):
        yield "signal: the scenario's script asks for no rating"
    if any(entry.key == rule.key for entry in scenario.entries("detection")):
        yield f"key: {rule.key} is the detection task's key"
    if rule.key and len(rule.key) == 1 and scenario.entries("chat"):
        yield f"key: {rule.key} would be typed into a chat answer; use f5 or the like"


def _folded(name: str) -> str:
    return "".join(name.casefold().replace("_", " ").split())
