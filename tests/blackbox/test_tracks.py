"""Tracks, from real frames through the daemon."""

import csv
import io
import itertools
import re

import numpy as np
import pytest
from clients import on_terminal, output_of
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
    samples,
    toward,
)
from rig import run, write_config
from scenes import frame

LINE = line(16, 1)
TOWED = line(12, 0)


class Follower:
    def __init__(self, daemon, positions):
        self.daemon, self.positions = daemon, positions
        self.rng = np.random.default_rng(2)
        self.now_ns = START_NS

    def __call__(self, paths, period_s=1.0, snr_db=10, headings=None, times_ns=None):
        """Sends a frame for each list of directions, and returns each answer's tracks."""
        for i, directions in enumerate(paths):
            self.now_ns += round(period_s * SECOND_NS)
            x = samples(self.rng, self.positions, directions, snr_db)
            time_ns = self.now_ns if times_ns is None else int(times_ns[i])
            extension = [] if headings is None else [headings[i]]
            self.daemon.sender.send(frame(x, time_ns=time_ns, extension=extension))
        self.answers = self.daemon.answers(len(paths))
        return [answer["tracks"] for answer in self.answers]


@pytest.fixture
def follower(start):
    def make(positions=RING, **settings):
        scan = LEVEL if positions is RING else {}
        array = custom(positions, **{"scan": scan, "tracking": True, **settings})
        return Follower(start(array, threads=2), positions)

    return make


def ids(rows):
    return {track["id"] for row in rows for track in row}


def nearest(tracks, azimuth_deg):
    return min(tracks, key=lambda track: apart_deg(track["azimuth_deg"], azimuth_deg))


