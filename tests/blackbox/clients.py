"""doactl from outside: what it sends, what it prints, and what it refuses."""

import contextlib
import functools
import os
import pty
import subprocess
import threading
from types import SimpleNamespace

import numpy as np
import zmq
from rig import BUILD, PATIENCE_S, free_endpoint, parse_json, run, write_config
from scenes import HEADER

FIELDS = "kind type layout array_id channels snapshots _ sequence time_ns frequency_hz rate_hz tag"
NUMBERS = ["<f4", "<f8", "<i2", "i1", "u1", "<f4", "<i2", "<i4"]


def unpack(message):
    """Each frame's header fields, and its `samples` as (channels, snapshots)."""
    at = 0
    while at < len(message):
        values = HEADER.unpack_from(message, at)[2:]
        frame = SimpleNamespace(**dict(zip(FIELDS.split(), values, strict=True)))
        length, parts = frame.channels if frame.kind else frame.snapshots, 1 + (frame.type < 5)
        count = frame.channels * length * parts
        numbers = np.frombuffer(message, NUMBERS[frame.type], count, at + HEADER.size)
        at += HEADER.size + numbers.nbytes
        flat = numbers.reshape(-1, parts) @ np.array([1, 1j][:parts])
        frame.samples = flat.reshape(frame.channels, length, order="F" if frame.layout else "C")
        yield frame


@contextlib.contextmanager
def running(*command, **options):
    """A program in the background, which ends with the block at the latest. It is also killed after
    a long time, so that a test which reads its output fails rather than hangs."""
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **options}
    with subprocess.Popen(list(map(str, command)), **streams) as process:
        deadline = threading.Timer(5 * PATIENCE_S, process.kill)
        deadline.start()
        try:
            yield process
        finally:
            deadline.cancel()
            process.kill()


def doactl_running(*arguments, **options):
    return running(BUILD / "doactl", *arguments, **options)


def output_of(command, config, *arguments, **options):
    """The JSON lines of a doactl command that succeeds."""
    result = run("doactl", command, "-c", config, *arguments, **options)
    assert result.returncode == 0, result.stderr
    return [parse_json(line) for line in result.stdout.splitlines()]


def refusal_of(command, config, *arguments, **options):
    """The message of a doactl command that is given bad input. It leaves out the config's folder,
    which is named after the test and so may hold the very word that the test looks for."""
    result = run("doactl", command, "-c", config, *arguments, **options)
    assert (result.returncode, result.stdout) == (2, ""), result
    return result.stderr.replace(f"{config.parent}/", "")


def frames_sent(peers, folder, array, command, *arguments, count=1, **options):
    """The frames that a doactl command sends, where there should be `count`."""
    endpoint = free_endpoint()
    sink = peers.open(zmq.PULL, bind=endpoint)
    config = write_config(folder / "sink.json", array, inputs=[{"bind": endpoint}])
    output_of(command, config, *arguments, **options)
    frames = []
    while len(frames) < count or sink.poll(0):
        frames += unpack(sink.recv())
    assert [frame.sequence for frame in frames] == list(range(count))
    return frames


def read_until(screen, text):
    """What a terminal shows up to the time at which this text has appeared."""
    shown = b""
    while text.encode() not in shown:
        assert zmq.select([screen], [], [], PATIENCE_S)[0], shown
        shown += screen.read(65536)
    return shown.decode(errors="replace")


@contextlib.contextmanager
def on_terminal(*arguments, stream="stdout"):
    """Runs doactl, and gives a function that reads its terminal until a text has appeared."""
    screen, terminal = pty.openpty()
    with open(screen, "rb", 0) as output, doactl_running(*arguments, **{stream: terminal}):
        os.close(terminal)
        yield functools.partial(read_until, output)
