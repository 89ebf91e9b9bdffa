"""Tracks and tilted bearings through the Python package."""

import json
import subprocess
import sys

import numpy as np
import pytest
from motion import SOLID, custom, samples, seen_from
from rig import BACKEND, BUILD, PATIENCE_S, SANITIZED

PROGRAM = """
import json, sys, numpy as np, doad
x, finder = np.load(sys.argv[1]), doad.Finder(json.loads(sys.argv[2]), sys.argv[3])
def estimate(first, end):
    steps = np.arange(first, end)
    return finder.estimate(x[first:end], time_ns=10**8 * (steps + 1), heading_deg=steps, roll_deg=9)
first, kept = estimate(0, 2), estimate(2, 300)
estimate(299, 300)
keys = ["id", "bearing_deg", "altitude_deg", "azimuth_rate_dps", "age_s", "coasting"]
print(json.dumps({
    "empty": first.tracks.id.shape,
    "answer": kept[-1],
    "source": {key: getattr(kept, key)[-1, 0] for key in ["track", "bearing_deg", "altitude_deg"]},
    "tracks": [{key: getattr(kept.tracks, key)[-1, i] for key in keys} for i in range(2)],
}))
"""


@pytest.mark.skipif(SANITIZED, reason="Python cannot load a sanitized library")
def test_a_finder_follows_its_frames_from_call_to_call(tmp_path):
    rng = np.random.default_rng(0)
    scenes = [[seen_from(b, 20, i, 0, 9) for b in (100, 250)[: 2 - (i > 296)]] for i in range(300)]
    np.save(tmp_path / "x.npy", [samples(rng, SOLID, scene, 20) for scene in scenes])
    array = json.dumps(custom(SOLID, tracking=True))
    command = [sys.executable, "-B", "-c", PROGRAM, tmp_path / "x.npy", array, BACKEND]
    shown = json.loads(subprocess.check_output(command, cwd=BUILD / "python", timeout=PATIENCE_S))

    (source,), tracks = shown["answer"]["sources"], shown["answer"]["tracks"]
    assert shown["empty"] == [2, 0] and {track["id"] for track in tracks} == {1, 2}
    assert (source["bearing_deg"], source["altitude_deg"]) == pytest.approx((100, 20), abs=0.5)
    assert {(round(t["bearing_deg"]), t["coasting"]) for t in tracks} == {(100, False), (250, True)}
    for columns, keys in zip([shown["source"], *shown["tracks"]], [source, *tracks], strict=True):
        assert columns == pytest.approx({key: float(keys[key]) for key in columns}, abs=1e-4)
