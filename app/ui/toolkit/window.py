"""The one window, and the stamping of its inputs."""

import ctypes
import os
import platform
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from time import perf_counter_ns
from typing import Self

import pygame

from app.common.errors import Refusal
from app.common.paths import ASSETS
from app.ui.toolkit.inputs import Input, Kind
from app.ui.toolkit.keys import is_on_pad, shortcut_for
from app.ui.toolkit.sending import send_areas

SMALLEST, LARGEST = (640, 400), (8192, 4608)
_DESKTOP_SHARE = 0.9  # leaves room for the title bar and the task bar
_EXTENDED_STYLE, _NO_ACTIVATE = -20, 0x0800_0000  # GWL_EXSTYLE and WS_EX_NOACTIVATE
_BUTTONS = {1: "left", 2: "middle", 3: "right"}
_WHEEL_BUTTONS = (4, 5)  # pygame reports each wheel step again as one of these
_REPEATING = ("backspace", "delete", "left", "right", "up", "down")
_REPEAT_AFTER_NS, _REPEAT_EVERY_NS = 400_000_000, 35_000_000
_PLAIN_KINDS: dict[int, Kind] = {
    pygame.QUIT: "close",
    pygame.WINDOWFOCUSLOST: "focus_lost",
    pygame.WINDOWFOCUSGAINED: "focus_gained",
}


