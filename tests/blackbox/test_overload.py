"""Readers that stall, senders that flood, and stops in the middle of it."""

import contextlib
import signal
import time

import numpy as np
import pytest
import zmq
from rig import PATIENCE_S, SANITIZED, eventually, free_endpoint, memory_mib, next_answer
from scenes import bundle, finds, frame, ula, ula_samples

SAMPLES = ula_samples(20, snapshots=32)


def assert_adds_up(status):
    parts = ("answered", "rejected", "dropped", "in_flight")
    assert status["frames_received"] == sum(status[f"frames_{part}"] for part in parts)


def test_block_names_the_stalled_output_and_then_loses_nothing(start, peers):
    published, pushed = free_endpoint(), free_endpoint()
    outputs = [{"bind": published}, {"bind": pushed, "socket": "push"}]
    daemon = start(ula(), outputs=outputs, environment={"WATCHDOG_USEC": "20000000"})
    for first in range(0, 5000, 100):
        daemon.sender.send(bundle(SAMPLES, range(first, first + 100)))
    status = daemon.await_status(healthy=False, held_back_by=pushed)
    assert status["frames_in_flight"] > 0
    assert_adds_up(status)
    code, problem = daemon.get("/healthz")
    assert code == 503 and pushed in problem
    subscriber = peers.open(zmq.SUB, connect=published)
    eventually(lambda: pushed.encode() in subscriber.recv_multipart()[1])
    assert pushed in daemon.await_notice("STATUS=held back")

    reader = peers.open(zmq.PULL, connect=pushed)
    assert [next_answer(reader)["sequence"] for _ in range(5000)] == list(range(5000))
    daemon.await_status(healthy=True, frames_answered=5000, frames_dropped=0, frames_in_flight=0)


@pytest.mark.skipif(SANITIZED, reason="a sanitizer keeps freed memory")
@pytest.mark.parametrize("overload", ["block", "drop_oldest"])
@pytest.mark.parametrize("kind, snapshots", [("cf32", 500_000), ("ci8", 2_000_000)])
def test_a_stalled_reader_and_32_mb_frames_add_less_than_a_gibibyte(
    start, peers, overload, kind, snapshots
):
    daemon = start(ula(sources=1), threads=16, overload=overload, max_age_ms=600_000)
    before_mib = memory_mib(daemon.process)
    large = zmq.Frame(
        frame(np.tile(ula_samples(20, snapshots=10_000), snapshots // 10_000), kind=kind)
    )
    sender = peers.open(zmq.PUSH, connect=daemon.input, sndhwm=1, sndtimeo=1000)
    # The other workers join in only once a frame has proved slow.
    with peers.open(zmq.PULL, connect=daemon.output) as reader:
        sender.send(large, copy=False)
        next_answer(reader)
    with contextlib.suppress(zmq.Again):
        for _ in range(60):
            sender.send(large, copy=False)
    daemon.await_status(healthy=False)
    assert memory_mib(daemon.process) - before_mib <= 1024
    assert finds(daemon.answers(1)[0], 20)


def test_drop_oldest_drops_what_has_waited_and_counts_it(start):
    daemon = start(ula(), overload="drop_oldest", max_age_ms=1000, threads=1)
    for first in range(0, 3000, 100):
        daemon.sender.send(bundle(SAMPLES, range(first, first + 100)))
    stalled = daemon.await_status(frames_received=3000)
    assert stalled["frames_dropped"] == 3000 - stalled["frames_in_flight"] > 2900

    kept = daemon.answers(stalled["frames_in_flight"])
    assert [a["sequence"] for a in kept] == list(range(len(kept)))
    assert daemon.ask(frame(SAMPLES, 3000))["sequence"] == 3000
    assert_adds_up(daemon.await_status(frames_answered=len(kept) + 1, frames_in_flight=0))


def test_a_subscriber_that_never_reads_holds_up_neither_answers_nor_a_stop(start, peers):
    endpoint = free_endpoint()
    daemon = start(ula(4), outputs=[{"bind": endpoint}])
    peers.open(zmq.SUB, connect=endpoint, rcvhwm=1, rcvbuf=4096).recv_multipart()
    for _ in range(40):
        daemon.sender.send(frame(ula_samples(20, elements=4, snapshots=16)) * 1000)
    daemon.await_status(frames_answered=40_000, healthy=True)
    assert daemon.stop() == 0


@pytest.mark.parametrize("overload", ["block", "drop_oldest"])
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_stop_waits_for_a_late_reader(start, overload, number):
    daemon = start(ula(), overload=overload, max_age_ms=600_000)
    daemon.sender.send(bundle(SAMPLES, range(3000)))
    daemon.await_status(healthy=False)
    daemon.process.send_signal(number)
    daemon.await_status(state="stopping")
    assert [a["sequence"] for a in daemon.answers(3000)] == list(range(3000))
    assert daemon.process.wait(PATIENCE_S) == 0


def test_a_stop_ends_although_frames_keep_coming(start, peers):
    daemon = start(ula(), outputs=[{"bind": free_endpoint()}])
    sender = peers.open(zmq.PUSH, connect=daemon.input, sndtimeo=10)
    sender.send(frame(SAMPLES))
    daemon.await_status(frames_received=1)  # or it could stop before the sender has connected
    daemon.process.terminate()
    deadline = time.monotonic() + PATIENCE_S
    while daemon.process.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(zmq.Again):
            sender.send(frame(SAMPLES))
        time.sleep(0.01)
    assert daemon.process.poll() == 0


def test_a_reader_that_is_gone_for_good_is_given_up(start):
    """All three take ten seconds, so they run side by side."""
    blocked, removed = start(ula()), start(ula())
    queued = start(ula(), outputs=[{"connect": free_endpoint(), "socket": "push"}])
    for daemon in blocked, removed, queued:
        daemon.sender.send(bundle(SAMPLES, range(200)))
    queued.await_status(frames_answered=200)
    for daemon in blocked, removed:
        daemon.await_status(healthy=False)
    for daemon in blocked, queued:
        daemon.process.terminate()
    removed.reload(outputs=[{"bind": free_endpoint()}])

    status = removed.await_status(healthy=True, frames_received=200, frames_in_flight=0)
    assert status["frames_dropped"] > 0 and "dropped its answers" in removed.log()
    for daemon in blocked, queued:
        assert daemon.process.wait(PATIENCE_S) == 1 and "answers were lost" in daemon.log()
    assert "200 frames: 0 answered, 0 rejected, 200 dropped" in blocked.log()
