"""Reads the lines of a text log written by the 2015 Duke fork of the Java RESCHU."""

import re
from pathlib import Path
from typing import NamedTuple

from app.common.errors import Refusal
from app.common.files.reading import read_text
from sim.core.geometry import Point
from sim.core.scenario import MAX_VEHICLES

END = 92
_VEHICLE_CODES = {*range(11, 18), *range(21, 29), *range(41, 45), *range(51, 56), 101, 103, 104}
_CODES = _VEHICLE_CODES | {31, 32, 33, 61, 62, 91, END, 102}
_DAY_MS = 24 * 3600 * 1000
_MAX_LINE_LENGTH, _FURTHEST_CELLS = 1000, 100_000

_HEADER = re.compile(r"time\s*/\s*invoker\s*/\s*type\s*/\s*vidx", re.IGNORECASE)
_SEPARATOR = re.compile(r"[,;\t|]")
_TIME = re.compile(r"(\d\d?):(\d\d):(\d\d):(\d{1,3})")
_PADDING = " \t\"'\xa0"


class Line(NamedTuple):
    number: int  # in the file
    clock_ms: int  # from the midnight before the first line
    code: int
    vehicle: int
    text: str
    place: Point


def read_lines(path: Path) -> list[Line]:
    """The lines up to and including the end line. What follows it is not part of the mission."""
    rows = read_text(path).split("\n")
    headers = [index for index, row in enumerate(rows) if _HEADER.search(row[:_MAX_LINE_LENGTH])]
    if not headers:
        raise Refusal(f'{path}: is not a RESCHU log: it has no "Time / Invoker / Type" header')
    if len(headers) > 1:
        raise Refusal(f"{path}: line {headers[1] + 1}: a second log begins; split the file there")
    if "coordinate" in rows[headers[0]].lower():
        raise Refusal(f"{path}: is a log of the RESCHU-SA fork, whose codes mean other things")

    lines: list[Line] = []
    for number, row in enumerate(rows[headers[0] + 1 :], headers[0] + 2):
        if not row.strip(_PADDING + ",;|\x00\x1a"):
            continue
        try:
            line = _parse(number, row)
        except ValueError as error:
            if number == len(rows):
                break  # it has no line ending: the program stopped while writing it
            raise Refusal(f"{path}: line {number}: {error}") from error
        if lines and line.clock_ms < lines[-1].clock_ms - _DAY_MS // 2:
            line = line._replace(clock_ms=line.clock_ms + _DAY_MS)
        lines.append(line)
        if line.code == END:
            break
    return lines


def _parse(number: int, row: str) -> Line:
    if len(row) > _MAX_LINE_LENGTH:
        raise ValueError(f"is longer than the limit of {_MAX_LINE_LENGTH} characters")
    # The text may itself hold separators, so the other fields are counted from both ends.
    fields = [field.strip(_PADDING) for field in _SEPARATOR.split(row.strip(_PADDING + ",;|"))]
    time = _TIME.fullmatch(fields[0])
    if len(fields) < 7 or not time:
        raise ValueError("should be time (HH:MM:SS:ms), invoker, code, vehicle, text, x, y")
    try:
        code, vehicle, x, y = (int(field) for field in (*fields[2:4], *fields[-2:]))
    except ValueError:
        raise ValueError("code, vehicle, x and y should be whole numbers") from None
    if code not in _CODES:
        raise ValueError(f"code {code} belongs to another fork; only Duke 2015 logs are read")
    if code in _VEHICLE_CODES and not 1 <= vehicle <= MAX_VEHICLES:
        raise ValueError(f"vehicle {vehicle} is not between 1 and {MAX_VEHICLES}")
    if max(abs(x), abs(y)) > _FURTHEST_CELLS:
        raise ValueError("x and y lie far off the map")
    hours, minutes, seconds, milliseconds = map(int, time.groups())  # ":80" is 80 ms, not 800
    if hours > 23 or minutes > 59 or seconds > 59:
        raise ValueError(f"{fields[0]} is not a time of day")
    clock_ms = ((hours * 60 + minutes) * 60 + seconds) * 1000 + milliseconds
    return Line(number, clock_ms, code, vehicle, ";".join(fields[4:-2]).lower(), Point(x, y))
