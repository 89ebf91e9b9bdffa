"""MIMO radars: moving targets, the boards' configs, and the worked example."""

import io
import json
import os
import subprocess
import sys

import numpy as np
import pytest
from clients import output_of
from rig import BUILD, PATIENCE_S, ROOT, SANITIZED, run, write_config
from scenes import CARRIER_HZ, HEADER, finds

BOARDS = ROOT / "config/examples"
# Range, speed, azimuth and elevation.
TARGETS = [
    [6, 0, 40, -8],
    [9.5, 1.3, -35, -3],
    [14, -4.5, 12, 2],
    [15.5, -4.5, 14, 5],
    [21, 2.7, -25, 0],
    [21, 2.7, 5, 4],
    [30, 0, -8, 11],
    [38, -2, 22, 1],
]
with_python_package = pytest.mark.skipif(SANITIZED, reason="Python has no sanitizer's runtime")


@pytest.mark.parametrize("covariance", [False, True])
@pytest.mark.parametrize("conjugate", [False, True])
def test_the_doppler_phase_is_taken_out_as_the_samples_have_it(start, conjugate, covariance):
    geometry = {
        "type": "mimo",
        "transmitters_m": [[0, 2, 0], [0, 0, 0], [0, 3.5, 0]],
        "receivers_wavelengths": [[0, k / 2, 0] for k in range(4)],
    }
    daemon = start({"frequency_hz": CARRIER_HZ, "geometry": geometry, "conjugate": conjugate})
    along_m = np.add.outer([2, 0, 3.5], np.arange(4) / 2).ravel()
    echo = np.exp((-2j if conjugate else 2j) * np.pi * along_m * np.sin(np.radians(25)))
    noise = np.random.default_rng(0).normal(0, 0.003, (12, 2)) @ [1, 1j]
    for cycles in 0.15, -0.4, np.nan:
        x = echo * np.exp(2j * np.pi * np.nan_to_num(cycles) * np.repeat(range(3), 4)) + noise
        values = np.outer(x, x.conj()) if covariance else x
        header = HEADER.pack(b"DOAF", 1, covariance, 0, 0, 0, 12, 1, 32, 0, 0, 0, 0, 0)
        extension = np.array([np.nan] * 3 + [cycles], "<f8").tobytes()
        daemon.sender.send(header + extension + values.astype("<c8").tobytes())
        assert finds(daemon.answers(1)[0], 25, within_deg=0.1)


def test_the_cascade_has_its_86_places_in_a_row_and_parts_two_close_targets(tmp_path):
    geometry = json.loads((BOARDS / "ti-cascade.json").read_text())["arrays"][0]["geometry"]
    virtual_m = np.array(geometry["transmitters_m"])[:, None] + geometry["receivers_m"]
    _, y_m, z_m = virtual_m.reshape(192, 3).T
    assert set(np.round(-y_m[z_m == 0] * 2 * 76.8e9 / CARRIER_HZ, 2)) == set(range(86))
    turns = np.outer(y_m, np.sin(np.radians([10, 11]))) * 77e9 / CARRIER_HZ
    noise = np.random.default_rng(0).normal(0, 0.03, (192, 1, 2)) @ [1, 1j]
    np.save(tmp_path / "cell.npy", np.exp(-2j * np.pi * turns) @ [[1], [1j]] + noise)
    (answer,) = output_of("estimate", BOARDS / "ti-cascade.json", tmp_path / "cell.npy")
    assert finds(answer, 10, 11, within_deg=0.05)


def example(config, *arguments):
    command = [sys.executable, ROOT / "examples/radar.py", "-c", config, *arguments]
    environment = {**os.environ, "PYTHONPATH": str(BUILD / "python")}
    return subprocess.run(
        command, env=environment, capture_output=True, text=True, timeout=PATIENCE_S
    )


def points_of(result):
    assert result.returncode == 0, result.stderr
    return np.loadtxt(io.StringIO(result.stdout), delimiter=",", skiprows=1, ndmin=2)


