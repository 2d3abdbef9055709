"""The expert of Pickett, Aha and Trafton (2013), extended to mixed fleets and visual tasks."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from sim.core import commands as cmd
from sim.core.kinds import family
from sim.core.view import Search, View
from sim.operators.interfaces import Decision
from sim.operators.planning.assignment import reassignments
from sim.operators.planning.detours import detours


def engagements(view: View) -> Iterator[cmd.Advice]:
    for vehicle in view.vehicles.values():
        if vehicle.status == "waiting":
            rule = "designate" if family(vehicle.kind) == "hale" else "engage"
            yield cmd.Advice(rule, vehicle.number, vehicle.target, (cmd.Engage(vehicle.number),))


def expert_advice(view: View) -> Iterator[cmd.Advice]:
    """The paper's three rules in order: engage, reassign greedily, route round hazards."""
    yield from engagements(view)
    yield from reassignments(view)
    yield from detours(view, view.vehicles.values())


class ExpertAssistant:
    """Suggests whatever the expert would do, whatever state the operator is in."""

    reads_state = False  # so nothing need be estimated for it
    during_search = True

    def advise(self, view: View, state: object) -> Iterator[cmd.Advice]:
        return expert_advice(view)


@dataclass(frozen=True)
class Expert:
    operation_ms: int = 250
    search_ms: int = 6000  # as quick as the fastest tenth of the Duke participants' searches
    advice: Callable[[View], Iterable[cmd.Advice]] = expert_advice

    def act(self, view: View) -> Decision:
        if view.freeze:
            answer = (view.freeze.truth or view.freeze.choices)[0]
            return Decision([cmd.Answer(view.freeze.number, answer, took_ms=0)])
        if view.search:
            return self._search(view, view.search)
        if view.chat:
            return Decision([cmd.SendMessage(view.chat.truth[0])], self.operation_ms)
        advice = next(iter(self.advice(view)), None)
        if advice is None:
            return Decision()
        commands: list[cmd.Command] = []
        for command in advice.commands:
            # A person reaches each of these through the vehicle's menu, except a deletion.
            if isinstance(command, cmd.Engage | cmd.SetGoal | cmd.AddWaypoint):
                commands.append(cmd.Select(command.vehicle, "right_click"))
            commands.append(command)
        return Decision(commands, self.operation_ms)

    def _search(self, view: View, search: Search) -> Decision:
        place = search.camera.scene.answer.place
        to_go_ms = search.started_ms + self.search_ms - view.now_ms
        if to_go_ms > 0:
            return Decision([cmd.Pan(place)], to_go_ms)
        return Decision([cmd.Mark(place), cmd.SubmitMark()], self.operation_ms)
