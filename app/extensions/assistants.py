"""The assistant as a kind of class: its settings, and the checks on a user's advice."""

import re
from itertools import islice
from math import isfinite
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from app.common.catalogue import ASSISTANTS
from app.common.errors import Refusal
from app.extensions.naming import NamedClass
from sim.core import commands as cmd
from sim.core.commands import AutomationSetting
from sim.core.messages import from_tagged
from sim.core.scenario import Scenario
from sim.core.settings import Amount, AnyCase, Numeric
from sim.core.view import View
from sim.operators.assistants.adviser import JOBS, Job, Reliability
from sim.operators.assistants.errors import Dealing
from sim.operators.interfaces import MOST_IDEAS

_MOST_COMMANDS = 30

Rate = Annotated[float, Field(ge=0, le=1), Numeric]
VetoTime = Annotated[float, Field(ge=0.5, le=120), Numeric]
AnyLevel = Annotated[
    AutomationSetting,
    BeforeValidator(lambda word: re.sub("^by[ _-]", "", str(word).strip().lower())),
]
AnyDealing = Annotated[Dealing, AnyCase]
# After an assistant's name, the items of a list are joined by +.
_Joined = BeforeValidator(
    lambda given: given if isinstance(given, list | tuple) else str(given).split("+")
)
Jobs = Annotated[tuple[Annotated[Job, AnyCase], ...], _Joined, Field(min_length=1)]
Times = Annotated[tuple[Amount, ...], _Joined, Field(max_length=60)]


class AssistantConfig(NamedClass):
    KIND, METHOD, BUNDLED = "assistant", "advise", ASSISTANTS

    level: AnyLevel = "consent"
    misses: Rate = 0.0
    false_advice: Rate = 0.0
    veto_s: VetoTime = 5.0
    jobs: Jobs = JOBS
    errors: AnyDealing = "even"
    misses_at_s: Times = ()
    false_advice_at_s: Times = ()
    during_search: bool | None = None  # by default, as its class's attribute of this name says

    @model_validator(mode="after")
    def _can_err(self) -> Self:
        if set(self.jobs) == {"engagement"} and (self.false_advice or self.false_advice_at_s):
            raise ValueError("false advice is a goal or a detour, so it needs one of those jobs")
        return self

    @property
    def reliability(self) -> Reliability:
        return Reliability(*(getattr(self, name) for name in Reliability._fields))

    @staticmethod
    def call(instance: Any, scenario: Scenario, /, *arguments: Any) -> list[cmd.Advice]:
        view, state = arguments
        ideas = instance.advise(view._replace(scenario=scenario), state) or ()
        ideas = [ideas] if isinstance(ideas, cmd.Advice) else islice(ideas, MOST_IDEAS)
        return [_checked(advice, view) for advice in ideas]


def parse_assistant(text: str | None, folder: Path = Path()) -> AssistantConfig | None:
    """The assistant that a command or a study names, if it names one."""
    if text is None or text.strip().lower() == "none":
        return None
    return AssistantConfig.parse(text).seen_from(folder)


def standalone_assistant(text: str | None) -> AssistantConfig | None:
    """Parse an assistant outside a study, where no other key can set its level."""
    named = parse_assistant(text)
    if named and "veto_s" in named.model_fields_set and "level" not in named.model_fields_set:
        raise Refusal(f'assistant "{text}": veto_s has no effect without level=exception')
    return named


def _checked(advice: object, view: View) -> cmd.Advice:
    if not isinstance(advice, cmd.Advice):
        raise TypeError(f"`advise` should yield Advice, not {type(advice).__name__}")
    if isinstance(advice.commands, cmd.Command):
        raise TypeError("the commands of Advice are a tuple; a single one needs a comma after it")
    steps = list(islice(advice.commands, _MOST_COMMANDS + 1))
    if not 0 < len(steps) <= _MOST_COMMANDS or not all(
        isinstance(s, cmd.OPERATIONS) for s in steps
    ):
        names = ", ".join(kind.__name__ for kind in cmd.OPERATIONS)
        raise TypeError(f"advice needs 1 to {_MOST_COMMANDS} commands, from: {names}")
    commands = tuple(map(as_stored, steps))
    for number in (advice.vehicle, *(command.vehicle for command in commands)):
        if number not in view.vehicles:
            raise ValueError(f"there is no vehicle {number!r}")
    target = advice.target and str(advice.target)[:8]
    return cmd.Advice(str(advice.rule)[:200], int(advice.vehicle), target, commands)


def as_stored(command: cmd.Command) -> Any:
    """Convert a command's lists and numpy numbers to what the rules expect."""
    try:
        stored = from_tagged(cmd.Command, {"type": command.NAME, **vars(command)})
    except ValueError:
        stored = None
    places = [value for value in vars(stored or command).values() if isinstance(value, tuple)]
    if stored is None or not all(isfinite(number) for place in places for number in place):
        raise TypeError(f"{command!r:.200}: a vehicle is its number, and a place is (x, y)")
    return stored
