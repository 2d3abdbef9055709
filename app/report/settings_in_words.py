"""A scenario, an assistant and a policy, as sentences for a paper."""

from collections import Counter

from app.common.errors import Refusal
from app.extensions.assistants import AssistantConfig
from app.trial.policy import Policy, Rule
from app.trial.signal_names import MEANINGS
from app.trial.signals import OF_VEHICLES
from sim.core.kinds import family
from sim.core.scenario import Scenario
from sim.core.script_entries import ScriptEntry

_JOBS = {"assignment": "targets", "routes": "routes round hazards", "engagement": "engaging"}
_LEVELS = {
    "manual": "At the manual level, the participant had to carry its advice out by hand.",
    "consent": "By consent, it carried its advice out once the participant accepted it.",
    "exception": "By exception, it carried its advice out unless vetoed within {veto_s:g} s.",
}
_AT_LEVEL = {
    "off": "the assistant was silent",
    "manual": "the assistant was at the manual level",
    "consent": "the assistant acted by consent",
    "exception": "the assistant acted by exception",
}


def scenario_in_words(scenario: Scenario) -> str:
    fleet, targets, hazards = scenario.fleet, scenario.targets, scenario.hazards
    kinds = ", ".join(f"{count} {kind.upper()}" for kind, count in Counter(fleet.vehicles).items())
    moving = f"one moved every {hazards.move_every_s:g} s" if hazards.move_every_s else "none moved"
    dangers = f"{hazards.count} hazards, of which {moving}" if hazards.count else "no hazards"
    speeds = {
        "underwater vehicles" if family(kind) == "uuv" else "aircraft": fleet.speed(kind)
        for kind in fleet.vehicles
    }
    sentences = [
        f"A mission of {scenario.duration_s:g} s had {len(fleet.vehicles)} vehicles ({kinds}), "
        f"{targets.land} land and {targets.shore} shore targets, and {dangers}.",
        f"In map cells a second, {' and '.join(f'{k} covered {v:g}' for k, v in speeds.items())}.",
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


def assistant_in_words(label: str, policy: Policy | None) -> str:
    """Describe an assistant from its stored label, at each level that it could be at."""
    try:
        own = AssistantConfig.parse(label)
    except Refusal:  # an object that was passed from Python has only its class's name
        own = AssistantConfig.parse(f"object:{label}")
    jobs = ", ".join(_JOBS[job] for job in own.jobs)
    does = f"advised on {jobs}" if own.is_bundled else "was a program of the lab's own"
    sentences = [f'The assistant "{own.name}" {does}.']
    if own.level == "off":
        sentences.append("It was silent" + (" until the policy switched it on." if policy else "."))
    for level in dict.fromkeys([own.level, *(policy.levels if policy else ())]):
        if level in _LEVELS:
            sentences.append(_LEVELS[level].format(veto_s=own.veto_s))
    if own.misses or own.false_advice:
        wrong = f"{own.false_advice:.0%} of its advice was false, and {own.misses:.0%} was withheld"
        sentences.append(f"By design, {wrong}.")
    for what, times_s in (("false", own.false_advice_at_s), ("withheld", own.misses_at_s)):
        if times_s:
            sentences.append(f"Advice was {what} after {', '.join(f'{s:g}' for s in times_s)} s.")
    return " ".join(sentences)


def policy_in_words(policy: Policy) -> str:
    if not policy.rules:
        return f'The policy "{policy.label}" was a program of the lab\'s own.'
    return " ".join(map(_rule_in_words, policy.rules))


def _rule_in_words(rule: Rule) -> str:
    effects = [_AT_LEVEL[rule.automation]] if rule.automation else []
    cue = "a ring and a sound" if rule.sound else "a ring"
    marked = (
        "each vehicle concerned"
        if rule.signal in OF_VEHICLES
        else "the vehicle most at risk, if any,"
    )
    effects += [f"{cue} marked {marked}"] if rule.cue else []
    effects += [f"the fleet had {rule.vehicles} vehicles"] if rule.vehicles else []
    if rule.yoked_to:
        when = (
            f'while the rule had been on in an earlier trial ("{rule.yoked_to}"), to which '
            "this one was yoked"
        )
    elif rule.signal:
        when = f"from when a signal reached {rule.on_at:g}"
        when += "" if rule.off_at is None else f" until it was back at {rule.off_at:g}"
    elif rule.key:
        when = f"as the participant chose with {rule.key}"
    else:
        when = ", ".join(f"from {start:g} to {end:g} s" for start, end in rule.during_s or ())
    hold = f", with at least {rule.hold_s:g} s between switches" if rule.hold_s else ""
    signal = f". The signal was {MEANINGS.get(rule.signal, rule.signal)}" if rule.signal else ""
    return f"By the policy, {' and '.join(effects)} {when}{hold}{signal}."
