"""The experimenter's live view. It is a terminal program, so it never takes pointer or focus."""

import time
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from app.cli import options as opt
from app.cli.output import print_json
from app.common.errors import Refusal

_REFRESH_S = 0.15
_BAR_WIDTH, _ALERTS_SHOWN = 24, 5


def monitor(
    db: opt.Db = None,
    once: Annotated[bool, Option("--once", help="Print how things stand, and exit.")] = False,
    screen: Annotated[
        int | None,
        Option(min=1, metavar="N", help="Show it in a window on this monitor, with the map."),
    ] = None,
    as_json: opt.Json = False,
) -> None:
    """Watch the session or trial that is running, from a second terminal or screen."""
    if screen:
        if once or as_json:
            raise Refusal("--screen opens a window, so it cannot go with --once or --json")
        from app.ui.live_view import watch

        watch(opt.database_path(db), screen)
        return
    from rich.live import Live
    from rich.text import Text

    path = opt.database_path(db)
    if once or as_json:
        activity = _read(path)
        if as_json:
            print_json(activity)
        else:
            print(describe(activity))
        return
    with Live(auto_refresh=False) as live, suppress(KeyboardInterrupt):
        shown = None
        while True:
            try:
                text = describe(_read(path))
            except Refusal as refusal:
                text = f"Waiting: {refusal}"
            if text != shown and live.console.is_terminal:
                live.update(Text(text), refresh=True)
            elif text != shown:
                print(f"{text}\n", flush=True)
            shown = text
            time.sleep(_REFRESH_S)


def _read(path: Path) -> dict[str, Any]:
    """Read the activity. The file is opened afresh, so the station's own close can tidy it."""
    from app.store.database import Database
    from app.store.live import current_activity

    with Database(path) as database:
        return {"database": path, **current_activity(database)}


def describe(activity: dict[str, Any]) -> str:
    from app.common.strings import clock_text

    lines = [f"Data     {activity['database']}"]
    session = activity["session"]
    trial = activity["trial"]
    if session:
        conditions = "".join(f", {k} = {v}" for k, v in session["conditions"].items())
        lines.append(
            "Session  {study}, participant {participant} ({kind}): {status}".format(**session)
        )
        lines.append("Step     {step} of {steps}: {step_type}".format(**session) + conditions)
    if not trial:
        return "\n".join([*lines, "No trial yet."])
    left_s = trial["time_left_s"]
    clock = (
        f"{clock_text(round(trial['time_s'] * 1000))} played"
        if left_s is None
        else f"{clock_text(round(left_s * 1000))} left"
    )
    lines += [
        "Trial    {trial_id}, {scenario}: {status}".format(**trial) + f", {clock}",
        "Score    {score}, damage {damage:.1f}".format(**trial),
        f"Logging  {trial['logging']}",
        *(f"FAULT    in the {part}; its traceback is stored" for part in trial["faults"]),
        *(f"LOST     {device}: {cause}" for device, cause in trial["devices_lost"].items()),
        *_alert_lines(trial["alerts"]),
        *_policy_lines(trial),
        "",
    ]
    if (due_s := trial["next_action_due_s"]) is not None:
        lines.append(f"The next action is due in about {due_s:.0f} s")
    lines += [_bar(share, name) for name, share in trial["states"].items()]
    if trial["outlook"]:
        lines.append("")
        if slow := trial["slow_states"]:
            likeliest = max(slow, key=slow.get)
            lines.append(f"Lately   {likeliest} ({slow[likeliest]:.0%})")
        lines.append(
            "Outlook  named the next vehicle {named} times in {turns}; "
            "chance is {by_chance:.0f}".format(**trial["tally"])
        )
        lines += [_bar(row["next"], _ahead(row)) for row in trial["outlook"]]
    return "\n".join(lines)


def _policy_lines(trial: dict[str, Any]) -> list[str]:
    signals = [
        f"{name} {value:.2g}" if value < 10 else f"{name} {value:.0f}"
        for name, value in trial["signals"].items()
        if ":" not in name
    ]
    parts = [trial["policy"], trial["automation"] and f"automation {trial['automation']}"]
    lines = {"Signals": ", ".join(signals), "Policy": ": ".join(filter(None, parts))}
    return [f"{title:<9}{text}" for title, text in lines.items() if text]


def _bar(share: float, text: str) -> str:
    return f"{share:4.0%} {'#' * round(share * _BAR_WIDTH):.<{_BAR_WIDTH}} {text}"


def _ahead(row: dict[str, Any]) -> str:
    parts = ["vehicle {vehicle:<2}"]
    if "wait_s" in row:
        parts.append("waits {wait_s:.0f} s more ({wait_low_s:.0f} to {wait_high_s:.0f})")
    if "fix" in row:
        parts.append("fix {fix:.0%}")
    if row.get("risk") is not None:
        parts.append("risk {risk:.0%}")
    return "  ".join(parts).format(**row).rstrip()


def _alert_lines(alerts: list[dict[str, Any]] | None) -> list[str]:
    from app.common.strings import clock_text, load_strings

    if not alerts:
        return [f"Alerts   {'this model raises none' if alerts is None else 'none'}"]
    strings = load_strings()
    return [
        f"ALERT {number:<3}at {clock_text(round(alert['time_s'] * 1000))}: "
        + strings(f"alert.{alert['sign']}", seconds=round(alert["level"]))
        for number, alert in list(enumerate(alerts, 1))[-_ALERTS_SHOWN:]
    ]
