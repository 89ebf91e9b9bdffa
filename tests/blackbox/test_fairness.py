"""No array waits for another, and each keeps its order."""

import contextlib

import numpy as np
import pytest
import zmq
from rig import UNRELIABLE, eventually, free_endpoint
from scenes import HANGING_FRAME, bundle, finds, frame, ula, ula_samples

SAMPLES = ula_samples(20)
ARRAYS = ula(id=0, name="stuck"), ula(id=1, name="light")


@pytest.fixture
def start_stuck(start):
    """A frame that never ends stands for a heavy one, so that no test has to time anything."""
    daemons = []

    def start_with(**settings):
        daemons.append(start(*ARRAYS, backend="cuda", command=[UNRELIABLE / "doad"], **settings))
        return daemons[-1]

    yield start_with
    for daemon in daemons:
        daemon.kill()


@pytest.mark.parametrize("overload", ["block", "drop_oldest"])
@pytest.mark.parametrize("threads", [1, 3])
def test_a_light_array_is_served_while_another_has_all_workers(start_stuck, overload, threads):
    daemon = start_stuck(threads=threads, overload=overload, max_age_ms=600_000)
    for sequence in range(20):
        answer = daemon.ask(HANGING_FRAME + frame(SAMPLES, sequence, array_id=1))
        assert (answer["array"], answer["sequence"]) == ("light", sequence) and finds(answer, 20)
    assert daemon.ask(b"junk")["code"] == "truncated"
    daemon.await_status(frames_in_flight=threads)


def test_a_flood_shuts_no_other_input_out(start_stuck, peers):
    busy, quiet = free_endpoint(), free_endpoint()
    daemon = start_stuck(threads=1, inputs=[{"bind": busy}, {"bind": quiet}])
    flood = peers.open(zmq.PUSH, connect=busy, sndhwm=1, sndtimeo=2000)
    flood.send(HANGING_FRAME)
    large = zmq.Frame(frame(np.zeros((8, 250_000))))
    with contextlib.suppress(zmq.Again):
        while True:
            flood.send(large, copy=False)
    polite = peers.open(zmq.PUSH, connect=quiet)
    for sequence in range(5):
        polite.send(frame(SAMPLES, sequence, array_id=1))
    assert [a["sequence"] for a in daemon.answers(5)] == list(range(5))


def test_drop_oldest_drops_from_the_array_that_floods(start_stuck):
    daemon = start_stuck(threads=1, overload="drop_oldest", max_age_ms=600_000)
    daemon.sender.send(HANGING_FRAME)
    large = zmq.Frame(frame(np.zeros((8, 250_000))))
    for sequence in range(30):
        daemon.sender.send(frame(SAMPLES, sequence, array_id=1))
        daemon.sender.send(large, copy=False)
    eventually(lambda: daemon.status()["frames_dropped"] >= 10)
    assert [a["sequence"] for a in daemon.answers(30)] == list(range(30))


@pytest.mark.parametrize("overload", ["block", "drop_oldest"])
def test_each_array_keeps_its_order_across_reloads_that_change_the_arrays(start, overload):
    arrays = [ula(id=i, averaging=0.5 * (i == 2)) for i in range(3)]
    daemon = start(*arrays, threads=3, overload=overload, max_age_ms=600_000)
    for turn, kept in enumerate([arrays[::-1], arrays[1:2], arrays[:2], arrays]):
        frames = [frame(SAMPLES, 900 * turn + i, array_id=i // 2 % 3) for i in range(900)]
        daemon.sender.send(b"".join(frames[:600]))
        daemon.sender.send_multipart([cut for f in frames[600:] for cut in (f[:64], f[64:])])
        daemon.begin_reload(*kept)
        answers = daemon.answers(900)
        assert all(finds(a, 20) or a["code"] == "unknown_array" for a in answers)
        for array in range(3):
            sent = [900 * turn + i for i in range(900) if i // 2 % 3 == array]
            assert [a["sequence"] for a in answers if a["sequence"] in sent] == sent
        daemon.await_status(reloads=turn + 1)


def test_dear_frames_go_in_short_batches(start):
    """A beam this narrow takes many directions. With no reader, one batch stays in flight."""
    geometry = {"type": "ura", "columns": 4, "rows": 2, "spacing_m": 50}
    daemon = start({**ula(sources=1), "geometry": geometry}, threads=1, backend="cpu")
    daemon.ask(frame(SAMPLES))
    daemon.reader.close()
    daemon.sender.send(bundle(SAMPLES, range(128)))
    assert daemon.await_status(healthy=False)["frames_in_flight"] < 32
    daemon.kill()
