"""The page of power curves."""

from pathlib import Path
from typing import Any

from app.report.charts import line_chart
from app.report.page import write_page


def write_power(result: dict[str, Any], path: Path) -> None:
    curves = []
    for curve in result["curves"]:
        power, low, high = (
            [(row["people"], row[key]) for row in curve["points"]]
            for key in ("power", "low", "high")
        )
        target = [(people, result["target"]) for people, _ in power]
        x_label = "participants" + (", from synthetic data" if result["synthetic"] else "")
        reach = [(power[0][0], 0), (power[0][0], 1)]
        chart = line_chart({"power": power}, x_label, "power", [target], [*low, *high[::-1]], reach)
        curves.append(curve | {"chart": chart})
    write_page("power.html", path, **result | {"curves": curves})
