"""Lays the chosen trials out as a BIDS dataset, under fresh subject numbers."""

import re
import shutil
from collections import Counter, defaultdict
from pathlib import Path
from random import SystemRandom
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl

from app.analysis.conditions import protocols
from app.analysis.deposit import bids
from app.analysis.deposit.safe_files import safe_files
from app.analysis.deposit.safe_tables import KEPT_TEXT, safe_answers, safe_columns, safe_details
from app.analysis.export import codebook_table, write_csv
from app.analysis.selection import TrialSelection
from app.analysis.tables import Tables
from app.common import codebook
from app.common.codebook import Column
from app.common.errors import Refusal
from app.common.files.writing import check_free, together, writing
from app.common.paths import ASSETS
from app.common.progress import Track
from app.common.version import code_version
from app.store.reader import Reader
from app.store.sessions import SessionReader
from app.store.versions import StudyFiles, version_numbers
from app.trial.instruments import POINTER

_DESCRIPTION, _OURS = "dataset_description.json", ("code", "derivatives", "README")
_LEFT_OUT = (
    "participants' IDs, and what is drawn from them: seeds, and the order of shuffled items",
    "dates, times of day, paths, and the names of machines and streams",
    "experimenters' notes, and comments in TOML files",
    "all typed text: chat, typed answers, and every key press",
    "pictures, photographs, fonts and model files",
    "people who have withdrawn",
    "pointer motion, and the model's estimates",
)
_OWN_WORLDS = "the study's seed and every place on the map, since the worlds are drawn from IDs"
_WHOSE = {
    "participant_id": Column("text", "", "The subject."),
    "run": Column("int", "", "Which of their trials in this dataset, from 1."),
}
_EVENTS = {
    "TaskName": "reschu",
    "TaskDescription": "Supervising simulated unmanned vehicles.",
    "trial_type": {"Description": "The type of event."},
    "details": {"Description": "Its details, as JSON."},
}


def deposit(
    reader: Reader,
    chosen: TrialSelection,
    folder: Path,
    key: Path | None = None,
    force: bool = False,
    track: Track = iter,
) -> dict[str, Any]:
    """Write it whole or not at all. `key` is for the table from IDs to subject numbers."""
    folder = folder.resolve()
    _check_folder(folder, force)
    if key:
        if key.resolve().is_relative_to(folder):
            raise Refusal(f"{key}: the key must not be inside the deposit; choose another folder")
        check_free(key, force)
    dataset = _Dataset(reader, chosen)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder.parent, prefix=".deposit-") as scratch:
        dataset.write(fresh := Path(scratch, "new"), track)
        old = folder.replace(Path(scratch, "old")) if folder.exists() else None
        try:
            fresh.replace(folder)
            if key:
                with together(), writing(key) as partial:
                    write_csv(dataset.key().lazy(), partial)
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            if old:
                old.replace(folder)
            raise
    return {
        "people": len(dataset.subjects),
        "trials": len(chosen.trials),
        "left_out": dataset.left_out,
    }


def _check_folder(folder: Path, force: bool) -> None:
    """Allow an empty folder, or with `force` one that holds only an earlier deposit."""
    if folder.exists() and not folder.is_dir():
        raise Refusal(f"{folder}: is a file, not a folder")
    if names := [path.name for path in folder.glob("*")]:
        ours = r"sub-\d+|participants\.(tsv|json)|task-\w+\.json"
        others = [n for n in names if n not in (_DESCRIPTION, *_OURS) and not re.fullmatch(ours, n)]
        if others or not (folder / "derivatives" / "reschu").is_dir():
            stray = (others or names)[0]
            raise Refusal(f'{folder}: holds other files, such as "{stray}"; choose a new folder')
        if not force:
            raise Refusal(f"{folder}: holds a deposit already; add --force to replace it")


