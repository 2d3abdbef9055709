"""Applies a study's exclusion rules, and gives each one's reason."""

from collections.abc import Iterator

from app.common.codebook import Row
from app.study.analysis_plan import Exclusions


def reasons_to_exclude(trial: Row, failed_checks: int, rules: Exclusions) -> Iterator[str]:
    """A rule passes over a trial that lacks its measure."""
    stalled_s, loss, actions = (trial.get(key) for key in ("stalled_s", "gaze_loss", "actions"))
    if rules.most_stalled_s is not None and (stalled_s or 0) > rules.most_stalled_s:
        yield f"stalled for {stalled_s:.1f} s"
    if rules.most_gaze_loss is not None and (loss or 0) > rules.most_gaze_loss:
        yield f"{loss:.1%} of gaze lost"
    if rules.least_actions is not None and actions is not None and actions < rules.least_actions:
        yield f"only {actions} actions" if actions else "no activity"
    if rules.most_failed_checks is not None and failed_checks > rules.most_failed_checks:
        yield f"the person failed a check {failed_checks} times"


def rules_in_words(rules: Exclusions) -> list[str]:
    sentences = {
        "most_stalled_s": "trials in which the program stalled for over {:g} s",
        "most_gaze_loss": "trials in which over {:.0%} of gaze was lost",
        "least_actions": "trials in which the number of actions was under {}",
        "most_failed_checks": "people with more than {} failed attempts at checks",
    }
    return [sentences[key].format(limit) for key, limit in rules if limit is not None]
