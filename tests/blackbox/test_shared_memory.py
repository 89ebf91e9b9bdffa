"""Frames in shared memory: what they are answered with, and what a bad sender cannot do."""

import fcntl
import mmap
import os
import socket
import struct
from pathlib import Path

import pytest
from rig import PATIENCE_S, eventually
from scenes import finds, frame, ula, ula_samples

CONTROL_BYTES = 1 << 16
RING_BYTES = 1 << 20


class Ring:
    """A sender's side, as docs/protocol.md describes it."""

    def __init__(
        self, daemon, seals=fcntl.F_SEAL_SHRINK, size=CONTROL_BYTES + RING_BYTES, version=1
    ):
        self.file = os.memfd_create("ring", os.MFD_ALLOW_SEALING)
        os.ftruncate(self.file, size)
        fcntl.fcntl(self.file, fcntl.F_ADD_SEALS, seals)
        self.memory = mmap.mmap(self.file, size)
        self.connection = socket.socket(socket.AF_UNIX)
        self.connection.settimeout(PATIENCE_S)
        self.connection.connect(f"{daemon.folder}/in.ring")
        socket.send_fds(self.connection, [bytes([version])], [self.file])
        reply = self.connection.recv(128)
        self.token, self.refusal = reply[:16], reply[16:].rstrip(b"\0").decode()

    def notice(self, slot, offset, size):
        return struct.pack("<4sI16sQQ", b"DOAN", slot, self.token, offset, size)

    def lend(self, slot, offset, message):
        self.memory[CONTROL_BYTES + offset : CONTROL_BYTES + offset + len(message)] = message
        self.memory[4 * slot] = 1
        return self.notice(slot, offset, len(message))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.connection.close()
        self.memory.close()
        os.close(self.file)


def mapped_rings(daemon):
    return Path(f"/proc/{daemon.process.pid}/maps").read_text().count("memfd:")


def test_a_notice_stands_for_its_message_and_frees_its_slot(start):
    daemon = start(ula())
    with Ring(daemon) as ring:
        assert ring.refusal == ""
        bundle = b"".join(frame(ula_samples(10 * i), i) for i in range(3))
        daemon.sender.send(ring.lend(5, 13, bundle))
        assert all(finds(answer, 10 * i) for i, answer in enumerate(daemon.answers(3)))
        eventually(lambda: ring.memory[4 * 5] == 0)
        daemon.reload()
        assert finds(daemon.ask(ring.lend(5, 0, frame(ula_samples(7)))), 7)
    daemon.await_status(frames_received=4, frames_answered=4)
    eventually(lambda: mapped_rings(daemon) == 0)


def test_a_bad_notice_gets_an_error_and_harms_nobody(start):
    daemon = start(ula(), max_message_bytes=RING_BYTES // 2)
    with Ring(daemon) as ring:
        good = ring.lend(0, 0, frame(ula_samples(20)))
        for notice, cause in [
            (good[:8] + bytes(16) + good[24:], "no shared memory"),
            (ring.notice(1 << 14, 0, 64), "slot"),
            (ring.notice(1, RING_BYTES - 8, 64), "outside"),
            (ring.notice(1, 2**64 - 8, 64), "outside"),
            (ring.notice(1, 64, 2**64 - 8), "outside"),
            (ring.notice(1, 0, RING_BYTES), "max_message_bytes"),
        ]:
            answer = daemon.ask(notice)
            assert answer["code"] == "bad_notice" and cause in answer["error"]
        assert daemon.ask(ring.notice(1, 0, 0))["code"] == "truncated"
        assert daemon.ask(ring.notice(2, 0, 100))["code"] == "truncated"
        assert finds(daemon.ask(good), 20)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"seals": 0}, "sealed"),
        ({"size": 4096}, "size"),
        ({"size": 1 << 40}, "size"),
        ({"version": 9}, "version"),
    ],
)
def test_memory_that_could_harm_the_daemon_is_refused(start, settings, cause):
    daemon = start(ula())
    with Ring(daemon, **settings) as ring:
        assert cause in ring.refusal and mapped_rings(daemon) == 0
    assert finds(daemon.ask(frame(ula_samples(20))), 20)


def test_the_frames_of_a_sender_that_has_gone_are_answered(start):
    daemon = start(ula())
    with Ring(daemon) as ring:
        notice = ring.lend(0, 0, frame(ula_samples(20)))
        with pytest.raises(PermissionError):
            os.ftruncate(ring.file, 0)
    with Ring(daemon):  # by its reply, the daemon has seen the first one go
        assert finds(daemon.ask(notice), 20)
    eventually(lambda: mapped_rings(daemon) == 0)


def test_the_socket_has_its_inputs_permissions_and_leaves_with_the_daemon(start):
    daemon = start(ula())
    ring, inlet = daemon.folder / "in.ring", daemon.folder / "in"
    assert ring.stat().st_mode == inlet.stat().st_mode
    assert daemon.stop() == 0 and not ring.exists()


def test_a_file_in_the_way_stays_and_the_input_serves(start, tmp_path_factory):
    folder = tmp_path_factory.mktemp("in")
    (folder / "in.ring").write_text("kept")
    daemon = start(ula(), inputs=[{"bind": f"ipc://{folder}/in"}])
    assert "takes no shared memory" in daemon.log() and (folder / "in.ring").read_text() == "kept"


def test_the_number_of_rings_is_bounded(start):
    daemon = start(ula())
    rings = [Ring(daemon) for _ in range(65)]
    assert [ring.refusal == "" for ring in rings] == [True] * 64 + [False]
    for ring in rings:
        ring.__exit__()
    eventually(lambda: mapped_rings(daemon) == 0)
