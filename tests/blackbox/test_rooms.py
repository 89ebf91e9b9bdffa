"""Talkers in a simulated room, heard by a small ring of microphones."""

import numpy as np
import pytest
from cases import ring
from trials import estimate_with, unit_vectors

RATE_HZ = 16000
SOUND_MPS = 343
MICROPHONES = ring(4, 0.032)
HERTZ = np.fft.rfftfreq(RATE_HZ, 1 / RATE_HZ)


def syllables(rng):
    """A second of noise that sounds for 80 ms at a time."""
    sounds = np.repeat(rng.permutation(np.arange(50) < 6), RATE_HZ // 50)
    return rng.standard_normal(RATE_HZ) * (np.convolve(sounds, np.ones(960), "same") + sounds > 0)


def heard_in_room(rng, direction_deg, echoes=300, decay_s=0.4):
    """The echoes come from all around, fall by 60 dB in `decay_s`, and equal the direct sound."""
    around = rng.standard_normal((echoes, 3))
    toward = np.vstack(
        [unit_vectors(direction_deg), around / np.linalg.norm(around, axis=1, keepdims=True)]
    )
    delays_s = np.r_[0, rng.uniform(0.015, decay_s, echoes)]
    gains = 10 ** (-3 * delays_s / decay_s)
    gains[1:] /= np.linalg.norm(gains[1:])
    arrivals_s = delays_s - MICROPHONES @ toward.T / SOUND_MPS
    response = np.array([np.exp(-2j * np.pi * np.outer(HERTZ, at)) @ gains for at in arrivals_s])
    return np.fft.irfft(response * np.fft.rfft(syllables(rng)))


@pytest.mark.parametrize("elevation_deg", [10, 40])
def test_reverberation_is_no_source_and_does_not_lift_a_talker(elevation_deg):
    rng = np.random.default_rng(elevation_deg)
    azimuths_deg = rng.uniform(-170, 170, 4)
    frames = np.array([heard_in_room(rng, [each, elevation_deg]) for each in azimuths_deg])
    frames += 0.01 * rng.standard_normal(frames.shape)
    geometry = {"type": "custom", "positions_m": MICROPHONES.tolist()}
    array = {"speed_mps": SOUND_MPS, "geometry": geometry, "wideband": {}}
    answers = estimate_with(array, frames.astype(np.float32), "--sample-rate", str(RATE_HZ))
    for azimuth_deg, answer in zip(azimuths_deg, answers, strict=True):
        (talker,) = answer["sources"]
        assert talker["azimuth_deg"] == pytest.approx(azimuth_deg, abs=3)
        assert talker["elevation_deg"] == pytest.approx(elevation_deg, abs=5)