class Window:
    def __init__(
        self, size: tuple[int, int] | None = None, fullscreen: bool = False, monitor: int = 1
    ) -> None:
        _start_video()
        self.inputs: deque[Input] = deque()
        self.resized = False  # and so has lost what was drawn
        self._pointer = (0, 0)
        self._crosshair = False
        self._is_exposed = True  # the display has lost some of what was sent
        self._held: Input | None = None  # with the time at which it next repeats
        self._takes_text, self._caret_px = True, pygame.Rect()
        self.on_press: Callable[[Input], None] | None = None  # hears at once, even in mid-frame
        self.last_press: Input | None = None  # of those that a screen has been given
        self._open(size, fullscreen, monitor)

    def _open(self, size: tuple[int, int] | None, fullscreen: bool, monitor: int) -> None:
        desktops = pygame.display.get_desktop_sizes()
        if not 1 <= monitor <= len(desktops):
            raise Refusal(f"there is no monitor {monitor}; this PC has {len(desktops)}")
        width, height = desktops[monitor - 1]
        if fullscreen:
            size = width, height
        elif size is None:
            shrink = _DESKTOP_SHARE * min(width / 1620, height / 980)
            size = round(1620 * shrink), round(980 * shrink)
        centred = pygame.WINDOWPOS_CENTERED | (monitor - 1)  # SDL_WINDOWPOS_CENTERED_DISPLAY
        self._window = pygame.Window(
            "RESCHU",
            size,
            (centred, centred),
            resizable=True,
            allow_high_dpi=True,
            fullscreen_desktop=fullscreen,
        )
        self._window.minimum_size = SMALLEST
        self._desktop = width, height
        self._placing = {"fullscreen": fullscreen, "monitor": monitor}
        self._window.set_icon(pygame.image.load(ASSETS / "icon.png"))
        self._monitor_at: tuple[int, int] | None = None
        self._density = self._window.get_surface().width / self._window.size[0]

    @contextmanager
    def placed(self, fullscreen: bool, monitor: int) -> Iterator[None]:
        """Be on that monitor for a while, and then as before."""
        was = self._window.size, bool(self._placing["fullscreen"]), self._placing["monitor"]
        if (fullscreen, monitor) == was[1:]:
            yield
            return
        self._reopen(None, fullscreen, monitor)
        try:
            yield
        finally:
            self._reopen(*was)

    def filling_its_monitor(self) -> AbstractContextManager[None]:
        return self.placed(True, self._placing["monitor"])

    def _reopen(self, size: tuple[int, int] | None, fullscreen: bool, monitor: int) -> None:
        old = self._window
        self._open(size, fullscreen, monitor)
        old.destroy()
        self._window.focus()

    def keep_out_of_focus(self) -> None:
        """On Windows, even a click then leaves the keyboard with the participant's window."""
        self._window.title = "RESCHU live view"
        if sys.platform == "win32":
            user, handle = ctypes.windll.user32, ctypes.c_void_p(self._window.handle)
            style = user.GetWindowLongW(handle, _EXTENDED_STYLE)
            user.SetWindowLongW(handle, _EXTENDED_STYLE, style | _NO_ACTIVATE)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._window.destroy()
        pygame.display.quit()

    @property
    def surface(self) -> pygame.Surface:
        surface = self._window.get_surface()
        # On a high-density screen SDL reports the pointer in points, not pixels.
        self._density = surface.width / self._window.size[0]
        return surface

    @property
    def desktop_px(self) -> tuple[int, int]:
        density = self._density
        return round(self._desktop[0] * density), round(self._desktop[1] * density)

    @property
    def pointer_px(self) -> tuple[int, int]:
        return self._pointer

    @property
    def place_px(self) -> tuple[float, float]:
        """Its top left corner, from that of the monitor that it was opened on."""
        if self._placing["fullscreen"]:
            return 0, 0
        if self._monitor_at is None:
            # pygame does not say where a monitor is, but SDL centres a new window on it.
            centred = pygame.WINDOWPOS_CENTERED | (self._placing["monitor"] - 1)
            probe = pygame.Window(
                "", self._desktop, (centred, centred), hidden=True, borderless=True
            )
            self._monitor_at = probe.position
            probe.destroy()
        (x, y), (left, top) = self._window.position, self._monitor_at
        return (x - left) * self._density, (y - top) * self._density

    def describe(self) -> dict[str, object]:
        return self._placing | {
            "desktop": self.desktop_px,
            "driver": pygame.display.get_driver(),
            "system": platform.platform(),
            "pixels_per_point": self._density,
        }

    def areas_to_send(self, changed: Sequence[pygame.Rect] | None) -> list[pygame.Rect]:
        """Give what the display lacks, when a frame has changed those areas; None is all of it."""
        whole = self._window.get_surface().get_rect()
        if changed is None or self._is_exposed or self.resized:
            return [whole]
        return [part for area in changed if (part := area.clip(whole))]

    def show(self, crosshair: bool, changed: Sequence[pygame.Rect] | None = None) -> None:
        send_areas(self._window, self.areas_to_send(changed))
        self._is_exposed = False
        if crosshair != self._crosshair and pygame.display.get_driver() != "dummy":
            self._crosshair = crosshair
            cursor = pygame.SYSTEM_CURSOR_CROSSHAIR if crosshair else pygame.SYSTEM_CURSOR_ARROW
            pygame.mouse.set_cursor(cursor)

    def set_typing(self, takes_text: bool, caret_px: pygame.Rect | None) -> None:
        """Turn text input on or off, since an input method swallows keys, and place its choices."""
        if takes_text != self._takes_text:
            self._takes_text = takes_text
            (pygame.key.start_text_input if takes_text else pygame.key.stop_text_input)()
        if caret_px and caret_px != self._caret_px:
            self._caret_px = caret_px
            pygame.key.set_text_input_rect([round(side / self._density) for side in caret_px])

    def listen(self) -> None:
        """Stamp and queue whatever has arrived.

        SDL keeps no arrival times, so a stamp is only as good as the gap between these calls.
        """
        events = pygame.event.get()
        clock_ns = perf_counter_ns()
        for event in events:
            for given in self._translate(event, clock_ns):
                self.inputs.append(given)
                if self.on_press and given.kind in ("mouse_down", "key_down"):
                    self.on_press(given)
                if given.kind == "key_down" and given.key in _REPEATING:
                    self._held = given._replace(
                        kind="key_held", clock_ns=clock_ns + _REPEAT_AFTER_NS
                    )
                elif given.kind in ("key_down", "key_up", "focus_lost"):
                    self._held = None
        # SDL repeats typed text, but pygame drops the repeats of keys.
        if self._held and clock_ns >= self._held.clock_ns:
            self.inputs.append(self._held._replace(clock_ns=clock_ns))
            self._held = self._held._replace(clock_ns=clock_ns + _REPEAT_EVERY_NS)

    def _translate(self, event: pygame.Event, clock_ns: int) -> list[Input]:
        if hasattr(event, "pos"):
            density = self._density
            self._pointer = int(event.pos[0] * density), int(event.pos[1] * density)
        here = Input("motion", clock_ns, self._pointer)
        match event.type:
            case pygame.MOUSEMOTION:
                return [here]
            case pygame.MOUSEBUTTONDOWN | pygame.MOUSEBUTTONUP if (
                event.button not in _WHEEL_BUTTONS
            ):
                kind: Kind = "mouse_down" if event.type == pygame.MOUSEBUTTONDOWN else "mouse_up"
                return [here._replace(kind=kind, button=_BUTTONS.get(event.button, "extra"))]
            case pygame.MOUSEWHEEL:
                flipped = bool(getattr(event, "flipped", False))
                x, y = (-event.x, -event.y) if flipped else (event.x, event.y)
                step = here._replace(
                    kind="wheel", button="up" if y > 0 else "down", flipped=flipped
                )
                sideways = step._replace(button="right" if x > 0 else "left")
                return [step] * abs(y) + [sideways] * abs(x)
            case pygame.KEYDOWN | pygame.KEYUP:
                return [_key(event, here)]
            case pygame.DROPFILE:
                return [here._replace(kind="file", key=event.file)]
            case pygame.WINDOWSIZECHANGED:
                self.resized = True
            case pygame.WINDOWEXPOSED:
                self._is_exposed = True
            case pygame.TEXTINPUT:
                return [here._replace(kind="text", key=event.text)]
            case pygame.TEXTEDITING:
                return [here._replace(kind="composing", key=event.text)]
        return [here._replace(kind=_PLAIN_KINDS[event.type])] if event.type in _PLAIN_KINDS else []


