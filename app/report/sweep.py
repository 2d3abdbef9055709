"""The report of `reschu users sweep`: figure 2 of Pickett, Aha and Trafton (2013)."""

from pathlib import Path
from typing import Any

from app.report.charts import line_chart, numbered_points
from app.report.page import write_page
from app.users.hypotheses import nearest_half

_AXES = "p, the chance of agreeing with a suggestion", "score"
_SHARE_AXES = "share of the time with automation on", "gain in score (synthetic)"


def write_sweep(result: dict[str, Any], path: Path) -> None:
    summaries = result["assistants"]
    scores = [score for own in summaries for model in own["by_model"] for score in model]
    scores += [
        end for own in summaries for at in own["by_p"] for end in at["score"] if end is not None
    ]
    charts = []
    for own in summaries:
        levels, ends = zip(*((at["p"], at["score"]) for at in own["by_p"]), strict=True)
        mean, low, high = ([*zip(levels, line, strict=True)] for line in zip(*ends, strict=True))
        models = [list(zip(levels, model, strict=True)) for model in own["by_model"]]
        band = [] if low[0][1] is None else low + high[::-1]
        reach = [(0, min(scores)), (1, max(scores))]  # the same axes for every assistant
        charts.append(line_chart({"mean": mean}, *_AXES, models, band, reach))
    ranked = [(own, nearest_half(own)) for own in summaries]
    lines = {
        _legend(rank, own["assistant"]): [(at["p"], at["score"][0]) for at in own["by_p"]]
        for rank, own in enumerate(summaries[:3], 1)
    }
    leaders = line_chart(lines, *_AXES)
    gains = [
        (at["automated_share"], *(end or at["gain"][0] for end in at["gain"])) for _, at in ranked
    ]
    by_share = result["has_policies"] and numbered_points(gains, *_SHARE_AXES)
    figures = {"charts": charts, "leaders": leaders, "by_share": by_share}
    write_page("sweep.html", path, **result, **figures, ranked=ranked)


def _legend(rank: int, name: str) -> str:
    """Shorten a name for a legend, keeping its end, where an assistant's variants differ."""
    return f"{rank}. {name if len(name) <= 11 else '…' + name[-10:]}"
