"""The warnings about data quality with which a report opens."""

from collections import Counter
from collections.abc import Iterator

from app.analysis.results import Results
from app.common.codebook import Row
from app.store.listing import StoredTrial
from app.store.reader import Reader
from app.store.sessions import SessionReader
from app.trial.instruments import POINTER

_TRIALS_NAMED = 12


def flags_of(results: Results) -> Iterator[str]:
    reader, trials = results.reader, results.trials
    session_ids = {trial.session_id or 0 for trial in results.chosen.trials}
    yield from reader.omissions
    yield from SessionReader(reader.connection).mixed_versions(session_ids)
    if results.planned_by and any(own.analysis != results.plan for own in results.studies.values()):
        yield "The analysis plan has changed since the first session. The first one holds."
    if results.excluded:
        yield f"The study's rules exclude trial {_listed(results.excluded)}."
    yield from _pooled_settings(results.missions)
    yield from _unlike_twins(trials)
    yield from _idle_aids(trials)
    yield from _instrument_flags(trials)
    yield from _outside_gaps(results.study_table("steps"))
    yield from _unlike_donors(reader, results.chosen.trials)
    excluded = {row["uid"] for row in results.excluded}
    if orphans := [row for row in trials if row["yoked_to"] in excluded]:
        yield f"Trial {_listed(orphans)} was yoked to an excluded trial, and is still counted."


def _pooled_settings(missions: list[Row]) -> Iterator[str]:
    met = {(row["condition"], row["settings_in_words"]) for row in missions if row["session_id"]}
    for condition, count in sorted(Counter(condition for condition, _ in met).items()):
        if count > 1:
            yield f'The trials of "{condition}" had {count} different settings, which are pooled.'


def _unlike_twins(trials: list[Row]) -> Iterator[str]:
    """Say where yoking has not given a trial as much as its donor had."""
    by_uid = {row["uid"]: row for row in trials}
    pairs = [(row, by_uid[row["yoked_to"]]) for row in trials if row["yoked_to"] in by_uid]
    if unlike := [own for own, donor in pairs if own["length_s"] != donor["length_s"]]:
        yield f"Trial {_listed(unlike)} was yoked to a trial of another length."
    theirs, donors = (sum(pair[side].get("cues") or 0 for pair in pairs) for side in (0, 1))
    if theirs != donors:
        yield (
            f"The yoked trials had {theirs} cues, and their donors {donors}. "
            "A yoked cue needs a threatened vehicle to mark."
        )


def _idle_aids(trials: list[Row]) -> Iterator[str]:
    """Say where a policy or an assistant never acted: such a trial is a control in disguise."""
    for aid, deeds in (("policy", "switches"), ("assistant", "suggestions_shown")):
        for condition in dict.fromkeys(row["condition"] for row in trials if row[aid]):
            own = [row for row in trials if row[aid] and row["condition"] == condition]
            if idle := [row for row in own if not row.get(deeds)]:
                count = f"{len(idle)} of {len(own)} trials"
                yield f'The {aid} never acted in {count} of "{condition}" (trial {_listed(idle)}).'


def _listed(trials: list[Row]) -> str:
    named = ", ".join(str(row["trial_id"]) for row in trials[:_TRIALS_NAMED])
    return named + (", …" if trials[_TRIALS_NAMED:] else "")


def _instrument_flags(trials: list[Row]) -> Iterator[str]:
    if lost := [row for row in trials if row.get("devices_lost")]:
        devices = dict.fromkeys(name for row in lost for name in row["devices_lost"].split())
        yield f"A device was lost for a time ({', '.join(devices)}) in trial {_listed(lost)}."
    for column, device in (("gaze", "the eye tracker"), ("triggers_unsent", "triggers")):
        played = [row for row in trials if row["source"] == "human" and row["session_id"]]
        if 0 < len(without := [row for row in played if row.get(column) is None]) < len(played):
            yield f"Trial {_listed(without)} ran without {device}, which the others had."
    if faked := [row for row in trials if row.get("gaze") == POINTER]:
        yield f"The pointer stood in for gaze in trial {_listed(faked)}. That is not eye tracking."


def _outside_gaps(steps: list[Row]) -> Iterator[str]:
    for row in steps:
        if row.get("outside_gap") and row["session_kind"] != "simulated":
            began = 'Visit {visit} of "{participant}" began after {gap_h:.1f} hours'.format(**row)
            yield f"{began}, outside the gap that the study states."


def _unlike_donors(reader: Reader, trials: list[StoredTrial]) -> Iterator[str]:
    for trial in (trial for trial in trials if trial.yoked_to and trial.person[1] == "real"):
        policy = reader.policy(trial.trial_id)
        if policy and policy.donor and policy.donor.kind != "real":
            yield f"Trial {trial.trial_id} was yoked to a {policy.donor.kind} trial."