class _Dataset:
    def __init__(self, reader: Reader, chosen: TrialSelection) -> None:
        self._reader, self._trials = reader, chosen.trials
        self._tables = Tables(reader, chosen.trials)
        people = list(dict.fromkeys(trial.person for trial in chosen.trials))
        SystemRandom().shuffle(people)
        digits = max(2, len(str(len(people))))
        self.subjects = {who: f"sub-{n:0{digits}}" for n, who in enumerate(people, 1)}
        self._versions: dict[str, int] = {}  # of the study, by subject
        self._runs: dict[int, tuple[str, int]] = {}
        counts: Counter[str] = Counter()
        for trial in sorted(chosen.trials, key=lambda own: (own.step or 0, own.trial_id)):
            counts[subject := self.subjects[trial.person]] += 1
            self._runs[trial.trial_id] = subject, counts[subject]
        self._sessions = {
            t.session_id: self.subjects[t.person] for t in chosen.trials if t.session_id
        }
        stored = (protocols(reader, [own.session]) for own in self._tables.sessions)
        self._with_places = all(
            own and all(p.seeds == "same" for p in own.values()) for own in stored
        )
        self.left_out = [*_LEFT_OUT, *(() if self._with_places else [_OWN_WORLDS])]
        self.left_out += (
            [f"trials: {chosen.account()}"]
            if chosen.left_out.keys() - {"of other datasets", "not asked for"}
            else []
        )

    def key(self) -> pl.DataFrame:
        rows = [
            (subject, study, kind, who if isinstance(who, str) else f"trial {who}")
            for (study, kind, who), subject in self.subjects.items()
        ]
        return pl.DataFrame(
            rows, ["participant_id", "dataset", "kind", "participant"], orient="row"
        )

    def write(self, root: Path, track: Track) -> None:
        pieces: defaultdict[str, list[pl.DataFrame]] = defaultdict(list)
        for name, frame in self._tables.batches([*KEPT_TEXT, "events", "gaze"], track):
            if name in KEPT_TEXT:
                pieces[name].append(frame)
            elif frame.height:
                (self._write_events if name == "events" else self._write_gaze)(root, frame)
        tables = {name: pl.concat(frames) for name, frames in pieces.items()}
        tables["answers"] = safe_answers(tables["answers"], self._tables.sessions)
        tables = {
            name: self._under_subjects(name, table)
            for name, table in tables.items()
            if table.height
        }
        if "answers" in tables:
            self._write_answers(root, tables["answers"])
        self._write_measures(root / "derivatives" / "reschu", tables)
        self._write_study_files(root / "code")
        self._write_descriptions(root)

    def _stem(self, root: Path, frame: pl.DataFrame) -> Path:
        subject, run = self._runs[frame["trial_id"][0]]
        return root / subject / "beh" / f"{subject}_task-reschu_run-{run:02}"

    def _write_events(self, root: Path, events: pl.DataFrame) -> None:
        details = [safe_details(own, self._with_places) for own in events["data"]]
        table = events.select(
            "actor", "vehicle", "assisted", onset="time_s", duration=pl.lit(0), trial_type="type"
        ).with_columns(details=pl.Series(details, dtype=pl.String))
        stem, first = self._stem(root, events), ["onset", "duration", "trial_type"]
        bids.write(
            stem.with_name(f"{stem.name}_events.tsv"), table.select(*first, pl.exclude(first))
        )

    def _write_gaze(self, root: Path, gaze: pl.DataFrame) -> None:
        notes = self._reader.rows("notes", gaze["trial_id"][0])
        about = next(note.data for note in notes if note.kind == "gaze")
        if about["stream"] != POINTER and gaze["time_s"].n_unique() > 1:
            bids.write_gaze(self._stem(root, gaze), gaze, about)

    def _under_subjects(self, name: str, table: pl.DataFrame) -> pl.DataFrame:
        """Put subject and run in place of the database's numbers, which tell who came first."""
        if name == "trials":
            runs_by_uid = {
                t.uid: "{}_run-{:02}".format(*self._runs[t.trial_id]) for t in self._trials
            }
            donor = pl.col("yoked_to").replace_strict(runs_by_uid, default="not in this deposit")
            table = table.with_columns(
                yoked_to=pl.when(pl.col("yoked_to").is_not_null()).then(donor)
            )
        table = safe_columns(name, table, self._with_places)
        is_of_trials = name not in ("answers", "scores", "gaze_checks")
        subjects = {k: own[0] for k, own in self._runs.items()} if is_of_trials else self._sessions
        whose = [
            pl.col("trial_id" if is_of_trials else "session_id")
            .replace_strict(subjects)
            .alias("participant_id")
        ]
        if "trial_id" in table.columns:
            runs = {trial_id: run for trial_id, (_, run) in self._runs.items()}
            whose.append(
                pl.col("trial_id")
                .replace_strict(runs, default=None, return_dtype=pl.Int64)
                .alias("run")
            )
        table = table.select(*whose, pl.exclude("trial_id", "session_id"))
        return table.sort(table.columns[: 1 + is_of_trials], maintain_order=True)

    def _columns(self, name: str) -> dict[str, Column]:
        return _WHOSE | codebook.columns(name, self._tables.factors)

    def _write_answers(self, root: Path, answers: pl.DataFrame) -> None:
        taken = {"reschu"}
        for number, ((name,), own) in enumerate(
            answers.sort("questionnaire", maintain_order=True).group_by(
                "questionnaire", maintain_order=True
            ),
            1,
        ):
            label = re.sub("[^a-z0-9]", "", str(name).lower())[:40]
            taken.add(label := label if label and label not in taken else f"{label}form{number}")
            columns = [column for column in own.columns if column != "participant_id"]
            sidecar = {"TaskName": name} | bids.described(self._columns("answers"), columns)
            bids.write(root / f"task-{label}_beh.json", sidecar)
            for (subject,), rows in own.group_by("participant_id"):
                bids.write(
                    root / subject / "beh" / f"{subject}_task-{label}_beh.tsv", rows.select(columns)
                )

    def _write_measures(self, folder: Path, tables: dict[str, pl.DataFrame]) -> None:
        for name, table in tables.items():
            bids.write(folder / f"{name}.tsv", table)
        book = {
            name: {c: self._columns(name)[c] for c in own.columns} for name, own in tables.items()
        }
        bids.write(folder / "codebook.tsv", codebook_table(book).collect())
        bids.write(folder / _DESCRIPTION, _description("Measures from RESCHU", "derivative"))

    def _write_study_files(self, folder: Path) -> None:
        stored, versions = SessionReader(self._reader.connection), dict[int, StudyFiles]()
        sessions = sorted(
            (own.session for own in self._tables.sessions), key=lambda s: s.started_utc
        )
        in_turn = list(map(stored.files, sessions))
        for session, files, number in zip(sessions, in_turn, version_numbers(in_turn), strict=True):
            versions.setdefault(number, files)
            self._versions[self._sessions[session.session_id]] = number
        ids = {trial.participant for trial in self._reader.usable_trials if trial.participant}
        for number, files in versions.items():
            for name, text in safe_files(files, ids):
                bids.write(folder / (f"version-{number}" if len(versions) > 1 else "") / name, text)

    def _write_descriptions(self, root: Path) -> None:
        kinds = [(subject, kind) for (_, kind, _), subject in self.subjects.items()]
        is_synthetic = any(kind == "simulated" for _, kind in kinds)
        name = "A study with RESCHU" + (" (synthetic data)" if is_synthetic else "")
        bids.write(root / _DESCRIPTION, _description(name, "raw"))
        people = pl.DataFrame(kinds, ["participant_id", "kind"], orient="row")
        about = {"kind": {"Description": "real, pilot, or simulated: played by a program."}}
        if len(set(self._versions.values())) > 1:
            had = pl.col("participant_id").replace_strict(self._versions, default=None)
            people = people.with_columns(study_version=had)
            about["study_version"] = {"Description": "Which version in the folder code they had."}
        bids.write(root / "participants.tsv", people)
        bids.write(root / "participants.json", about)
        columns = bids.described(codebook.columns("events"), ("actor", "vehicle", "assisted"))
        bids.write(root / "task-reschu_events.json", _EVENTS | columns)
        readme = (
            (ASSETS / "report" / "deposit.txt")
            .read_text("utf-8")
            .format(
                synthetic="SYNTHETIC DATA: a program played some or all of these trials.\n\n"
                if is_synthetic
                else "",
                people=len(self.subjects),
                trials=len(self._trials),
                version=code_version(),
                left_out="\n".join(f"- {what}" for what in self.left_out),
            )
        )
        bids.write(root / "README", readme)


def _description(name: str, kind: str) -> dict[str, Any]:
    by = [{"Name": "reschu", "Version": code_version()}]
    return {"Name": name, "BIDSVersion": bids.VERSION, "DatasetType": kind, "GeneratedBy": by}
