"""Coupled antennas on unequal cables: measuring them, and undoing them."""

import json
import re

import numpy as np
import pytest
from clients import output_of, refusal_of
from rig import parse_json, run, write_config
from scenes import CARRIER_HZ, finds, gaussian, microphones, ula

SIZE = 7
POSITIONS = np.arange(SIZE) * 0.5
GAIN_DB = np.array([0, 1, -1, 0.5, -0.5, 0.7, -0.7])
PHASE_DEG = np.array([0, 100, -170, 30, 60, -80, 140])
GAINS = 10 ** (GAIN_DB / 20) * np.exp(1j * np.radians(PHASE_DEG))
DELAYS_S = np.array([0, 3, -8, 21, 5, -14, 1]) * 1e-9
APART = np.abs(np.subtract.outer(range(SIZE), range(SIZE)))
# Neighbours couple at -12 dB. It is lopsided, so that its transpose would not do.
COUPLING = (0.25 * np.exp(0.7j)) ** APART * np.where(np.tri(SIZE), 1, 1j)
KNOWN = {
    "gain_db": GAIN_DB.tolist(),
    "phase_deg": PHASE_DEG.tolist(),
    "coupling": np.stack([COUPLING.real, COUPLING.imag], -1).tolist(),
}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def heard(rng, *sources, snapshots=256, retune=1.0, gains=GAINS, coupling=COUPLING):
    """Each source is an azimuth and an SNR in dB."""
    azimuths_deg, snr_db = np.reshape(sources, (-1, 2)).T
    ideal = np.exp(2j * np.pi * retune * np.outer(POSITIONS, np.sin(np.radians(azimuths_deg))))
    signals = np.exp(2j * np.pi * rng.random((len(sources), snapshots)))
    noise = gaussian(rng, SIZE, snapshots)
    channels = gains * np.exp(-2j * np.pi * (retune - 1) * CARRIER_HZ * DELAYS_S)
    return channels[:, None] * (coupling @ (ideal * 10 ** (snr_db / 20)) @ signals + noise)


def saved(path, frames):
    np.save(path, np.asarray(frames, np.complex64))
    return path


def estimate(folder, calibration, frames, *options):
    config = write_config(folder / "used.json", ula(SIZE, calibration=calibration))
    return output_of("estimate", config, *options, saved(folder / "scene.npy", frames))


def calibrate(folder, *arguments):
    """The calibration, and what was said of it."""
    result = run(
        "doactl", "calibrate", "-c", write_config(folder / "c.json", ula(SIZE)), *arguments
    )
    assert result.returncode == 0, result.stderr
    return parse_json(result.stdout), result.stderr


def refusal(folder, *arguments):
    return refusal_of("calibrate", write_config(folder / "c.json", ula(SIZE)), *arguments)


@pytest.mark.parametrize(
    "snapshots, sources, within_deg",
    [
        (1, [(20, 40)], 0.5),
        (4, [(-30, 30), (20, 20)], 2),
        (16, [], 0),
        (256, [], 0),
        (256, [(20, -5)], 4),
        (256, [(-30, 40), (20, 0)], 2),
        (2500, [(20, -11)], 4),
    ],
)
def test_undoing_the_coupling_adds_no_source_and_loses_none(
    tmp_path, rng, snapshots, sources, within_deg
):
    frames = [heard(rng, *sources, snapshots=snapshots) for _ in range(100)]
    truth = [azimuth for azimuth, _ in sources]
    answers = estimate(tmp_path, KNOWN, frames)
    assert sum(finds(answer, *truth, within_deg=within_deg) for answer in answers) >= 97


def test_a_covariance_frame_gives_what_its_snapshots_do(tmp_path, rng):
    x = heard(rng, (-30, 30), (-22, 10), retune=1.05)
    calibration = {**KNOWN, "delay_s": DELAYS_S.tolist(), "frequency_hz": CARRIER_HZ}
    retuned = "--frequency", 1.05 * CARRIER_HZ
    (first,) = estimate(tmp_path, calibration, x, *retuned)
    (second,) = estimate(tmp_path, calibration, x @ x.conj().T / 256, *retuned, "--covariance", 256)
    assert finds(first, -30, -22)
    assert finds(second, *(source["azimuth_deg"] for source in first["sources"]), within_deg=0.01)


