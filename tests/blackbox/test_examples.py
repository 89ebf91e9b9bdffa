"""The example clients, and the demo."""

import pty
import re
import subprocess
import sys

import pytest
import zmq
from clients import read_until, running
from rig import BUILD, PATIENCE_S, ROOT, SANITIZED, free_endpoint
from scenes import finds, frame, ula, ula_samples


def command_of(name, language):
    if language == "python" and SANITIZED:
        pytest.skip("Python cannot load a sanitized library")
    python = ["env", f"PYTHONPATH={BUILD}/python", sys.executable, ROOT / "examples" / f"{name}.py"]
    return python if language == "python" else [BUILD / f"example-{name}"]


@pytest.mark.parametrize("language", ["c", "python"])
def test_sender(start, language):
    endpoint = free_endpoint()
    daemon = start(ula(), inputs=[{"bind": endpoint}])
    subprocess.run([*command_of("sender", language), daemon.config], check=True, timeout=PATIENCE_S)
    answers = daemon.answers(10)
    assert [(a["sequence"], finds(a, 25)) for a in answers] == [(i, True) for i in range(10)]


@pytest.mark.parametrize("language", ["c", "python"])
def test_subscriber(start, language):
    endpoint = free_endpoint()
    daemon = start(ula(), outputs=[{"bind": endpoint}])
    with running(*command_of("subscriber", language), daemon.config) as subscriber:
        for _ in range(10 * PATIENCE_S):
            daemon.sender.send(b"")
            if zmq.select([subscriber.stdout], [], [], 0.1)[0]:
                break
        assert subscriber.stdout.readline() == "error: the message is empty\n"
        daemon.sender.send(frame(ula_samples(-33, snr_db=80), 7))
        assert "frame 7: -33.00\n" in subscriber.stdout


@pytest.mark.parametrize("language", ["c", "python"])
def test_estimate(language):
    printed = subprocess.check_output(command_of("estimate", language), text=True)
    assert printed == "a source at 25.0 degrees\n"


def test_the_demo_finds_every_source_and_stops():
    command = [ROOT / "examples/demo/run", BUILD, "--rate", "100", "--period", "0.48"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_S, check=True)
    summary = re.search(r"75 sources found, 0 missed, 0 extra. RMS error (\S+)", result.stdout)
    assert summary and float(summary[1]) <= 0.3, result.stdout
    address = re.search(r"Watch them at (\S+)", result.stdout)[1]
    assert f"live page: {address}" in result.stderr


def test_the_demo_stops_on_a_terminal_too():
    screen, terminal = pty.openpty()
    command = [ROOT / "examples/demo/run", BUILD, "--rate", "100", "--frames", "3"]
    with open(screen, "rb", 0) as output, open(terminal, "rb", 0):
        subprocess.run(command, stdin=terminal, stdout=terminal, timeout=PATIENCE_S, check=True)
        read_until(output, "The scene goes on")
