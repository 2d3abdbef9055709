"""Sends made-up gaze over real LSL: NAME SOURCE_ID RATE_HZ CLOCK_AHEAD_S [FILE].

The pupil channel counts the samples. FILE holds "x y", as shares of the screen; without it the
eye jumps about. The last channel is each sample's true time on the machine's own clock.
"""

import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pylsl

LABELS = ["left_x", "left_y", "left_pupil", "right_x", "right_y", "right_pupil", "true_s"]
LOOPBACK_ONLY = """
[ports]
IPv6 = disable
[multicast]
ResolveScope = machine
ListenAddress = 127.0.0.1
Interfaces = {127.0.0.1}
[lab]
KnownPeers = {127.0.0.1}
[log]
level = -2
"""


def keep_to_loopback():
    routes = Path("/proc/net/route").read_text().splitlines()[1:]
    assert not routes and "lo" in dict(socket.if_nameindex()).values(), "not isolated"
    pylsl.set_config_content(LOOPBACK_ONLY)


@contextmanager
def tracker(name, source_id="booth 1", rate_hz=250, ahead_s=0, file=""):
    """With `ahead_s`, it runs as on another PC: with another name, and another clock."""
    own = [sys.executable, "-m", __spec__.name, name, source_id, str(rate_hz), str(ahead_s), file]
    apart = ["unshare", "--uts", "--time", "--monotonic", str(ahead_s), "--fork", "--kill-child"]
    with subprocess.Popen([*(apart if ahead_s else ()), *own], stdout=subprocess.PIPE) as process:
        process.began_s = float(process.stdout.readline())  # the true time of its first sample
        try:
            yield process
        finally:
            process.kill()


def send(name, source_id, rate_hz, ahead_s, file):
    keep_to_loopback()
    if ahead_s:
        socket.sethostname("another-pc")
    info = pylsl.StreamInfo(name, "Gaze", len(LABELS), 600, "double64", source_id)
    info.set_channel_labels(LABELS)
    outlet, random = pylsl.StreamOutlet(info), np.random.default_rng(0)
    began_s, sent, place = pylsl.local_clock(), 0, (0.5, 0.5)
    print(began_s - ahead_s, flush=True)
    while True:
        time.sleep(0.004)
        numbers = np.arange(sent, (pylsl.local_clock() - began_s) * rate_hz // 1)
        with suppress(ValueError, OSError):
            x, y = map(float, Path(file).read_text().split())
            place = x, y
        if not file and sent % (rate_hz // 3) + len(numbers) >= rate_hz // 3:
            place = random.uniform(0.1, 0.9, 2)
        stamps = began_s + numbers / rate_hz
        eye = np.column_stack((random.normal(place, 0.001, (len(numbers), 2)), numbers + 1))
        if len(numbers):
            outlet.push_chunk(
                np.column_stack((eye, eye, stamps - ahead_s)).tolist(), stamps.tolist()
            )
        sent += len(numbers)


if __name__ == "__main__":
    send(*sys.argv[1:3], int(sys.argv[3]), int(sys.argv[4]), sys.argv[5])
