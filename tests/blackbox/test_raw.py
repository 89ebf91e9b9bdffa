"""Streams with no headers, as GNU Radio's sinks send them."""

import itertools
import struct
import time

import numpy as np
import pytest
import zmq
from rig import free_endpoint
from scenes import CARRIER_HZ, finds, microphone_samples, microphones, ula, ula_samples

SNAPSHOT_BYTES = 5 * 8
FRAME_BYTES = 100 * SNAPSHOT_BYTES


def stream(*azimuths_deg):
    """A frame's worth of interleaved samples from each direction in turn."""
    return b"".join(ula_samples(az, elements=5, snapshots=100).T.tobytes() for az in azimuths_deg)


@pytest.fixture
def connect(start, peers):
    def start_with_sink(socket="pull", **keys):
        endpoint = free_endpoint()
        raw = {"array": "sdr", "sample_type": "cf32", "snapshots": 100, **keys}
        inputs = [{"connect": endpoint, "socket": socket, "raw": raw}]
        daemon = start(ula(5, name="sdr", id=3), inputs=inputs)
        sink = peers.open(zmq.PUSH if socket == "pull" else zmq.XPUB, bind=endpoint)
        if socket == "sub":
            sink.recv()
        return daemon, sink

    return start_with_sink


def test_a_pulled_stream_may_be_cut_anywhere_and_reloaded_anywhere(connect):
    daemon, sink = connect(split_snapshots=True)
    azimuths = list(range(-50, 50, 5))
    data, sent, answers = stream(*azimuths), 0, []
    for turn, size in enumerate(itertools.cycle([1, 0, 37, 3 * FRAME_BYTES + 5, 2000])):
        if len(answers) == len(azimuths):
            break
        sink.send(data[sent : sent + size])
        sent = min(sent + size, len(data))
        answers += daemon.answers(sent // FRAME_BYTES - len(answers))
        if turn % 7 == 0:
            daemon.reload()
    assert [a["sequence"] for a in answers] == list(range(len(azimuths)))
    assert all(finds(a, azimuth) for a, azimuth in zip(answers, azimuths, strict=True))


def test_a_sender_that_restarts_mid_snapshot_does_not_shift_the_channels(connect, peers):
    daemon, sink = connect(split_snapshots=True)
    sink.send(stream(10, 20)[: FRAME_BYTES + 16])
    assert finds(daemon.answers(1)[0], 10)
    endpoint = sink.last_endpoint
    sink.close()
    peers.open(zmq.PUSH, bind=endpoint).send(stream(-40))
    lost, fresh = daemon.answers(2)
    assert lost["code"] == "truncated" and finds(fresh, -40)


def test_a_subscribed_stream_skips_keys(connect):
    daemon, sink = connect("sub")
    data = stream(25)
    sink.send_multipart([b"key", data[: 30 * SNAPSHOT_BYTES]])
    sink.send(data[30 * SNAPSHOT_BYTES :])
    assert finds(daemon.answers(1)[0], 25)


@pytest.mark.parametrize("socket", ["pull", "sub"])
def test_a_broken_snapshot_ends_the_bearings_of_its_connection_alone(connect, peers, socket):
    daemon, sink = connect(socket)
    data = stream(25, 25, 25)
    for message in data[:FRAME_BYTES], data[8:48], data[48:56], data[56 : 56 + FRAME_BYTES]:
        sink.send(message)
    good, *refusals = daemon.answers(3)
    daemon.reload()
    sink.send(data)
    refusals += daemon.answers(1)
    assert finds(good, 25) and all("whole snapshots" in r["error"] for r in refusals)
    endpoint, kind = sink.last_endpoint, sink.type
    sink.close()
    sink = peers.open(kind, bind=endpoint)
    if socket == "sub":
        sink.recv()
    sink.send(stream(-40))
    assert finds(daemon.answers(1)[0], -40)


def test_frames_that_waited_for_a_reader_bear_the_time_of_their_first_sample(connect):
    """Each frame lasts 0.1 s, and none is sent before its last sample is due."""
    daemon, sink = connect(sample_rate_hz=1000)
    began_ns = time.time_ns()
    time.sleep(2)
    sink.send(stream(25) * 20)
    daemon.await_status(healthy=False)
    read_ns = time.time_ns()
    times_ns = [answer["time_ns"] for answer in daemon.answers(20)]
    assert began_ns <= times_ns[0] <= read_ns - 2e9
    assert np.median(np.diff(times_ns)) == pytest.approx(1e8, rel=1e-3)


@pytest.mark.parametrize("socket", ["pull", "sub"])
def test_a_stream_with_tags_is_refused_by_name(connect, socket):
    daemon, sink = connect(socket)
    for offset in 0, 500:
        sink.send(struct.pack("<HBQQ", 0x5FF0, 1, offset, 0) + stream(25))
    assert all("pass_tags" in answer["error"] for answer in daemon.answers(2))


@pytest.mark.parametrize(
    "kind, number, scale", [("f32", "<f4", 1), ("i16", "<i2", 2**15), ("i32", "<i4", 2**31)]
)
def test_an_audio_stream_feeds_a_wideband_array(start, peers, kind, number, scale):
    endpoint = free_endpoint()
    raw = {"array": "array0", "sample_type": kind, "snapshots": 8000, "sample_rate_hz": 16_000}
    daemon = start(microphones(), inputs=[{"bind": endpoint, "raw": raw}])
    samples = (scale * microphone_samples(-35)).T.astype(number)
    peers.open(zmq.PUSH, connect=endpoint).send(samples.tobytes())
    assert all(finds(answer, -35) for answer in daemon.answers(2))


@pytest.mark.parametrize("offsets_hz, azimuth_deg", [((-4e5, -1e5), 40), ((1e5, 4e5), -15)])
def test_a_band_picks_one_transmitter_out_of_a_stream(start, peers, offsets_hz, azimuth_deg):
    below, above = (ula_samples(azimuth, snapshots=8192, seed=azimuth % 7) for azimuth in (40, -15))
    samples = np.fft.ifft(np.where(np.fft.fftfreq(8192) < 0, below, above)).astype("<c8")
    wideband = {"band_hz": [CARRIER_HZ + offset for offset in offsets_hz], "fft_size": 64}
    endpoint = free_endpoint()
    raw = {"array": "array0", "snapshots": 8192, "sample_rate_hz": 1e6}
    daemon = start(ula(wideband=wideband), inputs=[{"bind": endpoint, "raw": raw}])
    peers.open(zmq.PUSH, connect=endpoint).send(samples.T.tobytes())
    assert finds(daemon.answers(1)[0], azimuth_deg)
