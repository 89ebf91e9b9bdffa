"""The ambient noise, echoes and turns of `doactl sim`."""

import numpy as np
import pytest
from clients import frames_sent, output_of, refusal_of
from motion import LEVEL, RING, SOLID, custom
from rig import write_config
from scenes import ERRORS, RESPONSE, microphones, ula


def field_coherence(shape, positions_wavelengths):
    """By the sum over a grid of directions."""
    turn, rise = np.meshgrid(np.arange(90) * np.pi / 45, np.linspace(-1, 1, 401)[1::2])
    weights = {"all": 1 + 0 * rise, "surface": np.maximum(rise, 0), "horizon": 1 + 0 * rise}[shape]
    rise = rise * (shape != "horizon")
    flat = np.sqrt(1 - rise**2)
    toward = np.reshape([flat * np.cos(turn), flat * np.sin(turn), rise], (3, -1))
    steering = np.exp(2j * np.pi * positions_wavelengths @ toward)
    return (steering * weights.ravel()) @ steering.conj().T / weights.sum()


@pytest.mark.parametrize("positions", [SOLID, RING])
@pytest.mark.parametrize("shape", ["all", "surface", "horizon"])
def test_narrowband_ambient_noise_has_its_fields_coherence(peers, tmp_path, shape, positions):
    options = ["--ambient", shape, "--ambient-db", 20, "--snapshots", 40000, "--frames", 1]
    (sent,) = frames_sent(peers, tmp_path, custom(positions), "sim", *options)
    measured = sent.samples @ sent.samples.conj().T / 40000
    expected = 100 * field_coherence(shape, positions) + np.eye(len(positions))
    assert np.abs(measured - expected).max() < 2.5


@pytest.mark.parametrize("carrier_hz", [0, 9000])
@pytest.mark.parametrize("shape", ["all", "surface"])
def test_wideband_ambient_noise_has_it_at_each_frequency(peers, tmp_path, shape, carrier_hz):
    positions = np.array([[0, 0, 0], [0, 0.08, 0], [0.1, 0, 0.05], [0, 0, -0.1]])
    array = microphones(geometry=custom(positions)["geometry"], calibration=ERRORS)
    if carrier_hz:
        array |= {"frequency_hz": carrier_hz, "wideband": {"band_hz": [8000, 9900], "fft_size": 64}}
    options = ["--ambient", shape, "--ambient-db", 30, "--sample-rate", 8000, "--frames", 1]
    (sent,) = frames_sent(peers, tmp_path, array, "sim", *options, "--snapshots", 400001)
    assert np.mean(np.abs(sent.samples[0] / RESPONSE[0]) ** 2) == pytest.approx(1001, rel=0.02)
    spectra = np.fft.fft(sent.samples) / RESPONSE[:, None]
    for offset_hz in [1000, 3000] + [-2000] * (carrier_hz > 0):
        bins = spectra[:, 50 * offset_hz - 3000 : 50 * offset_hz + 3000]
        measured = bins @ bins.conj().T
        expected = field_coherence(shape, positions * (carrier_hz + offset_hz) / 343)
        assert np.abs(measured / measured[0, 0] - expected).max() < 0.08


def test_a_narrowband_echo_is_its_sources_signal_from_elsewhere(peers, tmp_path):
    options = ["--source", "10,0,60", "--echo", "-30,0,-4", "--frames", 1]
    (sent,) = frames_sent(peers, tmp_path, ula(), "sim", *options)
    steering = np.exp(1j * np.pi * np.outer(np.arange(8), np.sin(np.radians([10, -30]))))
    direct, echo = np.linalg.lstsq(steering, sent.samples, rcond=None)[0]
    assert abs(np.vdot(direct, echo) / np.vdot(direct, direct)) == pytest.approx(10**-0.2, rel=1e-3)
    assert np.linalg.norm(echo) / np.linalg.norm(direct) == pytest.approx(10**-0.2, rel=1e-3)


def test_a_wideband_echo_comes_late(peers, tmp_path):
    options = ["--source", "0,0,40", "--echo", "40,0,-6,0.01", "--sample-rate", 16000]
    (sent,) = frames_sent(peers, tmp_path, microphones(), "sim", *options, "--frames", 1)
    correlation = np.fft.ifft(np.abs(np.fft.fft(sent.samples[0])) ** 2).real
    assert 50 + np.argmax(correlation[50:1000]) == 160
    assert correlation[160] / correlation[0] == pytest.approx(0.5 / 1.25, abs=0.03)


def test_a_source_keeps_its_bearing_while_the_platform_turns(start):
    daemon = start(custom(RING, scan=LEVEL, tracking=True))
    options = ["--source", 40, "--heading", 100, "--turn", 50, "--frames", 20, "--rate", 0]
    output_of("sim", daemon.config, *options)
    last = daemon.answers(20)[-1]
    (track,) = last["tracks"]
    assert (last["heading_deg"], track["age_s"]) == pytest.approx((195, 1.9))
    assert (track["bearing_deg"], track["azimuth_deg"]) == pytest.approx((60, 135), abs=0.2)


@pytest.mark.parametrize(
    ("options", "named"),
    [
        (["--ambient", "sea"], "all, surface or horizon"),
        (["--ambient-db", 3], "needs --ambient"),
        (["--echo", 10], "after the --source"),
        (["--source", 0, "--echo", "1,2,3,-1"], "--echo takes"),
    ],
)
def test_a_bad_scene_is_refused(tmp_path, options, named):
    assert named in refusal_of("sim", write_config(tmp_path / "doad.json", ula()), *options)
