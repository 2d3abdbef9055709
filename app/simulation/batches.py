"""Headless trials by a named operator, and the figures that sum each up."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import mode
from typing import Any

from app.common.progress import tracked
from app.models.user_models import Player, UserModel, name_of, operator_for
from app.trial.config import MAX_PARTICIPANT_LENGTH, TrialConfig
from app.trial.runner import Recorder, Trial, run_headless
from sim.core import commands as cmd
from sim.core import events as ev
from sim.core.rules import RESPONSES
from sim.operators.users.follower import Trust
from sim.spells import automated, share_of

_STALE_SHARE = 0.05  # a few are overtaken while they are read, which is no fault
_WORTH_WORKERS = 50  # trials; starting the workers takes a second
_NOT_WORK = (cmd.Select, cmd.Deselect, cmd.DropSuggestion, *RESPONSES)


def played_by(config: TrialConfig, player: Player, seed: int) -> TrialConfig:
    """Configure a trial for a player. A user model's carry its participant, as a person's would."""
    participant = (
        player.participant[-MAX_PARTICIPANT_LENGTH:] if isinstance(player, UserModel) else None
    )
    return replace(config, seed=seed, operator=name_of(player), participant=participant)


def simulate(
    config: TrialConfig,
    player: Player,
    trust: Trust | None = None,
    recorder: Recorder | None = None,
) -> Trial:
    is_addressed = config.assistant or config.policy or config.scenario.script
    operator = operator_for(player, config.seed, trust if is_addressed else None)
    return run_headless(config, operator, recorder)


def figures(trial: Trial) -> dict[str, Any]:
    own = (timed.command for timed in trial.commands if timed.actor == "operator")
    row: dict[str, Any] = {"seed": trial.config.seed, "score": trial.outcome.score}
    row["damage"] = round(trial.outcome.damage or 0, 6)
    row["commands"] = sum(not isinstance(command, _NOT_WORK) for command in own)
    row["time_in_hazards_s"] = _time_in_hazards_s(trial)
    if trial.config.policy:
        events = Counter(type(timed.event) for timed in trial.events)
        row |= {"switches": events[ev.RuleSwitched], "cues": events[ev.VehicleCued]}
    if not trial.config.assistant:
        return row | ({"fault": trial.faults.get("policy")} if trial.config.policy else {})
    kinds = Counter(type(timed.command) for timed in trial.commands)
    reasons = [
        event.reason
        for _, actor, event, assisted in trial.events
        if isinstance(event, ev.CommandRefused) and (assisted or actor == "assistant")
    ]
    refused = len(reasons)
    return row | {
        "suggestions": kinds[cmd.Suggest],
        "followed": kinds[cmd.AcceptSuggestion] - refused,
        "refused": refused,
        "missed": kinds[cmd.Withhold],
        "false": sum(getattr(timed.command, "is_false", False) for timed in trial.commands),
        "refusal": mode(reasons) if reasons else None,
        "automated_share": share_of(automated(trial.events, trial.now_ms, True), 0, trial.now_ms),
        "fault": trial.faults.get("assistant") or trial.faults.get("policy"),
    }


def _time_in_hazards_s(trial: Trial) -> float:
    total_ms, since_ms = 0, dict[int, int]()
    for time_ms, _, event, _ in trial.events:
        if isinstance(event, ev.ExposureChanged):
            total_ms += time_ms - since_ms.pop(event.vehicle, time_ms)
            since_ms |= {event.vehicle: time_ms} if event.damage_per_s else {}
    return (total_ms + sum(trial.now_ms - from_ms for from_ms in since_ms.values())) / 1000


def complaints(rows: Iterable[dict[str, Any]]) -> Iterator[str]:
    """What is wrong with each assistant in some trials' figures."""
    groups: dict[str, list[dict[str, Any]]] = {}
    for row in (row for row in rows if "fault" in row):
        subject = "The assistant" if "suggestions" in row else "The policy"
        subject += " or its policy" if {"suggestions", "switches"} <= row.keys() else ""
        groups.setdefault(row.get("assistant", subject), []).append(row)
    for name, own in groups.items():
        if {row.get("switches") for row in own} - {None} == {0}:
            yield f"{name} never acted: no rule was switched in any trial"
        if faults := [row["fault"] for row in own if row["fault"]]:
            yield f"{name} failed in {len(faults)} of {len(own)} trials:\n{faults[0]}"
        refused, followed = (
            sum(row.get(key) or 0 for row in own) for key in ("refused", "followed")
        )
        if refused > _STALE_SHARE * (refused + followed):
            reason = mode(row["refusal"] for row in own if row["refusal"]).replace("_", " ")
            yield f"{name}: the rules refused {refused} accepted suggestions, mostly as: {reason}"


def _played(first: TrialConfig, player: Player, trust: Trust, seed: int) -> dict[str, Any]:
    return figures(simulate(played_by(first, player, seed), player, trust))


def simulate_many(
    first: TrialConfig,
    player: Player,
    trust: Trust,
    seeds: Sequence[int],
    db: Path | None,
    show: bool = False,
) -> Iterator[dict[str, Any]]:
    """Play a trial per seed. Stored ones go in turn, so that their numbers follow their seeds."""
    if db is None and len(seeds) >= _WORTH_WORKERS:
        from app.common.workers import in_processes

        jobs = [(first, player, trust, seed) for seed in seeds]
        yield from in_processes(_played, jobs, show and "Simulating")
        return
    in_turn = tracked("Simulating")(seeds) if show else seeds
    if db is None:
        yield from (_played(first, player, trust, seed) for seed in in_turn)
        return
    from app.store.database import Database
    from app.store.writer import Writer

    with Database(db, create=True) as database:
        for seed in in_turn:
            config = played_by(first, player, seed)
            with Writer(database, config) as writer:
                trial = simulate(config, player, trust, writer)
            writer.check_in_place()
            yield figures(trial) | {"trial_id": writer.trial_id}
