"""The panels of a mission, live or replayed. A new one goes here, with its place in `layout`."""

from app.models.own_model import OwnModel
from app.ui.panels.base import Panel, UiContext
from app.ui.panels.board import BoardPanel
from app.ui.panels.camera import CameraPanel
from app.ui.panels.inference import InferencePanel
from app.ui.panels.lecture import LecturePanel, OutlookLecturePanel
from app.ui.panels.map import MapPanel
from app.ui.panels.outlook import OutlookPanel
from app.ui.panels.own_model import OwnModelPanel
from app.ui.panels.sidebar import SidebarPanel
from app.ui.panels.timeline import TimelinePanel


class MissionPanels:
    def __init__(self, ui: UiContext) -> None:
        self.camera, self.board = CameraPanel(ui), BoardPanel(ui)
        self.sidebar, self.map = SidebarPanel(ui), MapPanel(ui)
        self.all: list[Panel] = [self.camera, self.board, self.sidebar, TimelinePanel(ui), self.map]


def inference_panel(ui: UiContext, is_large: bool = False) -> InferencePanel:
    """Make the panel that suits the trial's model."""
    model = ui.trial.config.model
    if is_large and (model.has_outlook or model.state_names):
        return (OutlookLecturePanel if model.has_outlook else LecturePanel)(ui)
    if isinstance(model.parameters, OwnModel):
        return OwnModelPanel(ui)
    return (OutlookPanel if model.has_outlook else InferencePanel)(ui)
