"""The policy as a kind of class, and the checks on what a user's own decides."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import Field

from app.common.files.validation import validate
from app.extensions.assistants import AnyLevel
from app.extensions.naming import NamedClass
from sim.core.scenario import MAX_VEHICLES, Scenario
from sim.core.settings import Count, OneOrMore, Settings

FleetSize = Annotated[Count, Field(ge=1, le=MAX_VEHICLES)]


class Orders(Settings):
    """What a policy wants to hold just now. What it leaves out is as it would be without one."""

    automation: AnyLevel | None = None
    cue: Annotated[tuple[Count, ...], OneOrMore] = ()  # vehicles
    sound: bool = False
    vehicles: FleetSize | None = None

    @property
    def is_on(self) -> bool:
        return bool(self.automation or self.cue or self.vehicles)


class PolicyClass(NamedClass):
    KIND, METHOD, BUNDLED = "policy", "decide", {}

    @staticmethod
    def call(instance: Any, scenario: Scenario, /, *arguments: Any) -> Orders:
        view, signals, state = arguments
        wanted = instance.decide(view._replace(scenario=scenario), signals, state) or {}
        if not isinstance(wanted, Mapping):
            raise TypeError(f"`decide` should return a dict or None, not {type(wanted).__name__}")
        orders = validate(Orders, dict(wanted), "what `decide` returned")
        if strays := set(orders.cue) - view.vehicles.keys():
            raise ValueError(f"there is no vehicle {min(strays)} to cue")
        return orders
