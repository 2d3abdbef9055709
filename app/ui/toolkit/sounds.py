"""The original's three sounds and the probes', synthesised. A PC without audio stays silent."""

from functools import cache

import numpy as np
import pygame

from sim.core import events as ev

_RATE = 44_100
_TUNES = {  # pitch in hertz and length in seconds, note by note
    "arrival": ((880, 0.22),),
    "right": ((659, 0.11), (784, 0.11), (1047, 0.24)),
    "wrong": ((233, 0.18), (175, 0.34)),
    "cue": ((1319, 0.08), (1319, 0.08), (1319, 0.12)),
    "rating": ((523, 0.14), (392, 0.22)),
    "tone": ((2000, 0.3),),  # well apart from all the others
}


@cache
def sounds() -> dict[str, pygame.Sound]:
    """Make the sounds, or none if there is no audio device."""
    try:
        pygame.mixer.init(_RATE, -16, channels=1, buffer=512, allowedchanges=0)
        return {name: pygame.Sound(buffer=samples(name).tobytes()) for name in _TUNES}
    except pygame.error:
        return {}


def samples(name: str) -> np.ndarray:
    notes = []
    for pitch, length_s in _TUNES[name]:
        time = np.arange(int(length_s * _RATE)) / _RATE
        tone = np.sin(2 * np.pi * pitch * time) + 0.25 * np.sin(4 * np.pi * pitch * time)
        # A note that starts or stops abruptly would click.
        notes.append(tone * np.minimum(1, time / 0.005) * (1 - time / length_s) ** 2)
    return (np.concatenate(notes) * 9000).astype(np.int16)


def sound_for(event: ev.Event) -> str | None:
    match event:
        case ev.VehicleArrived(target=str()):
            return "arrival"
        case ev.SearchAnswered(correct=correct):
            return "right" if correct else "wrong"
        case ev.TargetAcquired():
            return "right"
        case ev.VehicleCued(sound=True):
            return "cue"
        case ev.RatingAsked():
            return "rating"
        case ev.StimulusShown(stimulus="tone"):
            return "tone"
    return None


def play_for(event: ev.Event) -> None:
    if sound := sounds().get(sound_for(event) or ""):
        sound.play()
