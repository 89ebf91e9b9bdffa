"""Microphones and hydrophones, from a recording or a simulation to a direction."""

import json

import numpy as np
import pytest
from clients import frames_sent, output_of, refusal_of
from recordings import wav
from rig import ROOT, write_config
from scenes import ERRORS, RESPONSE, finds, microphone_samples, microphones, sound

HEARD = microphone_samples(25, seconds=2)
EXAMPLES = ROOT / "config/examples"


def estimate(folder, name, content, array):
    (folder / name).write_bytes(content)
    return output_of("estimate", write_config(folder / "doad.json", array), folder / name)


@pytest.mark.parametrize(
    "name, form",
    [
        ("deep.wav", {"width": 3}),
        ("extensible.wav", {"width": 3, "extensible": True}),
        ("cut-off.wav", {"missing_bytes": 10**9}),
        ("TAKE1.WAV", {}),
    ],
)
def test_a_wav_as_recorders_write_it_gives_what_a_clean_one_does(tmp_path, name, form):
    clean = estimate(tmp_path, "clean.wav", wav(HEARD), microphones())
    assert len(clean) == 2 and all(finds(answer, 25) for answer in clean)
    assert estimate(tmp_path, name, wav(HEARD, **form), microphones()) == clean


def test_a_boards_extra_channels_are_refused_until_the_microphones_are_picked(tmp_path):
    clean = estimate(tmp_path, "clean.wav", wav(HEARD), microphones())
    board = wav(np.vstack([HEARD.mean(axis=0), HEARD[::-1], 0 * HEARD[0]]))
    assert estimate(tmp_path, "board.wav", board, microphones(channels=[4, 3, 2, 1])) == clean
    config = write_config(tmp_path / "doad.json", microphones())
    refusal = refusal_of("estimate", config, tmp_path / "board.wav")
    assert "board.wav" in refusal and "channels" in refusal


def test_send_takes_a_wav_through_the_daemon(start, tmp_path):
    daemon = start(microphones())
    (tmp_path / "room.wav").write_bytes(wav(HEARD))
    output_of("send", daemon.config, tmp_path / "room.wav")
    assert all(finds(answer, 25) for answer in daemon.answers(2))


def test_sim_makes_real_samples_in_which_the_daemon_finds_the_sources(start, peers, tmp_path):
    scene = "--source", -30, "--source", 20, "--sample-rate", 16_000, "--frames", 1
    (frame,) = frames_sent(peers, tmp_path, microphones(), "sim", *scene)
    assert (frame.type, frame.rate_hz) == (5, 16_000)
    daemon = start(microphones())
    output_of("sim", daemon.config, *scene)
    assert finds(daemon.answers(1)[0], -30, 20)


@pytest.mark.parametrize("name", ["towed-sonar.json", "microphone-ring.json"])
def test_bench_checks_its_answers_on_real_samples(name):
    (figures,) = output_of("bench", EXAMPLES / name, "--sample-rate", 16_000, "--seconds", 0.01)
    assert figures["right_share"] >= 0.95 and figures["host_us"] > 0


def test_the_sonar_example_gives_both_bearings(tmp_path):
    leads_s = np.arange(32) * 0.25 / 1500 * np.cos(np.radians(60))
    (tmp_path / "tow.wav").write_bytes(wav(sound(leads_s, 8000, seconds=4), 8000))
    path = EXAMPLES / "towed-sonar.json"
    (answer,) = output_of("estimate", path, "--snapshots", 0, tmp_path / "tow.wav")
    (source,) = answer["sources"]
    bearings = sorted(side["bearing_deg"] for side in [source, *source["aliases"]])
    assert bearings == pytest.approx([60, 300], abs=0.2)


def test_the_ring_example_finds_a_talker_above_the_table(tmp_path):
    toward = np.cos(np.radians(60 * np.arange(6) + 130)) * np.cos(np.radians(35))
    (tmp_path / "room.wav").write_bytes(wav(sound(0.046 / 343 * toward)))
    (answer,) = output_of("estimate", EXAMPLES / "microphone-ring.json", tmp_path / "room.wav")
    assert finds(answer, -130) and abs(answer["sources"][0]["elevation_deg"] - 35) <= 1


@pytest.mark.parametrize("passband_hz", [(0, 8000), (3010, 3020)], ids=["hiss", "tone"])
def test_calibrate_measures_the_errors_of_microphones(tmp_path, passband_hz):
    hz = np.fft.rfftfreq(64_000, 1 / 16_000)
    passed = (hz >= passband_hz[0]) & (hz <= passband_hz[1])
    spectra = np.fft.rfft(microphone_samples(60, seconds=4)) * passed * RESPONSE[:, None]
    np.save(tmp_path / "pilot.npy", np.fft.irfft(spectra))
    config = write_config(tmp_path / "doad.json", microphones())
    options = "--source", 60, "--sample-rate", 16_000, tmp_path / "pilot.npy"
    (measured,) = output_of("calibrate", config, *options)
    assert np.allclose(measured["gain_db"], ERRORS["gain_db"], atol=0.2)
    assert np.allclose(measured["phase_deg"], ERRORS["phase_deg"], atol=1.5)


def test_long_windows_do_not_split_a_source(tmp_path):
    (array,) = json.loads((EXAMPLES / "towed-sonar.json").read_text())["arrays"]
    array["wideband"]["fft_size"] = 1024
    config = write_config(tmp_path / "doad.json", array)
    (figures,) = output_of("bench", config, "--sample-rate", 16_000, "--seconds", 0.01)
    assert figures["right_share"] >= 0.95
