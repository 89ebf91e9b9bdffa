"""`doactl send gpsd://`, against a real gpsd that reads sentences from the test."""

import contextlib
import functools
import itertools
import operator
import signal
import socket
import struct
import subprocess
import threading

import numpy as np
import pytest
import zmq
from clients import doactl_running, refusal_of, running
from motion import LEVEL, RING, custom, samples
from rig import PATIENCE_S, eventually, free_address, free_endpoint, run, write_config
from scenes import HEADER, frame, ula


def sentence(body):
    return f"${body}*{functools.reduce(operator.xor, body.encode()):02X}\r\n".encode()


class Receiver:
    """Repeats its state as NMEA sentences, to every gpsd that connects."""

    def __init__(self):
        self.server = socket.create_server(("127.0.0.1", 0))
        self.server.settimeout(0.05)
        self.address = free_address()
        self.state = {"knots": 0, "course": 0, "heading": None}
        self.stopped = threading.Event()

    def talk(self):
        seconds = itertools.count()
        while not self.stopped.is_set():
            with contextlib.suppress(OSError), self.server.accept()[0] as line:
                while not self.stopped.wait(0.05):
                    line.sendall(self.sentences(next(seconds), **self.state))

    @staticmethod
    def sentences(second, knots, course, heading):
        time = f"12{second // 60 % 60:02}{second % 60:02}.00"
        fix = sentence(f"GPRMC,{time},A,5000.000,N,00500.000,W,{knots},{course},010124,,,A")
        return fix + (b"" if heading is None else sentence(f"HCHDT,{heading},T"))

    def is_served(self):
        host, port = self.address.split(":")
        with socket.socket() as probe:
            return probe.connect_ex((host, int(port))) == 0

    @contextlib.contextmanager
    def gpsd(self):
        device = f"tcp://127.0.0.1:{self.server.getsockname()[1]}"
        options = ["-N", "-b", "-S", self.address.split(":")[1], device]
        with running("/usr/sbin/gpsd", *options, stderr=subprocess.DEVNULL):
            eventually(self.is_served)
            yield


@pytest.fixture
def receiver():
    made = Receiver()
    talker = threading.Thread(target=made.talk)
    talker.start()
    yield made
    made.stopped.set()
    talker.join()
    made.server.close()


def next_heading(sink):
    message = sink.recv()
    assert HEADER.unpack_from(message)[2:9] == (2, 0, 0, 3, 0, 0, 32)
    return struct.unpack_from("<d", message, HEADER.size)[0]


def test_a_course_counts_only_while_moving_and_without_a_compass(receiver, peers, tmp_path):
    endpoint = free_endpoint()
    sink = peers.open(zmq.PULL, bind=endpoint)
    config = write_config(tmp_path / "doad.json", ula(id=3), inputs=[{"bind": endpoint}])
    receiver.state = {"knots": 0.4, "course": 11, "heading": None}
    command = ("send", "-c", config, f"gpsd://{receiver.address}")
    with receiver.gpsd(), doactl_running(*command) as feeder:
        assert "no course of a receiver that moves" in feeder.stderr.readline()
        receiver.state = {"knots": 6, "course": 222.5, "heading": None}
        assert next_heading(sink) == 222.5
        receiver.state = {"knots": 6, "course": 222.5, "heading": 215.25}
        eventually(lambda: next_heading(sink) == 215.25)
        assert {next_heading(sink) for _ in range(10)} == {215.25}
        feeder.send_signal(signal.SIGTERM)
        assert feeder.wait(PATIENCE_S) == 0


def test_a_compass_steers_the_bearings_across_a_restart_of_gpsd(receiver, start):
    daemon = start(custom(RING, scan=LEVEL))
    at_40 = frame(samples(np.random.default_rng(0), RING, [40], 30))

    def await_bearing(heading_deg, bearing_deg):
        receiver.state = {"knots": 0, "course": 0, "heading": heading_deg}
        eventually(
            lambda: round(daemon.ask(at_40)["sources"][0].get("bearing_deg", -1)) == bearing_deg
        )

    command = ("send", "-c", daemon.config, f"gpsd://{receiver.address}", "--mounting", 90)
    with contextlib.ExitStack() as feeding:
        with receiver.gpsd():
            feeding.enter_context(doactl_running(*command))
            await_bearing(350, 40)
        with receiver.gpsd():
            await_bearing(100, 150)
    assert daemon.status()["frames_rejected"] == 0


def test_a_bad_address_and_an_absent_gpsd_are_named(tmp_path):
    config = write_config(tmp_path / "doad.json", ula())
    assert "gpsd://HOST:PORT" in refusal_of("send", config, "gpsd://:0")
    result = run("doactl", "send", "-c", config, f"gpsd://{free_address()}")
    assert result.returncode == 1 and "connect" in result.stderr
