"""How the outlook fared in the trials of a report."""

from typing import Any

from app.analysis.estimate_tables import by_second
from app.analysis.trial_data import TrialData
from app.report.charts import calibration_charts
from app.training.corpus import fingerprint
from hmm.grammar.outcomes import outcomes_of
from hmm.learn.outlook_scores import Scores, calibration, outlook_figures, pooled, score


class OutlookCheck:
    def __init__(self) -> None:
        self._scores: list[Scores] = []
        self._trained_on = 0

    def add(self, data: TrialData) -> None:
        if data.model.has_outlook and (outlook := by_second(data)):
            self._scores.append(score(outlook, outcomes_of(data.events)))
            self._trained_on += fingerprint(data.trial) in data.model.trained_on

    def shown(self) -> dict[str, Any] | None:
        """Give what the report shows, if anyone acted in a trial that has an outlook."""
        if not (self._scores and (scores := pooled(self._scores)).next_sums.any()):
            return None
        counts = {"trials": len(self._scores), "trained_on": self._trained_on}
        return (
            outlook_figures(scores) | counts | {"charts": calibration_charts(calibration(scores))}
        )
