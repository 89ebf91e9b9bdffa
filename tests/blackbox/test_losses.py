"""What has arrived is answered, and what is lost is counted."""

import re
import subprocess

import numpy as np
import zmq
from rig import BUILD, PATIENCE_S, eventually, free_endpoint, next_answer
from scenes import bundle, frame, ula, ula_samples

SAMPLES = ula_samples(20, elements=4, snapshots=16)
# A frame takes this array tens of milliseconds.
SLOW = {**ula(sources=1), "geometry": {"type": "ura", "columns": 2, "rows": 2, "spacing_m": 150}}


def deliver(endpoint, messages):
    """Returns once the sender has flushed and left."""
    with zmq.Context() as own, own.socket(zmq.PUSH) as sender:
        sender.connect(endpoint)
        for message in messages:
            sender.send(message)


def test_a_stop_answers_what_a_sender_left_behind(start):
    """With no reader, the frames wait in ZeroMQ and the kernel until well into the stop."""
    endpoint = free_endpoint()
    daemon = start(ula(4), inputs=[{"bind": endpoint}], threads=1)
    deliver(endpoint, [frame(SAMPLES, sequence) for sequence in range(60)])
    daemon.await_status(healthy=False)
    daemon.process.terminate()
    since_s = daemon.await_status(state="stopping")["uptime_s"]
    eventually(lambda: daemon.status()["uptime_s"] > since_s + 1.5)
    assert [a["sequence"] for a in daemon.answers(60)] == list(range(60))
    assert daemon.process.wait(PATIENCE_S) == 0


def test_a_stop_that_runs_out_of_time_counts_the_rest_and_exits_1(start):
    endpoint = free_endpoint()
    outputs = [{"bind": free_endpoint()}]
    daemon = start(SLOW, inputs=[{"bind": endpoint}], outputs=outputs, threads=1, backend="cpu")
    deliver(endpoint, [bundle(SAMPLES, range(2000))] * 10)
    assert daemon.stop() == 1
    answered, dropped = re.search(r"20000 frames: (\d+) .* (\d+) dropped", daemon.log()).groups()
    assert int(answered) + int(dropped) == 20_000 and f"{dropped} frames were lost" in daemon.log()


def test_send_fails_where_the_daemon_went_away_meanwhile(start, tmp_path):
    ends = {"inputs": [{"bind": free_endpoint()}], "outputs": [{"bind": free_endpoint()}]}
    first = start(ula(4), **ends)
    np.save(tmp_path / "run.npy", np.tile(SAMPLES, (200, 1, 1)))
    command = [BUILD / "doactl", "send", "-c", first.config, "--rate", "40", tmp_path / "run.npy"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as send:
        eventually(lambda: first.status()["frames_received"])
        first.kill()
        start(ula(4), **ends)
        assert "may have been lost" in send.communicate(timeout=PATIENCE_S)[1]
    assert send.returncode == 1


def test_a_subscriber_that_misses_answers_is_counted_and_costs_another_none(start, peers):
    endpoint = free_endpoint()
    daemon = start(ula(4), outputs=[{"bind": endpoint, "encoding": "binary"}])
    stalled = peers.open(zmq.SUB, connect=endpoint, rcvhwm=1, rcvbuf=4096)
    prompt = peers.open(zmq.SUB, connect=endpoint, rcvhwm=0)
    stalled.recv_multipart(), prompt.recv_multipart()
    while daemon.status()["subscriber_overflows"] == 0:
        daemon.sender.send(bundle(SAMPLES, range(2000), array_id=9))
        assert [next_answer(prompt)["sequence"] for _ in range(2000)] == list(range(2000))
    assert "misses answers" in daemon.log()
    assert "doad_subscriber_overflows_total 0" not in daemon.get("/metrics")[1]


def test_a_connecting_pub_keeps_nothing_for_an_absent_subscriber(start, peers):
    endpoint = free_endpoint()
    daemon = start(ula(4), outputs=[{"connect": endpoint}])
    for turn in range(2):
        daemon.sender.send(bundle(SAMPLES, range(50)))
        daemon.await_status(frames_answered=51 * turn + 50)
        with peers.open(zmq.SUB, bind=endpoint) as subscriber:
            assert subscriber.recv_multipart()[0] == b"status/"
            daemon.sender.send(frame(SAMPLES, 99))
            assert next_answer(subscriber)["sequence"] == 99
