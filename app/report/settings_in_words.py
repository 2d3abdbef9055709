"""A scenario and a policy, as sentences for a paper."""

from collections import Counter

from app.trial.policy import Policy, Rule
from sim.core.scenario import Scenario
from sim.core.script_entries import ScriptEntry


def scenario_in_words(scenario: Scenario) -> str:
    fleet, targets, hazards = scenario.fleet, scenario.targets, scenario.hazards
    kinds = ", ".join(f"{count} {kind.upper()}" for kind, count in Counter(fleet.vehicles).items())
    moving = f"one moved every {hazards.move_every_s:g} s" if hazards.move_every_s else "none moved"
    sentences = [
        f"A mission of {scenario.duration_s:g} s had {len(fleet.vehicles)} vehicles ({kinds}), "
        f"{targets.land} land and {targets.shore} shore targets, and {hazards.count} hazards, "
        f"of which {moving}.",
        f"Aircraft covered {fleet.aircraft_cells_per_s:g} map cells a second, and underwater "
        f"vehicles {fleet.uuv_cells_per_s:g}.",
    ]
    if scenario.engagement == "instant":
        sentences.append("Engaging a target took no visual task.")
    elif photos := scenario.search.photos:
        sentences.append(f"The visual task used {len(photos)} photographs.")
    else:
        sentences.append(f"The visual task had {scenario.search.distractors} distractors.")
    for phase in scenario.phases:
        changes = phase.model_dump(exclude={"name", "from_s"}, exclude_none=True)
        flat = [f"vehicles {changes.pop('vehicles')}"] if "vehicles" in changes else []
        flat += [
            f"{part} {key} {value:g}" for part, own in changes.items() for key, value in own.items()
        ]
        how = f" ({', '.join(flat).replace('_', ' ')})" if flat else ""
        sentences.append(f'The phase "{phase.name}" began at {phase.from_s:g} s{how}.')
    if script := Counter(map(_entry_in_words, scenario.script)):
        listed = (
            f"{what} ({count} times)" if count > 1 else what for what, count in script.items()
        )
        sentences.append(f"Its script had: {'; '.join(listed)}.")
    return " ".join(sentences)


def _entry_in_words(entry: ScriptEntry) -> str:
    def seconds(span: tuple[float, ...]) -> str:
        return " to ".join(f"{end:g}" for end in dict.fromkeys(span)) + " s"

    when = [f"at {seconds(entry.at_s)}"] if entry.at_s else []
    when += [f"every {seconds(entry.every_s)}"] if entry.every_s else []
    return f"{entry.type} {' and then '.join(when)}".strip()


def policy_in_words(policy: Policy) -> str:
    rules = "; ".join(map(_rule_in_words, policy.rules)) or "it was a program of the lab's own"
    return f'In the policy "{policy.label}", {rules}.'


def _rule_in_words(rule: Rule) -> str:
    effects = [f'the automation was "{rule.automation}"'] if rule.automation else []
    effects += ["the vehicle at risk was cued"] if rule.cue else []
    effects += [f"the fleet had {rule.vehicles} vehicles"] if rule.vehicles else []
    if rule.signal:
        when = f"from when {rule.signal} reached {rule.on_at:g}"
        when += "" if rule.off_at is None else f" until it was back at {rule.off_at:g}"
    elif rule.during_s:
        when = ", ".join(f"from {start:g} to {end:g} s" for start, end in rule.during_s)
    else:
        when = (
            f"as the participant chose with {rule.key}" if rule.key else "at another person's times"
        )
    hold = f", with at least {rule.hold_s:g} s between switches" if rule.hold_s else ""
    return f"{' and '.join(effects)} {when}{hold}"
