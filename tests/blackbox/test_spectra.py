"""Spectra for subscribers and for the live page."""

import time

import numpy as np
import pytest
import zmq
from clients import refusal_of
from rig import eventually, free_endpoint, parse_json
from scenes import finds, frame, ula, ula_samples, ula_spectrum_db

SAMPLES = ula_samples(-30, 12)


@pytest.fixture
def serve(start):
    """A daemon whose output of spectra is at its `spectra`."""

    def start_with_spectra(*arrays, spectrum_hz=1000):
        endpoint = free_endpoint()
        answers = {"bind": free_endpoint(), "socket": "push"}
        daemon = start(*arrays, outputs=[answers, {"bind": endpoint, "spectrum_hz": spectrum_hz}])
        daemon.output, daemon.spectra = answers["bind"], endpoint
        return daemon

    return start_with_spectra


def await_spectrum(daemon, subscriber, *frames):
    eventually(lambda: all(map(daemon.ask, frames or [frame(SAMPLES)])) and subscriber.poll(0))
    topic, text, values = subscriber.recv_multipart()
    about = parse_json(text)
    shape = about["azimuth"]["count"], about["elevation"]["count"]
    return topic, about, np.frombuffer(values, "<f4").reshape(shape)


def await_view(daemon, name="array0"):
    def look():
        daemon.ask(frame(SAMPLES))
        view = parse_json(daemon.get(f"/live/{name}")[1])
        return "spectrum" in view and view

    return eventually(look)


def test_a_spectrum_is_that_of_its_frame(serve, peers):
    daemon = serve(ula(name="bow", scan={"step_deg": 0.5}))
    topic, about, levels_db = await_spectrum(daemon, peers.open(zmq.SUB, connect=daemon.spectra))
    assert topic == b"spectrum/bow/" and finds(about, -30, 12)
    assert about["azimuth"] == {"from_deg": -90, "step_deg": 0.5, "count": 361}
    expected_db = ula_spectrum_db(SAMPLES, 2, np.linspace(-90, 90, 361))
    assert np.abs(10 ** (-levels_db[:, 0] / 10) - 10 ** (-expected_db / 10)).max() <= 1e-4


def test_two_angles_go_azimuth_by_azimuth(serve, peers):
    panel = {"type": "ura", "columns": 4, "rows": 2, "spacing_m": 0.5}
    scan = {"azimuth_deg": [-60, 60], "elevation_deg": [-10, 30], "step_deg": 1}
    daemon = serve({**ula(), "geometry": panel, "scan": scan})
    both_rows = frame(np.tile(ula_samples(25, elements=4), (2, 1)) + ula_samples(seed=1))
    subscriber = peers.open(zmq.SUB, connect=daemon.spectra)
    levels_db = await_spectrum(daemon, subscriber, both_rows)[2]
    assert np.unravel_index(levels_db.argmax(), (121, 41)) == (25 + 60, 0 + 10)


def test_spectra_come_alone_and_no_faster_than_asked(serve, peers):
    daemon = serve(ula(), spectrum_hz=5)
    began_s = time.monotonic()
    subscriber = peers.open(zmq.SUB, connect=daemon.spectra)
    daemon.get("/live/array0")  # a viewer wants them more often
    daemon.ask(b"")
    topics = [await_spectrum(daemon, subscriber)[0] for _ in range(8)]
    assert topics == [b"spectrum/array0/"] * 8
    assert time.monotonic() - began_s >= 6.5 / 5


def test_a_subscription_to_one_array_outlasts_a_reload(serve, peers):
    bow, stern = ula(id=0, name="bow"), ula(id=1, name="stern")
    daemon = serve(bow)
    subscriber = peers.open(zmq.SUB, connect=daemon.spectra)
    subscriber.subscribe(b"spectrum/stern/")
    await_spectrum(daemon, subscriber)
    subscriber.unsubscribe(b"")
    daemon.reload(bow, stern)
    frames = frame(SAMPLES), frame(SAMPLES, array_id=1)
    assert await_spectrum(daemon, subscriber, *frames)[1]["array"] == "stern"


def test_few_spectra_wait_for_a_reader_that_stalls(serve, peers):
    daemon = serve(ula(scan={"step_deg": 0.01}))
    stalled = peers.open(zmq.SUB, connect=daemon.spectra, rcvhwm=1, rcvbuf=4096)
    await_spectrum(daemon, stalled)
    prompt = peers.open(zmq.SUB, connect=daemon.spectra)
    for _ in range(40):
        await_spectrum(daemon, prompt)
    waiting = 0
    while stalled.poll(500):
        waiting += bool(stalled.recv_multipart())
    assert 1 <= waiting <= 16


def test_a_view_is_thinned_and_keeps_the_peaks(serve, peers):
    daemon = serve(ula(scan={"step_deg": 0.01}))
    full_db = await_spectrum(daemon, peers.open(zmq.SUB, connect=daemon.spectra))[2]
    view = await_view(daemon)
    axis, thin_db = view["spectrum"]["azimuth"], np.array(view["spectrum"]["values_db"])
    assert finds(view["result"], -30, 12) and len(thin_db) == axis["count"] <= 2048
    assert thin_db.max() == pytest.approx(full_db.max(), abs=0.051)
    peak_deg = axis["from_deg"] + axis["step_deg"] * thin_db.argmax()
    assert peak_deg == pytest.approx(-90 + 0.01 * full_db.argmax(), abs=axis["step_deg"])


def test_a_view_alone_is_computed_on_the_points_that_it_shows(start):
    spectrum = await_view(start(ula(scan={"step_deg": 0.01})))["spectrum"]
    assert spectrum["azimuth"] == {"from_deg": -90, "step_deg": 0.09, "count": 2001}
    expected_db = ula_spectrum_db(SAMPLES, 2, np.linspace(-90, 90, 2001))
    assert np.abs(spectrum["values_db"] - expected_db)[expected_db < 30].max() <= 0.1


def test_a_viewer_is_not_sent_the_spectrum_that_it_has(start):
    daemon = start(ula())
    index = await_view(daemon)["spectrum"]["index"]
    for have, sent in (index, False), (index + 1, True), ("", True):
        view = parse_json(daemon.get(f"/live/array0?have={have}")[1])
        assert finds(view["result"], -30, 12) and ("spectrum" in view) == sent


def test_a_view_lapses_when_nobody_looks(start):
    daemon = start(ula())
    await_view(daemon)
    since_s = daemon.status()["uptime_s"]
    eventually(lambda: daemon.status()["uptime_s"] > since_s + 2.5)
    daemon.ask(frame(SAMPLES))
    assert daemon.get("/live/array0") == (200, '{"array":"array0"}')
    assert daemon.get("/live/other")[0] == 404


def test_doactl_takes_no_answers_from_an_output_of_spectra(serve):
    assert "spectra alone" in refusal_of("listen", serve(ula()).config, "--output", 1)
