"""The fixtures that each folder of tests names in its conftest.py."""

import tempfile
from pathlib import Path

import pytest
from rig import Daemon, Peers


@pytest.fixture
def peers():
    opened = Peers()
    yield opened
    opened.close()


@pytest.fixture
def start(peers):
    """Starts a `Daemon` from arrays and settings. One that still runs when the test ends has to
    stop cleanly, which is also when a sanitizer reports."""
    daemons = []

    def start_daemon(*arrays, **settings):
        folder = Path(root) / str(len(daemons))
        folder.mkdir()
        daemons.append(Daemon(folder, peers, *arrays, **settings))
        daemons[-1].await_notice("READY=1")
        return daemons[-1]

    # pytest's own folders can be too deep for the path of a socket.
    with tempfile.TemporaryDirectory(prefix="doad") as root:
        yield start_daemon
        try:
            for daemon in daemons:
                assert daemon.process.returncode is not None or daemon.stop() == 0, daemon.log()
        finally:
            for daemon in daemons:
                daemon.close()
