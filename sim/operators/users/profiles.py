"""The parameters of the three kinds of user model."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from sim.core.settings import Amount, Numeric, Settings

Share = Annotated[float, Field(ge=0, le=1), Numeric]


def _rising(points: tuple[float, float, float]) -> tuple[float, float, float]:
    if sorted(points) != list(points):
        raise ValueError("should be the 10, 50 and 90 % points, from least to most")
    return points


Seconds = Annotated[float, Field(ge=0.01, le=3600), Numeric]
Pause = Annotated[tuple[Seconds, Seconds, Seconds], AfterValidator(_rising)]


class PaperProfile(Settings):
    """How Pickett, Aha and Trafton (2013) hobble the expert. None is no limit."""

    kind: Literal["paper"] = "paper"
    hazard_cells: Amount | None = None  # it acts on a hazard only from this near
    goal_changes_per_min: Amount | None = None
    idle_s: Amount = 0.0  # how long it leaves a vehicle waiting


class Pauses(Settings):
    """Seconds, as their 10, 50 and 90 % points. The defaults are pooled from the Duke logs."""

    reaction: Pause = (0.5, 1.5, 4.4)  # to new work, when watching
    after_search: Pause = (1.6, 3.1, 6.8)
    after_operation: Pause = (0.85, 2.1, 5.5)
    lapse: Pause = (23, 30, 60)
    repeat_click: Pause = (0.13, 0.16, 2.3)
    look_to_menu: Pause = (0.19, 0.44, 1.75)
    look_to_engage: Pause = (0.6, 1.2, 5)
    menu_to_engage: Pause = (0.47, 0.62, 1.1)
    menu_to_goal: Pause = (0.52, 0.77, 1.6)
    menu_to_waypoint: Pause = (0.72, 1, 1.8)
    place_goal: Pause = (0.58, 0.83, 2)
    place_waypoint: Pause = (1.2, 1.8, 3.7)
    drag_goal: Pause = (0.15, 0.89, 1.75)
    drag_waypoint: Pause = (0.23, 0.85, 2.1)
    search: Pause = (5.7, 12.7, 31)


class Choices(Settings):
    """How often each way is taken when there is the choice. The defaults are pooled as above."""

    look_first: Share = 0.21  # a left click or a tab, before the menu
    repeat_look: Share = 0.16
    use_tab: Share = 0.0
    use_button: Share = 0.01  # ENGAGE, in place of the menu
    drag_goal: Share = 0.35
    abandon_edit: Share = 0.27
    adjust_waypoint: Share = 0.15  # straight after adding it
    newest_first: Share = 0.33  # among the vehicles that wait
    answer_right: Share = 0.86
    lapse: Share = 0.002


class Diligence(Settings):
    """What it bothers with. These cannot be read off a log, so fitting calibrates them."""

    goal_changes: Share = 0.3  # of those that the expert would make
    detours: Share = 0.4  # of the threats
    while_waiting: Share = 0.5  # scales both while some vehicle waits
    idle_clicks_per_min: Amount = Field(default=0.4, le=60)
    nudges_per_min: Amount = Field(default=0.3, le=60)  # of waypoints, for no reason


class RichProfile(Settings):
    kind: Literal["rich"] = "rich"
    pauses: Pauses = Pauses()
    choices: Choices = Choices()
    diligence: Diligence = Diligence()


Factor = Annotated[float, Field(ge=0, le=100), Numeric]


class Urges(Settings):
    """How readily it starts each kind of work, as multiples of the outlook model's rate.

    The defaults are pooled from the Duke logs.
    """

    engage: Factor = 0.98
    detour: Factor = 0.51
    goal: Factor = 0.29
    look: Factor = 0.31


class OutlookProfile(Settings):
    kind: Literal["outlook"] = "outlook"
    pauses: Pauses = Pauses()
    choices: Choices = Choices()
    urges: Urges = Urges()


class OwnProfile(Settings):
    """Stands for a user's own class. It is not among `KINDS`, so no model's file can name code."""

    kind: Literal["own"] = "own"
    operator: str
    checksum: str  # of its code
    is_of_someone: bool


KINDS = ("rich", "paper", "outlook")


def _with_kind(profile: Any) -> Any:
    if not isinstance(profile, dict):
        return profile
    if (kind := str(profile.get("kind", "rich")).strip().lower()) not in KINDS:
        raise ValueError(f"its kind should be 'paper', 'rich' or 'outlook', not {kind!r:.40}")
    return profile | {"kind": kind}


Profile = Annotated[
    PaperProfile | RichProfile | OutlookProfile | OwnProfile,
    Field(discriminator="kind"),
    BeforeValidator(_with_kind),
]
