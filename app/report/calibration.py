"""How the outlook fared in the trials of a report."""

from typing import Any

from app.common.codebook import Row
from app.report.charts import calibration_charts
from hmm.learn.outlook_scores import calibration, outlook_figures, pooled


def outlook_check(trials: list[Row]) -> dict[str, Any] | None:
    """Give what the report shows, if anyone acted in a trial that has an outlook."""
    trials = [row for row in trials if "outlook_scores" in row]
    if not (trials and (scores := pooled([r["outlook_scores"] for r in trials])).next_sums.any()):
        return None
    counts = {"trials": len(trials), "trained_on": sum(row["was_trained_on"] for row in trials)}
    note = "synthetic data" if any(row["source"] == "simulated" for row in trials) else ""
    charts = calibration_charts(calibration(scores), note)
    return outlook_figures(scores) | counts | {"charts": charts}
