"""The measures within a mission: questions, ratings, stimuli and interruptions, one at a time."""

from collections.abc import Callable, Iterator
from random import Random

from sim.core import events as ev
from sim.core.questions import true_answers
from sim.core.script_entries import LONGEST_RESPONSE_MS, ScriptEntry
from sim.core.streams import stream
from sim.core.world import World

TYPES = ("freeze", "chat", "rating", "detection", "interruption")
LARGEST_SUM = 9  # so that one key answers it


def has_room_for(world: World, entry: ScriptEntry, now_ms: int) -> bool:
    """Whether a probe can come now without getting in another's way."""
    if world.rating or world.interruption or now_ms < world.probed_until_ms:
        return False
    view = world.view(now_ms)
    if entry.type == "detection":
        return not view.freeze and now_ms + LONGEST_RESPONSE_MS < world.scenario.duration_ms
    return entry.type in ("freeze", "chat") or not view.chat


def present(
    world: World, seed: int, now_ms: int, entry: ScriptEntry, random_for: Callable[[int], Random]
) -> Iterator[ev.Event]:
    until_ms = now_ms + entry.lasts_ms
    match entry.type:
        case "rating":
            yield ev.RatingAsked(
                ev.Rating(now_ms, until_ms, entry.points, entry.text, entry.labels)
            )
        case "detection":
            yield ev.StimulusShown(entry.stimulus, until_ms)
        case "interruption":
            yield ev.InterruptionStarted(until_ms)
            yield next_sum(world, seed)
        case _:
            yield from _ask(world, now_ms, entry, random_for)


def next_sum(world: World, seed: int) -> ev.SumShown:
    """Draw the interrupting task's next sum, which differs from the one on screen."""
    assert world.interruption
    until_ms, last, shown = world.interruption
    pairs = [(a, total - a) for total in range(2, LARGEST_SUM + 1) for a in range(1, total)]
    random = stream(seed, "script", "sum", until_ms, shown)
    return ev.SumShown(random.choice([pair for pair in pairs if pair != last]))


def expiries_ms(world: World) -> list[int]:
    still_open = (*world.questions, world.rating, world.interruption)
    return [probe.until_ms for probe in still_open if probe and probe.until_ms]


def expire(world: World, now_ms: int) -> Iterator[ev.Event]:
    for question in [q for q in world.questions if q.until_ms == now_ms]:
        yield ev.QuestionClosed(question.number, None, False, None)
    if world.rating and world.rating.until_ms == now_ms:
        yield ev.RatingClosed(None)
    if world.interruption and world.interruption.until_ms == now_ms:
        yield ev.InterruptionEnded()


def _ask(
    world: World, now_ms: int, entry: ScriptEntry, random_for: Callable[[int], Random]
) -> Iterator[ev.Event]:
    until_ms = now_ms + entry.lasts_ms if entry.type == "chat" else None
    # A message could not say which of two open questions it answers.
    for earlier in [q for q in world.questions if q.until_ms and until_ms]:
        yield ev.QuestionClosed(earlier.number, None, False, None)
    for index, topic in enumerate(entry.ask):
        vehicle = None
        if topic in ("target_of", "position_of"):
            present = [number for number, own in world.vehicles.items() if not own.stands_by]
            vehicle = entry.vehicle or random_for(index).choice(present or list(world.vehicles))
        truth = true_answers(world.view(now_ms), topic, vehicle)
        asking = topic, vehicle, None, truth, entry.tolerance_cells
        yield ev.QuestionAsked(ev.Question(world.questions_asked + 1, now_ms, until_ms, *asking))
    if entry.text:
        own = entry.text, entry.answers, entry.tolerance_cells, entry.choices
        yield ev.QuestionAsked(
            ev.Question(world.questions_asked + 1, now_ms, until_ms, None, None, *own)
        )