def test_a_dead_channel_of_a_coupled_array_is_left_out(tmp_path, rng):
    alive = np.arange(SIZE)[:, None] != 3
    answers = estimate(tmp_path, KNOWN, [alive * heard(rng, (20, 10)) for _ in range(20)])
    assert all(finds(answer, 20, within_deg=1) for answer in answers)


@pytest.mark.parametrize("snapshots", [3, 64])
def test_silence_and_any_scale_survive_the_coupling(tmp_path, rng, snapshots):
    x = heard(rng, (20, 40), snapshots=snapshots)
    silence, *scaled = estimate(tmp_path, KNOWN, [0 * x, *(10.0**k * x for k in (-20, -9, 5, 20))])
    assert finds(silence) and all(finds(answer, 20) for answer in scaled)


def test_the_simulator_has_the_coupling_and_the_delays(tmp_path):
    calibration = {**KNOWN, "delay_s": DELAYS_S.tolist()}
    config = write_config(tmp_path / "c.json", ula(SIZE, calibration=calibration))
    (figures,) = output_of("bench", config, "--seconds", 0.01, "--hop")
    assert figures["right_share"] >= 0.95


def test_a_turn_measures_the_coupling_though_the_pilot_pauses(tmp_path, rng):
    frames = [heard(rng, (azimuth, 30 if azimuth else -99)) for azimuth in range(-80, 81, 5)]
    turn = saved(tmp_path / "turn.npy", frames)
    calibration, said = calibrate(tmp_path, "--source", -80, "--to", 80, turn)
    assert np.abs(np.array(calibration["coupling"]) @ [1, 1j] - COUPLING).max() < 0.02
    assert "cover" not in said
    assert "1 of 33" in said and float(re.search(r"error is (\S+)", said)[1]) < 0.1
    (answer,) = estimate(tmp_path, calibration, heard(rng, (-47, 20), (-33, 20)))
    assert finds(answer, -47, -33, within_deg=0.2)


def test_a_narrow_turn_says_what_it_has_not_seen(tmp_path, rng):
    turn = saved(tmp_path / "turn.npy", [heard(rng, (azimuth, 30)) for azimuth in range(-10, 11)])
    _, said = calibrate(tmp_path, "--source", -10, "--to", 10, turn)
    assert "cover 20 of the scan's 180 degrees of azimuth" in said


def test_an_array_without_coupling_gets_none(tmp_path, rng):
    frames = [heard(rng, (azimuth, 20), coupling=np.eye(SIZE)) for azimuth in range(-60, 61, 10)]
    calibration, _ = calibrate(
        tmp_path, "--source", -60, "--to", 60, saved(tmp_path / "t.npy", frames)
    )
    assert set(calibration) == {"gain_db", "phase_deg"}
    assert calibration["phase_deg"] == pytest.approx(PHASE_DEG, abs=0.5)


def test_one_snapshot_is_enough_and_one_direction_says_what_it_cannot_know(tmp_path, rng):
    pilot = saved(tmp_path / "p.npy", heard(rng, (10, 60), snapshots=1, coupling=np.eye(SIZE)))
    calibration, said = calibrate(tmp_path, "--source", 10, pilot)
    assert calibration["phase_deg"] == pytest.approx(PHASE_DEG, abs=0.3)
    assert "one direction cannot show" in said


def hopping(path, retunes, frames):
    """A SigMF recording with a capture for each frame."""
    np.hstack(frames).T.astype("<c8").tofile(path.with_suffix(".sigmf-data"))
    about = {"core:datatype": "cf32_le", "core:version": "1.2.0", "core:num_channels": SIZE}
    captures = [
        {"core:sample_start": 256 * k, "core:frequency": CARRIER_HZ * retune}
        for k, retune in enumerate(retunes)
    ]
    path.write_text(json.dumps({"global": about, "captures": captures, "annotations": []}))
    return path