@pytest.mark.parametrize(
    ("positions", "period_s", "step_deg", "frames"),
    [(LINE, 1, 0.3, 80), (LINE, 0.001, 0.3, 80), (LINE, 0.001, 0.004, 2000), (RING, 0.1, 0.3, 160)],
)
def test_ids_survive_a_crossing_in_which_the_sources_merge(
    follower, positions, period_s, step_deg, frames
):
    follow = follower(positions)
    for meeting_deg in -20, 0, 20:
        follow.now_ns += 100 * SECOND_NS
        offsets = step_deg * (np.arange(frames) - frames / 2)
        paths = np.c_[meeting_deg + offsets, meeting_deg - 0.7 * offsets]
        rows = follow(paths, period_s, snr_db=3)
        assert len(follow.answers[frames // 2]["sources"]) == 1 and len(ids(rows)) == 2
        first, last = ([nearest(rows[i], az)["id"] for az in paths[i]] for i in (15, -1))
        assert first == last and first[0] != first[1]


@pytest.mark.parametrize("period_s", [1, 0.03, 0.001])
@pytest.mark.parametrize("snr_db", [0, 30])
def test_an_id_survives_the_seam_and_manoeuvres(follower, period_s, snr_db):
    steps = np.repeat([0, 2, -2, 0.3, 0], 40) + np.r_[np.zeros(160), 3 * np.sin(np.arange(40) / 4)]
    path = 150 + np.cumsum(steps)
    rows = follower()(path[:, None], period_s, snr_db)
    assert ids(rows) == {1}
    errors = apart_deg([row[0]["azimuth_deg"] for row in rows[8:]], path[8:])
    assert np.sqrt(np.mean(errors**2)) < (1.2 if snr_db == 0 else 0.05)
    assert np.mean(errors < [2 * row[0]["azimuth_sigma_deg"] for row in rows[8:]]) > 0.8
    assert rows[118][0]["azimuth_rate_dps"] * period_s == pytest.approx(-2, abs=0.3)


@pytest.mark.parametrize("miss_deg", [0, 0.5, 5])
def test_an_id_survives_the_pole(follower, miss_deg):
    path = [np.roll(toward(angle, miss_deg), 1) for angle in np.arange(40, 140, 0.7)]
    rows = follower(SOLID)([[u] for u in path], 0.1)
    assert ids(rows) == {1}
    for (track,), u in zip(rows[20:], path[20:], strict=True):
        assert toward(track["azimuth_deg"], track["elevation_deg"]) @ u > np.cos(np.radians(1.2))
    assert rows[-1][0]["elevation_rate_dps"] == pytest.approx(-7, abs=1)


def test_an_upright_line_tracks_its_elevation(follower):
    rows = follower(line(8, 2))([[toward(0, i - 20)] for i in range(30)], 0.5, headings=range(30))
    (track,) = rows[-1]
    assert (track["elevation_deg"], track["elevation_rate_dps"]) == pytest.approx((9, 2), abs=0.3)
    assert not {"azimuth_deg", "bearing_deg", "azimuth_rate_dps"} & track.keys()


@pytest.mark.parametrize(("period_s", "seen", "fade"), [(1, 20, 10), (0.001, 1200, 1000)])
def test_a_track_coasts_through_a_fade_and_ends_after_its_source(follower, period_s, seen, fade):
    present = np.repeat([True, False, True, False], [seen, fade, 10, 3 * fade + 100])
    path = 30 + np.arange(len(present)) * period_s
    follow = follower()
    rows = follow(
        [[az] * there for az, there in zip(path, present.tolist(), strict=True)], period_s
    )
    (coasting,), (back,) = rows[seen + fade - 1 : seen + fade + 1]
    assert ids(rows) == {1} and coasting["coasting"] and not back["coasting"] and rows[-1] == []
    assert apart_deg(coasting["azimuth_deg"], path[seen + fade - 1]) < 1.5
    assert coasting["azimuth_sigma_deg"] > rows[seen - 1][0]["azimuth_sigma_deg"]
    assert follow.answers[seen + fade]["sources"][0]["track"] == 1
    assert back["age_s"] == pytest.approx((seen + fade) * period_s)


def test_a_source_elsewhere_gets_a_new_id(follower):
    rows = follower()([[30]] * 30 + [[]] * 5 + [[60]] * 30)
    assert [track["id"] for track in rows[-1]] == [2]


def test_the_settings_are_in_seconds(follower):
    follow = follower(tracking={"coast_s": 5, "confirm_s": 2, "max_rate_dps": 400})
    rows = follow([[30 * i] for i in range(30)] + [[]] * 60, 0.1, snr_db=40)
    assert [bool(rows[i]) for i in (18, 22, 35, 85)] == [False, True, True, False]


def test_false_sources_make_no_tracks(follower):
    rows = follower(LINE, sources=3)([[]] * 1000, 0.02)
    assert np.mean([len(row) for row in rows]) < 0.1


def test_ids_survive_a_reload_and_are_never_used_twice(follower):
    follow = follower()
    (array,) = follow.daemon.arrays
    assert ids(follow([[30]] * 10)) == {1}
    for heading_deg in 100, 200:
        follow.daemon.reload({**array, "heading_deg": heading_deg, "remove_dc": True})
        rows = follow([[30]] * 3)
        assert ids(rows) == {1} and bearings(rows[0][0]) == [heading_deg - 30]
    follow.daemon.reload({**array, "tracking": False})
    assert "tracks" not in follow.daemon.ask(frame(samples(follow.rng, RING, [30])))
    follow.daemon.reload(array)
    assert ids(follow([[30]] * 10)) == {2}


@pytest.mark.parametrize("side", [1, -1])
@pytest.mark.parametrize(
    ("turn_dps", "drift_dps"), [(1, 0), (-0.2, 0), (25, 0), (-1, 0.2), (0.3, 0.6)]
)
def test_a_turn_tells_port_from_starboard(follower, side, turn_dps, drift_dps):
    headings = 350 + np.clip(turn_dps * np.maximum(np.arange(70) - 30, 0), -25, 25)
    truth = 350 + side * 75 + drift_dps * np.arange(70)
    rows = follower(TOWED)((headings - truth)[:, None], headings=headings % 360)
    assert ids(rows) == {1} and len(bearings(rows[29][0])) == 2 and len(bearings(rows[-1][0])) == 1
    for (track,), bearing_deg in zip(rows[10:], truth[10:], strict=True):
        assert min(apart_deg(bearings(track), bearing_deg)) < 1.5


def test_a_straight_course_rules_no_alias_out(follower):
    headings = 20 + np.random.default_rng(0).normal(0, 0.5, 300)
    rows = follower(TOWED)((40 + 0.3 * np.arange(300))[:, None], headings=headings)
    assert ids(rows) == {1} and all(len(bearings(track)) == 2 for (track,) in rows[10:])


def test_a_heading_that_comes_and_goes_breaks_no_track(follower):
    rows = follower()([[30]] * 40, headings=np.repeat([np.nan, 200, np.nan, 100], 10))
    assert ids(rows) == {1} and "bearing_deg" not in rows[29][0] and bearings(rows[30][0]) == [70]


STEPS = np.arange(60)
CLOCKS = {
    "absent": 0 * STEPS,
    "still": START_NS + 0 * STEPS,
    "stalls": START_NS + SECOND_NS * np.minimum(STEPS, 20),
    "coarse": START_NS + SECOND_NS * (STEPS // 4),
    "leaps on": START_NS + SECOND_NS * (STEPS + 10**6 * (STEPS > 20)),
    "leaps back": START_NS + SECOND_NS * (STEPS - 500 * (STEPS > 20)),
    "backward": START_NS - SECOND_NS * STEPS,
    "wild": list(itertools.islice(itertools.cycle([-(2**63), 2**63 - 1, 1, 2]), 60)),
}


@pytest.mark.parametrize("clock", CLOCKS)
def test_a_bad_clock_gives_no_wrong_track(follower, clock):
    rows = follower()(STEPS[:, None], times_ns=CLOCKS[clock])
    for row, azimuth_deg in zip(rows, STEPS, strict=True):
        assert len(row) <= 1 and all(apart_deg(t["azimuth_deg"], azimuth_deg) < 2 for t in row)
    assert bool(rows[-1]) == (clock not in ("backward", "wild"))
    assert clock not in ("absent", "still") or "azimuth_rate_dps" not in rows[-1][0]


def test_a_radars_cells_share_their_moment(follower):
    follow = follower()
    for moment, cell in itertools.product(range(10), range(20)):
        x = samples(follow.rng, RING, [18 * cell + moment], 30)
        answer = follow.daemon.ask(frame(x, time_ns=START_NS + moment * SECOND_NS, tag=cell))
    assert [round(track["azimuth_rate_dps"]) for track in answer["tracks"]] == [1] * 20


def test_csv_has_the_tracks_that_json_has(tmp_path):
    rng = np.random.default_rng(0)
    np.save(tmp_path / "a.npy", [samples(rng, RING, [30, 120][: 2 - (i > 8)]) for i in range(11)])
    config = write_config(tmp_path / "doad.json", custom(RING, scan=LEVEL, tracking=True))
    arguments = ("estimate", "-c", config, tmp_path / "a.npy")
    tracks = output_of("estimate", config, tmp_path / "a.npy")[-1]["tracks"]
    rows = list(csv.DictReader(io.StringIO(run("doactl", *arguments, "--csv").stdout)))[-2:]
    assert [(row["source"], row["coasting"]) for row in rows] == [("0", "false"), ("", "true")]
    shown = {int(row["track"]): float(row["track_azimuth_deg"]) for row in rows}
    assert shown == {track["id"]: track["azimuth_deg"] for track in tracks}


def test_listen_shows_the_tracks_of_a_binary_output(start, tmp_path):
    output = {"bind": f"ipc://{tmp_path}/o", "socket": "push", "encoding": "binary"}
    daemon = start(custom(RING, scan=LEVEL, tracking=True, heading_deg=100), outputs=[output])
    scene = ("--source", "40,0,60", "--frames", 10, "--rate", 0)
    output_of("sim", daemon.config, *scene)
    (track,) = output_of("listen", daemon.config, "--frames", 10)[-1]["tracks"]
    assert (track["id"], bearings(track), track["coasting"]) == (1, [60], False)
    output_of("sim", daemon.config, *scene)
    with on_terminal("listen", "-c", daemon.config, "--frames", 10) as read_until:
        assert re.search(r"track \d +40\.00 +0\.00 +- +- +60\.00 ", read_until("deg/s"))
