"""Headings, pitch and roll, from frames and from poses."""

import json

import numpy as np
import pytest
import zmq
from motion import (
    LEVEL,
    RING,
    SECOND_NS,
    SOLID,
    START_NS,
    apart_deg,
    bearings,
    custom,
    line,
    pose,
    ring,
    samples,
    seen_from,
)
from rig import eventually, run
from scenes import frame

RNG = np.random.default_rng(1)
AT_40 = samples(RNG, RING, [40], 30)


def bearing_of(answer):
    (source,) = answer["sources"]
    return round(source["bearing_deg"]) if "bearing_deg" in source else None


def test_a_frames_heading_beats_a_poses_which_beats_the_configs(start):
    daemon = start(custom(RING, scan=LEVEL, heading_deg=10))
    assert bearing_of(daemon.ask(frame(AT_40, extension=[np.nan]))) == 330
    assert bearing_of(daemon.ask(pose(200), frame(AT_40))) == 160
    assert bearing_of(daemon.ask(frame(AT_40, extension=[820] + [np.nan] * 511))) == 60
    assert daemon.ask(frame(AT_40))["heading_deg"] == 200
    daemon.await_status(frames_received=4, frames_answered=4)


def test_a_stale_pose_gives_no_bearing_and_survives_a_reload(start):
    array = custom(RING, scan=LEVEL, heading_deg=10, max_pose_age_s=1000)
    daemon = start(array)
    daemon.sender.send(pose(200, time_ns=START_NS))
    assert bearing_of(daemon.ask(frame(AT_40, time_ns=START_NS + 999 * SECOND_NS))) == 160
    assert bearing_of(daemon.ask(frame(AT_40, time_ns=START_NS + 1001 * SECOND_NS))) is None
    daemon.reload({**array, "id": 5}, {**array, "id": 0})
    assert bearing_of(daemon.ask(frame(AT_40))) == 160
    assert bearing_of(daemon.ask(frame(AT_40, array_id=5))) == 330
    daemon.reload({**array, "max_pose_age_s": 0.001})
    eventually(lambda: bearing_of(daemon.ask(frame(AT_40))) is None)
    daemon.reload({**array, "heading_deg": 50})
    assert bearing_of(daemon.ask(frame(AT_40))) == 10


@pytest.mark.parametrize("overload", ["block", "drop_oldest"])
def test_each_array_has_its_own_poses_in_their_order(start, overload):
    arrays = [custom(RING, scan=LEVEL, id=i, max_pose_age_s=1000) for i in range(2)]
    daemon = start(*arrays, overload=overload, max_age_ms=60000, threads=2)
    for i in range(200):
        daemon.sender.send(pose(i + 50, array_id=i % 2) + pose(7, array_id=1 - i % 2))
        daemon.sender.send(frame(AT_40, array_id=i % 2, tag=i))
    assert all(bearing_of(answer) == answer["tag"] + 10 for answer in daemon.answers(200))
    daemon.await_status(frames_received=200, frames_answered=200)


def test_only_a_bad_pose_is_answered(start):
    daemon = start(custom(RING, scan=LEVEL))
    assert daemon.ask(pose(np.inf))["code"] == "bad_extension"
    assert daemon.ask(frame(AT_40, extension=[0, -np.inf]))["code"] == "bad_extension"
    assert daemon.ask(pose(1, array_id=9))["code"] == "unknown_array"
    assert daemon.ask(pose())["code"] == "bad_header"
    assert bearing_of(daemon.ask(pose(np.nan), frame(AT_40))) is None


def test_a_pose_serves_a_raw_stream(start, peers, tmp_path):
    raw = {"bind": f"ipc://{tmp_path}/raw", "raw": {"array": "mast", "snapshots": 64}}
    poses = {"bind": f"ipc://{tmp_path}/poses"}
    daemon = start(custom(RING, scan=LEVEL, name="mast"), inputs=[raw, poses])
    stream, compass = (peers.open(zmq.PUSH, connect=side["bind"]) for side in (raw, poses))

    def steered():
        compass.send(pose(100))
        stream.send(AT_40.T.tobytes())
        return bearing_of(daemon.answers(1)[0]) == 60

    eventually(steered)


@pytest.mark.parametrize(
    ("positions", "scan", "altitude_deg"),
    [(SOLID, {}, 25), (ring(12, 0.55), {}, 50), (line(8, 0), {}, 0), (line(8, 1), {}, 0)],
)
def test_pitch_and_roll_are_taken_out(start, positions, scan, altitude_deg):
    daemon = start(custom(positions, scan=scan, tracking=True))
    for i, stance in enumerate(RNG.uniform([60, -20, -20], [80, 20, 20], (30, 3))):
        x = samples(RNG, positions, [seen_from(115, altitude_deg, *stance)], 40)
        answer = daemon.ask(frame(x, time_ns=START_NS + i * SECOND_NS, extension=stance))
        (source,) = answer["sources"]
        assert 115 in bearings(source)
        assert source.get("altitude_deg", 0) == pytest.approx(altitude_deg, abs=0.2)
        assert ("altitude_deg" in source) == ("elevation_deg" in source)
    (track,) = answer["tracks"]
    assert track["id"] == 1 and 115 in bearings(track)
    azimuths = [seen["azimuth_deg"] for seen in [source, *source.get("aliases", [])]]
    assert min(apart_deg(track["azimuth_deg"], azimuths)) < 0.2


def test_a_level_scan_takes_its_sources_to_be_on_the_horizon(start):
    positions = ring(8, 0.3)
    daemon = start(custom(positions, scan=LEVEL, sources=1))
    x = samples(RNG, positions, [seen_from(115, 0, 70, 0, 20)], 30)
    assert bearing_of(daemon.ask(frame(x, extension=[70, 0, 20]))) == 115


PANEL = np.array([[0, y / 2, z / 2] for y in range(4) for z in range(3)])


@pytest.mark.parametrize("positions", [line(8, 0), line(8, 1), PANEL])
def test_a_frames_heading_lists_the_mirror_image_as_the_configs_does(start, positions):
    x = samples(RNG, positions, [60], 30)
    daemon = start(custom(positions, heading_deg=20))
    expected = daemon.ask(frame(x))["sources"][0]
    assert len(bearings(expected)) == 2
    daemon.reload(custom(positions))
    (printed,) = json.loads(run("doad", "-c", daemon.config, "--check").stdout)["arrays"]
    for array in custom(positions), printed:
        daemon.reload(array)
        assert "aliases" not in daemon.ask(frame(x))["sources"][0]
        (source,) = daemon.ask(frame(x, extension=[20]))["sources"]
        assert bearings(source) == bearings(expected) and round(source["azimuth_deg"]) == 60
    daemon.reload(custom(positions, scan={"azimuth_deg": [0, 90]}))
    assert bearings(daemon.ask(frame(x, extension=[20]))["sources"][0]) == [320]


@pytest.mark.parametrize("step_deg", [0.01, 0.1, 1, 25])
def test_averaging_does_not_smear_a_source_in_a_turn(start, step_deg):
    positions = line(16, 1)
    daemon = start(custom(positions, averaging=0.95))
    for i in range(100):
        heading_deg = np.clip(step_deg * (i - 30), 0, 60)
        x = samples(RNG, positions, [heading_deg - 30], 20)
        (source,) = daemon.ask(frame(x, extension=[heading_deg]))["sources"]
        assert source["bearing_deg"] == pytest.approx(30, abs=0.1)