def _key(event: pygame.Event, here: Input) -> Input:
    name = pygame.key.name(event.key, use_compat=False).lower() or f"#{event.key}"
    scancode, ctrl = getattr(event, "scancode", 0), bool(event.mod & pygame.KMOD_CTRL)
    shift = bool(event.mod & pygame.KMOD_SHIFT)
    # The right Alt key is AltGr on most layouts. It reaches SDL as itself, as Mode, or with Ctrl.
    right_alt = bool(event.mod & (pygame.KMOD_RALT | pygame.KMOD_MODE))
    return here._replace(
        kind="key_down" if event.type == pygame.KEYDOWN else "key_up",
        key=name,
        alt=right_alt or (bool(event.mod & pygame.KMOD_LALT) and not ctrl),
        ctrl_shift=ctrl and shift,
        shift=shift,
        ctrl=(ctrl and not (right_alt or event.mod & pygame.KMOD_LALT))
        or bool(event.mod & pygame.KMOD_GUI),
        shortcut=shortcut_for(name, scancode),
        may_type=right_alt or is_on_pad(scancode),
    )


def _start_video() -> None:
    for hint, value in {
        "SDL_IME_SHOW_UI": "1",  # or an input method's list of choices would not show
        "SDL_MAC_CTRL_CLICK_EMULATE_RIGHT_CLICK": "1",  # for a mouse with one button
        "SDL_WINDOWS_DPI_AWARENESS": "permonitorv2",  # or Windows would stretch and blur it
        "SDL_MOUSE_FOCUS_CLICKTHROUGH": "1",  # or the click that brings focus would be lost
        "SDL_NO_SIGNAL_HANDLERS": "1",  # or a kill would only open the "end now?" question
        "SDL_VIDEO_MINIMIZE_ON_FOCUS_LOSS": "0",
    }.items():
        os.environ.setdefault(hint, value)
    try:
        pygame.display.init()
    except pygame.error as error:
        raise Refusal(f"no window can be opened: {error}") from error
    driver = pygame.display.get_driver()
    if driver in ("offscreen", "dummy") and "SDL_VIDEODRIVER" not in os.environ:
        raise Refusal("no window can be opened: there is no display; `reschu simulate` needs none")
    if driver == "x11":
        # Frames are drawn in software. Sending them through OpenGL as well can cost 10 ms each.
        os.environ.setdefault("SDL_FRAMEBUFFER_ACCELERATION", "0")
    pygame.font.init()
    # The writer and the picture thread may otherwise keep a click waiting for 5 ms.
    sys.setswitchinterval(0.0005)
