"""libdoad.so and the Python package: the estimator, the sender and the listener."""

import ctypes
import re
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from package import LINE, doad, pairs, sweep
from rig import BACKEND, BUILD, ROOT, Daemon, free_endpoint, parse_json, run, write_config


class Foreign:
    def __init__(self, x):
        self.x = x

    def __dlpack__(self, **options):
        return self.x.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.x.__dlpack_device__()


def test_the_library_exports_its_header_and_nothing_else():
    listing = subprocess.check_output(
        ["nm", "-D", "--defined-only", BUILD / "libdoad.so"], text=True
    )
    declared = re.findall(r"\b(doad_\w+)\((?!\))", (ROOT / "include/doad.h").read_text())
    assert set(re.findall(r" [^A] (\w+)", listing)) == set(declared)


def test_a_result_is_what_doactl_prints(tmp_path):
    array = {**LINE, "geometry": {**LINE["geometry"], "axis": "y"}, "heading_deg": 30}
    x = sweep(5, 100)[0]
    x[2, 0, 0] = np.nan
    np.save(tmp_path / "x.npy", x)
    printed = run(
        "doactl", "estimate", "-c", write_config(tmp_path / "c", array), tmp_path / "x.npy"
    )
    result = doad.Finder(array, backend=BACKEND).estimate(x)
    assert list(result) == [parse_json(line) for line in printed.stdout.splitlines()]
    assert result.errors == {2: "bad_samples"} and result.count.tolist() == [1, 1, 0, 1, 1]
    for key, value in result[0]["sources"][0].items():
        assert key == "aliases" or getattr(result, key)[0, 0] == pytest.approx(value, abs=0.006)
    assert np.isnan(result.elevation_deg).all() and np.isnan(result.azimuth_deg[:, 1:]).all()


@pytest.mark.parametrize(
    "stored",
    [
        lambda x: x.astype(">c16"),
        lambda x: x[:, :, ::-1],
        lambda x: x[::-1].copy()[::-1],
        lambda x: np.ascontiguousarray(x.swapaxes(1, 2)).swapaxes(1, 2),
        lambda x: pairs(x, "i2", 300),
        lambda x: pairs(x, "i1", 5)[:, :, ::2],
        lambda x: np.asfortranarray(pairs(x, "u1", 5, 127.5)),
        Foreign,
    ],
)
def test_any_type_and_strides(stored):
    x, truth = sweep(301, 97)
    result = doad.Finder(LINE, backend=BACKEND, threads=3).estimate(stored(x))
    np.testing.assert_allclose(result.azimuth_deg[:, 0], truth, atol=0.5)


def test_labels_for_all_frames_or_for_each():
    x, truth = sweep(3, 64)
    finder = doad.Finder(LINE, backend=BACKEND)
    result = finder.estimate(x, sequence=7, tag=2**64 - 1, frequency_hz=[1e9, -1, 2e9])
    assert [(a["sequence"], a["tag"]) for a in result] == [(i, 2**64 - 1) for i in (7, 8, 9)]
    assert result.errors == {1: "bad_frequency"} and result[2]["frequency_hz"] == 2e9
    assert finder.estimate(x[0], heading_deg=90).bearing_deg[0, 0] == pytest.approx(140, abs=0.5)
    matrices = x @ x.conj().swapaxes(1, 2) / 64
    np.testing.assert_allclose(
        finder.estimate(matrices, covariance=64).azimuth_deg[:, 0], truth, atol=0.5
    )
    assert finder.estimate(x[:0]).azimuth_deg.shape[0] == 0


@pytest.mark.parametrize(
    ("samples", "keywords", "cause"),
    [
        (np.ones(8, "c8"), {}, "shaped"),
        (np.ones((1, 1, 1, 8, 8), "c8"), {}, "shaped"),
        (np.ones((2, 8, 0), "c8"), {}, "0 snapshots"),
        (np.ones((2, 64, 8), "c8"), {}, "8 elements"),
        (np.ones((8, 64)), {}, "real"),
        (np.ones((8, 64), bool), {}, "complex64"),
        (np.ones((8, 64), "c8"), {"covariance": 3}, "elements, elements"),
        (np.ones((3, 8, 64), "c8"), {"tag": [1, 2]}, "2 labels for 3"),
        (np.ones((8, 64), "c8"), {"tag": -1}, "range"),
        (np.ones((8, 64), "c8"), {"time_ns": 1.5}, "integer"),
    ],
)
def test_a_mistake_is_named(samples, keywords, cause):
    with pytest.raises(ValueError, match=cause):
        doad.Finder(LINE, backend=BACKEND).estimate(samples, **keywords)


def test_the_hosts_blas_keeps_its_threads():
    blas = ctypes.CDLL("libopenblas.so.0")
    before = blas.openblas_get_num_threads()
    blas.openblas_set_num_threads(2)
    doad.Finder(LINE, backend="cpu").estimate(sweep(1, 8)[0])
    after = blas.openblas_get_num_threads()
    blas.openblas_set_num_threads(before)
    assert after == 2


