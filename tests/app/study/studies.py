"""Small studies, written to disk and rehearsed."""

from app.study.admission import SessionRequest
from app.study.presenter import Rehearsal, Stopped
from app.study.session import Session
from app.study.study import Study

TWO_BY_THREE = """
name = "design"
[[factors]]
name = "advice"
varies = "within"
levels = [{ name = "off" }, { name = "on", assistant = "expert", show_inference = true }]
[[factors]]
name = "hazards"
varies = "within"
levels = [
    { name = "few", settings.hazards.count = 2 },
    { name = "some", settings.hazards.count = 6 },
    { name = "many", settings.hazards.count = 12 },
]
[[steps]]
type = "trial"
per_condition = true
scenario = "pickett"
duration_s = 5
"""
SHORT = """
name = "short"
[[steps]]
type = "information"
text = "Hello."
[[steps]]
type = "consent"
text = "Will you?"
[[steps]]
type = "trial"
scenario = "mit-1"
duration_s = 5
[[steps]]
type = "questionnaire"
questionnaire = "nasa-tlx"
"""


class LeavesAtOnce(Rehearsal):
    def mission(self, step, config):
        raise Stopped


def write_study(folder, text):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "study.toml").write_bytes(text.encode())
    return Study(folder / "study.toml")


def rehearse(study, database, participant, presenter=None, kind="simulated", **request):
    told = []
    presenter = presenter or Rehearsal(database, participant)
    return Session(
        study, SessionRequest(participant, kind, **request), database, presenter, told.append
    ).run(), told
