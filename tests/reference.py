"""Writes the manual's reference tables from the code: `python -m tests.reference`."""

import re

import typer

from app import api
from app.cli.main import cli
from app.common import codebook
from app.common.catalogue import POLICIES
from app.common.files.reading import read_toml
from app.common.paths import ASSETS
from app.trial.signal_names import MEANINGS
from tests.manual import DOCS


def commands(group=None):
    """Yield each command's full name, and the first paragraph of its help."""
    for name, command in (group or typer.main.get_command(cli)).commands.items():
        if hasattr(command, "commands"):
            yield from ((f"{name} {inner}", job) for inner, job in commands(command))
        else:
            yield name, " ".join(command.help.split("\n\n")[0].split())


def _measures(part):
    for name, (_, unit, meaning) in read_toml(ASSETS / "codebook.toml")["shared"][part].items():
        yield name, unit, meaning


def _outcomes():
    rows = api.feature_columns().select("column", "meaning").rows()
    return (row for row in rows if row[0].startswith("y_"))


def _policies():
    return ((file.stem, read_toml(file)["description"]) for file in sorted(POLICIES.glob("*.toml")))


TABLES = {
    "commands": ("Command | Job", commands),
    "measures": ("Column | Unit | Meaning", lambda: _measures("measures")),
    "mission": ("Column | Unit | Meaning", lambda: _measures("mission")),
    "outcomes": ("Column | Meaning", _outcomes),
    "policies": ("Policy | What it does", _policies),
    "signals": ("Signal | Meaning", MEANINGS.items),
    "tables": ("Table | Holds", lambda: ((n, codebook.about(n)) for n in codebook.table_names())),
}


def with_tables(page):
    def table(marked):
        heads, rows = TABLES[marked[1]]
        lines = [f"| {heads} |", "|---" * (heads.count("|") + 1) + "|"]
        lines += (f"| `{name}` | {' | '.join(cells)} |" for name, *cells in rows())
        return "\n".join([f"<!-- generated: {marked[1]} -->", "", *lines, "", "<!-- end -->"])

    return re.sub(r"(?s)<!-- generated: (\w+) -->.*?<!-- end -->", table, page)


if __name__ == "__main__":
    for path in DOCS.glob("*.md"):
        path.write_text(with_tables(path.read_text("utf-8")), "utf-8", newline="\n")
