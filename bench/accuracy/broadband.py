"""Simulates wideband frames with true delays, and scores doad and a conventional beamformer."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from trials import Array, Json, Outcome, estimate_with, gaussian, score, unit_vectors

AMBIENT_SLICES = 250  # of the spectrum, each with the coherence at its middle
BEAMFORMER_FFT = 256


class Emitter(NamedTuple):
    """Noise in a band, with this power over an element's own noise for as long as it sounds."""

    azimuth_deg: float
    level_db: float
    band_hz: tuple[float, float] = (0, np.inf)
    sounds: slice = slice(None)


def spiral(heights: Array) -> Array:
    """Directions with these z, each a golden angle round from the last."""
    azimuths_deg = 180 * (3 - np.sqrt(5)) * np.arange(len(heights))
    return unit_vectors(np.column_stack([azimuths_deg, np.degrees(np.arcsin(heights))]))


EVEN_SHARES = (np.arange(1000) + 0.5) / 1000
ALL_AROUND = spiral(2 * EVEN_SHARES - 1)
SURFACE = spiral(np.sqrt(EVEN_SHARES))  # dipoles overhead, whose power goes as z
HORIZON = spiral(0 * EVEN_SHARES)


@dataclass(frozen=True)
class BandScene:
    """The samples are complex if there is a carrier, and real otherwise."""

    positions_m: Array
    emitters: Callable[[Generator], list[Emitter]] = lambda _: []
    speed_mps: float = 1500
    rate_hz: float = 8000
    carrier_hz: float = 0
    samples: int = 8000
    ambient: Array | None = None  # the directions that it comes from
    ambient_db: float = 10
    settings: Json = field(default_factory=dict)
    within_deg: float = 2

    @property
    def config(self) -> Json:
        geometry = {"type": "custom", "positions_m": self.positions_m.tolist()}
        array = {"speed_mps": self.speed_mps, "geometry": geometry, "wideband": {}}
        return (
            array | ({"frequency_hz": self.carrier_hz} if self.carrier_hz else {}) | self.settings
        )

    def frequencies_hz(self, size: int) -> Array:
        if self.carrier_hz:
            return self.carrier_hz + np.fft.fftfreq(size, 1 / self.rate_hz)
        return np.fft.rfftfreq(size, 1 / self.rate_hz)

    def transform(self, samples: Array) -> Array:
        return (np.fft.fft if self.carrier_hz else np.fft.rfft)(samples, norm="ortho")

    def inverse(self, spectra: Array) -> Array:
        return (np.fft.ifft if self.carrier_hz else np.fft.irfft)(spectra, norm="ortho")

    def steering(self, frequency_hz: float | Array, toward: Array) -> Array:
        return np.exp(2j * np.pi * frequency_hz * (self.positions_m @ toward.T) / self.speed_mps)

    @cached_property
    def noise_roots(self) -> list[Array]:
        """The Cholesky factor of the noise's covariance in each slice."""
        own, roots = np.eye(len(self.positions_m)), []
        for part_hz in np.array_split(self.frequencies_hz(self.samples), AMBIENT_SLICES):
            covariance = own
            if self.ambient is not None:
                waves = self.steering(part_hz[len(part_hz) // 2], self.ambient)
                power = 10 ** (self.ambient_db / 10) / len(self.ambient)
                covariance = own + power * waves @ waves.conj().T
            roots.append(np.linalg.cholesky(covariance))
        return roots

    def spectra_of(self, rng: Generator, emitter: Emitter) -> Array:
        """The frame is one period of the signal, so a delay carries its end round to its start."""
        hz = self.frequencies_hz(self.samples)
        inside = (hz >= emitter.band_hz[0]) & (hz <= emitter.band_hz[1])
        steady = self.inverse(gaussian(rng, 1, len(hz))[0] * inside)
        waveform = np.zeros_like(steady)
        waveform[emitter.sounds] = steady[emitter.sounds] / np.std(steady[emitter.sounds])
        delays = self.steering(hz, unit_vectors(np.array([emitter.azimuth_deg, 0])))
        return 10 ** (emitter.level_db / 20) * self.transform(waveform) * delays

    def draw(self, rng: Generator, emitters: list[Emitter]) -> Array:
        white = gaussian(rng, len(self.positions_m), len(self.frequencies_hz(self.samples)))
        parts = zip(self.noise_roots, np.array_split(white, AMBIENT_SLICES, axis=1), strict=True)
        noise = np.hstack([root @ part for root, part in parts])
        heard = self.inverse(sum((self.spectra_of(rng, each) for each in emitters), noise))
        return heard.astype(np.complex64 if self.carrier_hz else np.float32)


class Trial(NamedTuple):
    emitters: list[Emitter]
    samples: Array
    sources: list[Json]  # as doad reports them

    @property
    def truth(self) -> Array:
        """Emitters in one direction are one source."""
        return np.array(list(dict.fromkeys((each.azimuth_deg, 0) for each in self.emitters)))

    def outcome(self, sources: list[Json], within_deg: float) -> Outcome:
        return score(self.truth, sources, within_deg)


def run_band(scene: BandScene, frames: int, seed: int = 1) -> Iterator[Trial]:
    rng = np.random.default_rng(seed)
    truths = [scene.emitters(rng) for _ in range(frames)]
    heard = np.array([scene.draw(rng, truth) for truth in truths])
    answers = estimate_with(scene.config, heard, "--sample-rate", str(scene.rate_hz))
    for truth, samples, answer in zip(truths, heard, answers, strict=True):
        yield Trial(truth, samples, answer["sources"])


def beamform(scene: BandScene, samples: Array, count: int) -> list[Json]:
    """The highest peaks of delay-and-sum power along the horizon. It is told the count."""
    is_line = np.linalg.matrix_rank(scene.positions_m) == 1
    azimuths_deg = np.arange(-90, 90, 0.25) if is_line else np.arange(-180, 180, 0.5)
    toward = unit_vectors(np.column_stack([azimuths_deg, 0 * azimuths_deg]))
    padded = np.pad(samples, [(0, 0), (BEAMFORMER_FFT, BEAMFORMER_FFT)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, BEAMFORMER_FFT, axis=1)
    bins = scene.transform(windows[:, :: BEAMFORMER_FFT // 2] * np.hanning(BEAMFORMER_FFT))
    power = np.zeros(len(toward))
    for hz, values in zip(
        scene.frequencies_hz(BEAMFORMER_FFT), np.moveaxis(bins, 2, 0), strict=True
    ):
        steering = scene.steering(hz, toward)
        power += np.sum(steering.conj() * (values @ values.conj().T @ steering), axis=0).real
    peaks = np.flatnonzero((power > np.roll(power, 1)) & (power >= np.roll(power, -1)))
    return [
        {"azimuth_deg": azimuths_deg[peak]} for peak in peaks[np.argsort(-power[peaks])[:count]]
    ]
