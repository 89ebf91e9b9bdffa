"""Config files as users have them, and those that the project ships."""

import json

import numpy as np
import pytest
from rig import ROOT, parse_json, run, write_config
from scenes import ula


def check(path, **options):
    return run("doad", "-c", path, "--check", **options)


def test_the_printed_config_needs_neither_its_folder_nor_its_calibration_file(tmp_path):
    site = tmp_path / "site"
    site.mkdir()
    (site / "gains.json").write_text(json.dumps({"gain_db": [0, 1.5]}))
    write_config(site / "doad.json", ula(2, calibration="gains.json"))
    printed = check("site/doad.json", cwd=tmp_path).stdout
    calibration = parse_json(printed)["arrays"][0]["calibration"]
    assert calibration == {"gain_db": [0, 1.5], "phase_deg": [0, 0]}

    (site / "gains.json").unlink()
    assert check("/dev/stdin", input=printed).stdout == printed


def test_a_file_from_windows(tmp_path):
    path = write_config(tmp_path / "doad.json", ula())
    expected = check(path).stdout
    path.write_text(expected, encoding="utf-8-sig", newline="\r\n")
    assert check(path).stdout == expected

    path.write_text(expected, encoding="utf-16")
    result = check(path)
    assert result.returncode == 2 and "UTF-8" in result.stderr


@pytest.mark.parametrize(
    "name, cause",
    [
        ("absent.json", "absent.json: No such file"),
        ("absent/doad.json", "absent/doad.json: No such file"),
        (".", ".: Is a directory"),
        ("large.json", "large.json: larger than the limit of 16 MiB"),
        ("doad.json", "doad.json: arrays[0].calibration: {}/cut.json: line 2, column"),
    ],
)
def test_a_file_that_cannot_be_read_is_named(tmp_path, name, cause):
    (tmp_path / "large.json").write_text(" " * (16 << 20) + "{}" if name == "large.json" else "")
    (tmp_path / "cut.json").write_text('{\n"gain_db": [0, ')
    write_config(tmp_path / "doad.json", ula(calibration="cut.json"))
    result = check(name, cwd=tmp_path)
    assert result.returncode == 2 and cause.format(tmp_path.resolve()) in result.stderr


def test_every_shipped_config_is_valid():
    results = {path: check(path) for path in ROOT.glob("config/**/*.json")}
    assert len(results) >= 3
    assert not {path: result.stderr for path, result in results.items() if result.returncode}


def estimate(config, samples, folder):
    rng = np.random.default_rng(0)
    np.save(folder / "scene.npy", samples + rng.normal(0, 0.01, (*samples.shape, 2)) @ [1, 1j])
    path = ROOT / "config/examples" / config
    return parse_json(run("doactl", "estimate", "-c", path, folder / "scene.npy").stdout)


def test_the_krakensdr_example_gives_a_compass_bearing(tmp_path):
    antenna_bearings = np.radians(72 * np.arange(5))
    lead_wavelengths = 0.2 * 433.92e6 / 299792458 * np.cos(antenna_bearings - np.radians(100))
    samples = np.exp(2j * np.pi * np.add.outer(lead_wavelengths, 0.1 * np.arange(1000)))
    (source,) = estimate("krakensdr.json", samples, tmp_path)["sources"]
    assert abs(source["bearing_deg"] - 100) <= 0.5