@pytest.mark.parametrize(
    "azimuths, coupling", [([10], np.eye(SIZE)), (range(-75, 76, 15), COUPLING)]
)
def test_several_carriers_give_delays_that_survive_a_retune(tmp_path, rng, azimuths, coupling):
    retunes, arguments = [0.9, 0.93, 1.0], []
    for azimuth in azimuths:
        frames = [heard(rng, (azimuth, 30), retune=r, coupling=coupling) for r in retunes]
        arguments += (
            "--source",
            azimuth,
            hopping(tmp_path / f"{azimuth}.sigmf-meta", retunes, frames),
        )
    calibration, _ = calibrate(tmp_path, "--snapshots", 256, *arguments)
    assert calibration["delay_s"] == pytest.approx(DELAYS_S, abs=5e-11)
    scene = heard(rng, (-20, 20), (15, 20), retune=0.8, coupling=coupling)
    (answer,) = estimate(tmp_path, calibration, scene, "--frequency", 0.8 * CARRIER_HZ)
    assert finds(answer, -20, 15, within_deg=0.2)


def test_a_calibration_that_is_worse_than_none_is_refused(tmp_path, rng):
    arguments = []
    for azimuth, stated in (-20, -22), (30, 32):
        x = heard(rng, (azimuth, 30), gains=np.ones(SIZE), coupling=np.eye(SIZE))
        arguments += "--source", stated, saved(tmp_path / f"{azimuth}.npy", x)
    assert "worse than none" in refusal(tmp_path, *arguments)


def test_a_turn_the_wrong_way_round_is_refused(tmp_path, rng):
    turn = saved(tmp_path / "t.npy", [heard(rng, (azimuth, 30)) for azimuth in range(-80, 81, 5)])
    assert "sense of the turn" in refusal(tmp_path, "--source", 80, "--to", -80, turn)


def test_a_turn_in_frames_that_are_too_long_names_the_cure(tmp_path, rng):
    steps = [heard(rng, (azimuth, 30), snapshots=16) for azimuth in range(-60, 60)]
    turn = ["--source", -60, "--to", 59, saved(tmp_path / "t.npy", np.hstack(steps))]
    assert "lower --snapshots" in refusal(tmp_path, "--snapshots", 960, *turn)
    assert "coupling" in calibrate(tmp_path, "--snapshots", 16, *turn)[0]


def test_sources_and_frames_must_fit_the_files(tmp_path, rng):
    pilot = saved(tmp_path / "p.npy", heard(rng, (0, 30)))
    assert "has 2 for 1 files" in refusal(tmp_path, "--source", 0, "--source", 9, pilot)
    assert "needs several" in refusal(tmp_path, "--source", 0, "--to", 9, pilot)


@pytest.mark.parametrize(
    "array, cause",
    [
        (ula(2, calibration={"coupling": [[[1, 0], [1, 0]]] * 2}), "coupling: cannot be undone"),
        (ula(2, calibration={"coupling": [[[1, 0], [0, 0]], [[1, 0]]]}), "coupling[1]: must be"),
        (ula(2, calibration={"coupling": [[1, 0], [0, 1]]}), "[0][0]: must be [real, imaginary]"),
        (ula(257, calibration={"coupling": []}), "up to 256 elements"),
        (ula(SIZE, calibration=KNOWN, averaging=0.5), "averaging: cannot go with"),
        (microphones(calibration={"delay_s": [0, 0, 0, 1e-6]}), "delay_s: is undone at one"),
    ],
)
def test_a_calibration_that_cannot_be_applied_is_refused(tmp_path, array, cause):
    result = run("doad", "-c", write_config(tmp_path / "c.json", array), "--check")
    assert result.returncode == 2 and cause in result.stderr


def test_the_printed_config_keeps_the_whole_calibration(tmp_path):
    calibration = {**KNOWN, "delay_s": DELAYS_S.tolist(), "frequency_hz": CARRIER_HZ}
    config = write_config(tmp_path / "c.json", ula(SIZE, calibration=calibration))
    (array,) = parse_json(run("doad", "-c", config, "--check").stdout)["arrays"]
    assert array["calibration"] == calibration
