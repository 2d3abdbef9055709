"""Lets the experimenter pick a file, in pygame_gui's dialog."""

import locale
from pathlib import Path

import pygame
import pygame_gui

from app.ui.toolkit import theme
from app.ui.toolkit.window import Window

_COLOURS = {
    "normal_bg": "#dae6f3", "hovered_bg": "#c5d8ec", "dark_bg": "#f8f8f8", "disabled_bg": "#eeeeee",
    "selected_bg": "#2460a8", "active_bg": "#2460a8", "normal_border": "#9fb3c8",
    "normal_text": "#22262c", "hovered_text": "#22262c", "text_cursor": "#22262c",
    "selected_text": "#ffffff",
}  # fmt: skip
_THEMED = ("defaults", "file_dialog.#file_display_list.#file_list_item")
_HEIGHT = 720  # it is drawn at this size, and scaled to the window


def choose_file(window: Window, title: str, start: Path, suffix: str) -> str | None:
    """Run until a file is picked, or give None. It reads pygame's events itself."""
    scale = _HEIGHT / window.size_in_points[1]
    canvas, clock = pygame.Surface((scale * window.size_in_points[0], _HEIGHT)), pygame.Clock()
    manager = pygame_gui.UIManager(canvas.size, {name: {"colours": _COLOURS} for name in _THEMED})
    manager.mouse_pos_scale_factor = [scale, scale]
    was = locale.setlocale(locale.LC_ALL)  # the dialog changes it for the whole program
    area = canvas.get_rect().scale_by(0.8)
    dialog = pygame_gui.windows.UIFileDialog(
        area, manager, title, {suffix}, str(start), allow_existing_files_only=True
    )
    locale.setlocale(locale.LC_ALL, was)
    dialog.delete_button.kill()  # type: ignore[no-untyped-call]
    while True:
        for event in pygame.event.get():
            manager.process_events(event)
            if event.type == pygame_gui.UI_FILE_DIALOG_PATH_PICKED:
                return str(event.text)
            if event.type in (pygame.QUIT, pygame_gui.UI_WINDOW_CLOSE):
                return None
        manager.update(clock.tick(60) / 1000)
        canvas.fill(theme.BACKGROUND)
        manager.draw_ui(canvas)
        window.surface.blit(pygame.transform.smoothscale(canvas, window.surface.size))
        window.show(crosshair=False)
