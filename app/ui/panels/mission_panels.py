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
    if isinstance(ui.trial.config.model.parameters, OwnModel):
        return OwnModelPanel(ui)
    if ui.trial.config.model.has_outlook:
        return (OutlookLecturePanel if is_large else OutlookPanel)(ui)
    return (LecturePanel if is_large else InferencePanel)(ui)
