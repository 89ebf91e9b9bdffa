"""A live KrakenSDR, played by a stand-in that is as strict and as frail as Heimdall."""

import contextlib
import signal
import socket
import struct
import threading
import time

import pytest
from clients import doactl_running, output_of, refusal_of
from recordings import heimdall
from rig import PATIENCE_S, free_endpoint, parse_json, run, write_config
from scenes import CARRIER_HZ, finds, ula

STOCK_HZ = 700_000_000
GAIN_OFFSETS = range(108, 128, 4)


class Heimdall:
    """Serves one client on each port. A command shows three frames after it was given."""

    def __init__(self, carrier_hz=STOCK_HZ, obeys=True, snapshots=512):
        self.settings = {"at_40": int(carrier_hz)}
        self.obeys, self.snapshots = obeys, snapshots
        self.commands, self.last_words = [], None
        self.requested, self.may_answer = threading.Event(), threading.Event()
        self.may_answer.set()
        self.ports = [socket.create_server(("127.0.0.1", 0)) for _ in range(2)]
        data, control = (port.getsockname()[1] for port in self.ports)
        self.arguments = "--control-port", control, f"heimdall://127.0.0.1:{data}"
        self.threads = [threading.Thread(target=job) for job in (self._stream, self._control)]

    def _stream(self):
        queued = [self.settings] * 3
        # The real one dies of a send that fails, which leaves no last words here.
        with contextlib.suppress(OSError), self.ports[0].accept()[0] as client:
            expected = b"streaming"
            while (words := client.recv(1024)) == expected:
                self.requested.set()
                self.may_answer.wait(PATIENCE_S)
                queued.append(self.settings)
                frame = heimdall(25, self.snapshots, **queued.pop(0))
                client.sendall(frame[:1024])
                client.sendall(frame[1024:])
                expected = b"IQDownload"
            self.last_words = words

    def _control(self):
        with contextlib.suppress(OSError), self.ports[1].accept()[0] as client:
            while len(message := client.recv(128)) == 128:
                self.commands.append(message[:4].decode())
                if message[:4] == b"EXIT":
                    return
                if self.obeys and message[:4] == b"FREQ":
                    self.settings = self.settings | {
                        "at_40": struct.unpack_from("<Q", message, 4)[0]
                    }
                if self.obeys and message[:4] == b"GAIN":
                    gains = zip(GAIN_OFFSETS, struct.unpack_from("<5I", message, 4), strict=True)
                    self.settings = self.settings | {f"at_{at}": gain for at, gain in gains}
                client.sendall(b"FNSD".ljust(128, b"\0"))

    def __enter__(self):
        for thread in self.threads:
            thread.start()
        return self

    def __exit__(self, *_):
        self.may_answer.set()
        for port, thread in zip(self.ports, self.threads, strict=True):
            port.shutdown(socket.SHUT_RDWR)
            thread.join()
            port.close()


@pytest.fixture
def config(tmp_path):
    return write_config(tmp_path / "doad.json", ula(5))


def test_it_is_tuned_and_no_frame_from_before_is_used(config):
    with Heimdall() as server:
        result = run(
            "doactl", "estimate", "-c", config, "--frames", 3, "--gain", 30, *server.arguments
        )
    answers = [parse_json(line) for line in result.stdout.splitlines()]
    assert [a["frequency_hz"] == CARRIER_HZ and finds(a, 25) for a in answers] == [True] * 3
    assert server.commands == ["INIT", "GAIN", "FREQ", "EXIT"] and server.last_words == b"q"
    assert [server.settings[f"at_{at}"] for at in GAIN_OFFSETS] == [297] * 5
    assert "receiving at 299.792458 MHz with a gain of 29.7 dB" in result.stderr


@pytest.mark.parametrize(
    "options, carrier_hz, commands",
    [
        (["--frequency", 433.92e6], 433.92e6, ["INIT", "FREQ", "EXIT"]),
        (["--frequency", STOCK_HZ], STOCK_HZ, []),
        (["--no-tune"], STOCK_HZ, []),
        (["--no-tune", "--gain", 49.6], STOCK_HZ, ["INIT", "GAIN", "EXIT"]),
    ],
)
def test_only_what_was_asked_for_is_changed(config, options, carrier_hz, commands):
    with Heimdall() as server:
        (answer,) = output_of("estimate", config, "--frames", 1, *options, *server.arguments)
    assert (answer["frequency_hz"], server.commands) == (carrier_hz, commands)


def test_a_carrier_that_was_not_asked_for_is_refused(config):
    with Heimdall(obeys=False) as server:
        result = run("doactl", "estimate", "-c", config, *server.arguments)
    assert (result.returncode, result.stdout, server.last_words) == (1, "", b"q")
    assert "is at 700 MHz with a gain of 0 dB, and cannot be tuned to 299.79" in result.stderr
    with Heimdall() as server, socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        options = *server.arguments, "--control-port", deaf.getsockname()[1]
        result = run("doactl", "estimate", "-c", config, *options)
    assert (result.returncode, result.stdout) == (1, "") and "refused" in result.stderr
    with Heimdall() as server:
        assert "1766 MHz" in refusal_of("estimate", config, "--frequency", 2.4e9, *server.arguments)
    assert server.commands == []


@pytest.mark.parametrize(
    "names, status",
    [("SIGINT", 0), ("SIGTERM", 0), ("SIGHUP", 0), ("SIGINT SIGINT", -signal.SIGINT)],
)
def test_a_stop_leaves_the_server_alive(start, names, status):
    daemon = start(ula(5), outputs=[{"bind": free_endpoint()}])
    with Heimdall(CARRIER_HZ, snapshots=200_000) as server:
        server.may_answer.clear()
        with doactl_running(
            "send",
            "-c",
            daemon.config,
            *server.arguments,
            preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),
        ) as process:
            assert server.requested.wait(PATIENCE_S)
            for name in names.split():
                process.send_signal(signal.Signals[name])
                time.sleep(0.3)
            server.may_answer.set()
            assert process.wait(PATIENCE_S) == status
    assert server.last_words == b"q"


def test_a_reader_that_leaves_does_not_end_the_server(tmp_path):
    config = write_config(tmp_path / "doad.json", ula(5), threads=2)
    with (
        Heimdall(CARRIER_HZ, snapshots=200_000) as server,
        doactl_running("estimate", "-c", config, *server.arguments) as process,
    ):
        assert process.stdout.readline()
        process.stdout.close()
        assert process.wait(PATIENCE_S) == -signal.SIGPIPE
    assert server.last_words in (b"q", b"")