@pytest.mark.parametrize("shared_memory", [False, True])
def test_a_sender_is_held_back_and_loses_nothing(start, shared_memory):
    """The frames fill the ring several times over, and have sizes that do not divide it."""
    outputs = [{"bind": free_endpoint(), "socket": "push", "encoding": "binary"}]
    daemon = start(LINE, outputs=outputs, max_message_bytes=1 << 20)
    x, truth = sweep(50, 1999)

    def send():
        with doad.Sender(daemon.config, shared_memory) as sender:
            for i in range(10):
                sender.send(pairs(x, "i2", 99) if i % 2 else x[..., i:], tag=i)

    with ThreadPoolExecutor() as pool, doad.Listener(daemon.config) as listener:
        sending = pool.submit(send)
        answers = [listener.receive(60) for _ in range(500)]
        sending.result()
        with pytest.raises(TimeoutError):
            listener.receive(0.01)
    assert [(a["sequence"], a["tag"]) for a in answers] == [(i, i // 50) for i in range(500)]
    found = [a["sources"][0]["azimuth_deg"] for a in answers]
    np.testing.assert_allclose(found, np.tile(truth, 10), atol=0.2)
    daemon.await_status(frames_received=500, frames_answered=500)


def test_bad_samples_and_health_through_shared_memory(start):
    daemon = start(LINE)
    x = sweep(40, 512)[0]
    x[:, 3] = 0
    clipped = pairs(x, "i2", 100)
    clipped[:, 0, :256] = 32767
    with doad.Sender(daemon.config, True) as sender:
        for _ in range(4):
            sender.send(clipped)
        daemon.answers(160)
        (health,) = daemon.status()["arrays"]
        x[7, 1, 1] = np.nan
        sender.send(x)
    assert [i for i, answer in enumerate(daemon.answers(40)) if "error" in answer] == [7]
    assert health["dead_channels"] == [3] and health["power_db"][1] == pytest.approx(60, abs=0.2)
    assert health["clipped_share"] == pytest.approx(1 / 16, abs=1e-3)


@pytest.mark.parametrize("shared_memory", [False, True])
def test_a_slot_is_sent_only_if_it_was_filled(start, shared_memory):
    daemon = start({**LINE, "id": 4})
    x, truth = sweep(2, 64)
    with doad.Sender(daemon.config, shared_memory) as sender:
        with pytest.raises(EOFError), sender.slot((8, 64)):
            with pytest.raises(ValueError, match="within"):
                sender.send(x)
            raise EOFError
        with sender.slot((8, 64, 2), np.int16, tag=3) as samples:
            samples[:] = pairs(x[1], "i2", 99)
    (answer,) = daemon.answers(1)
    assert (answer["sequence"], answer["tag"]) == (0, 3)
    assert answer["sources"][0]["azimuth_deg"] == pytest.approx(truth[1], abs=0.5)
    with pytest.raises(ValueError, match="closed"):
        sender.send(x)


@pytest.mark.parametrize("shared_memory", [False, True])
def test_a_pose_serves_later_frames(start, shared_memory):
    daemon = start(LINE)
    with doad.Sender(daemon.config, shared_memory) as sender:
        with pytest.raises(ValueError, match="no value"):
            sender.pose()
        sender.pose(heading_deg=90)
        sender.send(sweep(1, 64)[0])
    assert daemon.answers(1)[0]["sources"][0]["bearing_deg"] == pytest.approx(140, abs=0.5)


def test_shared_memory_goes_on_after_a_restart_and_says_so_at_the_close(start, peers):
    first = start(LINE)
    x = sweep(1, 64)[0]
    sender = doad.Sender(first.config, True)
    sender.send(x)
    first.answers(1)
    first.close()
    first.close = lambda: None
    (first.folder / "notify").unlink()
    second = Daemon(first.folder, peers, LINE)
    try:
        second.await_notice("READY=1")
        sender.send(x)
        assert first.answers(1)[0]["sequence"] == 1  # its reader has found the second
        with pytest.raises(OSError, match="may have been lost"):
            sender.close()
    finally:
        second.close()


def test_a_client_with_no_daemon(tmp_path_factory):
    folder = tmp_path_factory.mktemp("in")
    sockets = {"inputs": [{"bind": free_endpoint()}], "outputs": [{"bind": f"ipc://{folder}/o"}]}
    config = write_config(folder / "c", LINE, **sockets)
    with pytest.raises(ValueError, match="ipc://"):
        doad.Sender(config, shared_memory=True)
    with pytest.raises(OSError, match="is doad running"):
        doad.Sender(config, timeout=0.1).send(sweep(1, 8)[0])
    listener = doad.Listener(config)
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        signal.setitimer(signal.ITIMER_REAL, 0.1)
        listener.receive()
    signal.signal(signal.SIGALRM, previous)