@with_python_package
@pytest.mark.parametrize("board", ["ti-awr1843.json", "ti-iwr6843.json"])
def test_the_example_finds_its_simulated_targets(tmp_path, board):
    image = tmp_path / "cloud.png"
    points = points_of(example(BOARDS / board, "--simulate", tmp_path / "x.bin", "--plot", image))
    points = points[np.lexsort([points[:, 3], points[:, 1]])]
    assert points.shape == (len(TARGETS), 9)
    assert np.all(np.abs(points[:, 1:5] - TARGETS) <= [0.15, 0.15, 0.3, 1])
    assert points[0, 5:8] == pytest.approx([4.55, 3.82, -0.84], abs=0.15)
    assert image.read_bytes().startswith(b"\x89PNG")


@with_python_package
def test_the_simulated_targets_keep_under_a_low_top_speed(tmp_path):
    slow = ["--simulate", tmp_path / "x.bin", "--period-s", "240e-6"]
    points = points_of(example(BOARDS / "ti-awr1843.json", *slow))
    points = points[np.lexsort([points[:, 3], points[:, 1]])]
    assert np.all(np.abs(points[:, [1, 3, 4]] - np.delete(TARGETS, 1, 1)) <= [0.15, 0.3, 1])


@with_python_package
def test_the_example_says_how_to_use_positions_from_a_csv_file(tmp_path):
    (array,) = json.loads((BOARDS / "ti-awr1843.json").read_text())["arrays"]
    np.savetxt(tmp_path / "rx.csv", array["geometry"]["receivers_wavelengths"])
    array["geometry"]["receivers_wavelengths"] = "rx.csv"
    config, simulate = write_config(tmp_path / "r.json", array), ["--simulate", tmp_path / "x.bin"]
    assert "doad --check" in example(config, *simulate).stderr
    config.write_text(run("doad", "-c", config, "--check").stdout)
    assert len(points_of(example(config, *simulate))) == len(TARGETS)


def reflector(path, azimuth_deg, errors):
    """Two frames of a still target in range bin 50, with I and Q as TI's own reader takes them."""
    along = np.array([0, 1, 2, 3, 2, 3, 4, 5, 4, 5, 6, 7]) * np.sin(np.radians(azimuth_deg))
    channels = errors * np.exp(-1j * np.pi * along * 77.5625 / 77)
    beat = np.tile(np.outer(channels, np.exp(2j * np.pi * 50 / 256 * np.arange(256))).ravel(), 128)
    words = np.random.default_rng(0).normal(0, 30, 2 * len(beat))
    for at, part in enumerate([beat[::2].real, beat[1::2].real, beat[::2].imag, beat[1::2].imag]):
        words[at::4] += 300 * part
    words.astype("<i2").tofile(path)
    return path


@with_python_package
def test_a_reflector_in_a_capture_calibrates_the_example(tmp_path):
    board, cell = BOARDS / "ti-awr1843.json", tmp_path / "cell.npy"
    errors = np.exp(2j * np.pi * np.random.default_rng(1).random(12))
    points_of(example(board, reflector(tmp_path / "ahead.bin", 0, errors), "--strongest", cell))
    (calibration,) = output_of("calibrate", board, "--source", "0,0", cell)
    (tmp_path / "board.json").write_text(json.dumps(calibration))
    (array,) = json.loads(board.read_text())["arrays"]
    config = write_config(tmp_path / "radar.json", {**array, "calibration": "board.json"})
    points = points_of(example(config, reflector(tmp_path / "left.bin", 30, errors)))
    assert np.allclose(points[:, :5], [[0, 9.76, 0, 30, 0], [1, 9.76, 0, 30, 0]], atol=0.2)


@with_python_package
def test_the_example_keeps_a_capture_and_refuses_one_of_another_profile(tmp_path):
    board, capture = BOARDS / "ti-awr1843.json", tmp_path / "x.bin"
    capture.write_bytes(bytes(1000))
    assert (
        "exists already; to read it, leave out --simulate"
        in example(board, "--simulate", capture).stderr
    )
    assert "at least 15" in example(board, capture, "--loops", "0").stderr
    assert "1000 bytes are no whole frames" in example(board, capture).stderr
