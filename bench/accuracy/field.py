"""Scenes as the field brings them, each on an array that is drawn at random."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from cases import carriers, echoes, line, panel, ring, uneven
from numpy.random import Generator
from trials import Array, Json, Outcome, Scene, gaussian, run

Family = Callable[[Generator], Scene]
Receiver = Callable[[Generator, Array], Array]

FRAMES_PER_ARRAY = 10
SECTOR: Json = {"scan": {"azimuth_deg": [-65, 65], "elevation_deg": 0}}
WINDOW: Json = {"scan": {"azimuth_deg": [-65, 65], "elevation_deg": [-35, 35]}}
CIRCLE: Json = {"scan": {"elevation_deg": 0}}


def any_array(rng: Generator, spacing: float = 0.5, kinds: int = 5) -> Scene:
    """A line, a ring, a panel, a thinned line or a scatter, of 8 to 30 elements."""
    count = int(rng.integers(8, 25))
    places = np.sort(np.r_[0, 1, 2 + rng.permutation(2 * count)[:count]])
    scatter = rng.uniform(-1, 1, (count + 2, 3)) * [1, 1, 0] * 0.6 * spacing * np.sqrt(count)
    positions, settings = [
        (line(count, spacing), SECTOR),
        (ring(count, 0.14 * spacing * count), CIRCLE),
        (panel(int(rng.integers(4, 7)), int(rng.integers(3, 6)), spacing), WINDOW),
        (line(2 * count + 2, spacing)[places], SECTOR),
        (scatter, CIRCLE),
    ][rng.integers(kinds)]
    return Scene(positions, snapshots=int(rng.integers(64, 1000)), settings=settings)


def with_sources(scene: Scene, levels_db: Sequence[float], most_alike: float = 0.5) -> Scene:
    """At random directions, whose steering vectors correlate by less than `most_alike`."""
    reach = np.array([180 if scene.settings is CIRCLE else 50, 25 * (scene.settings is WINDOW)])
    count, elements = len(levels_db), len(scene.positions)

    def directions(rng: Generator) -> Array:
        while True:
            drawn = rng.uniform(-1, 1, (count, 2)) * reach
            steering = scene.steering(drawn)
            if np.triu(np.abs(steering.conj().T @ steering), 1).max() < most_alike * elements:
                return drawn

    # A third of a beam, where that is widest.
    extents = np.sqrt(np.linalg.eigvalsh(np.cov(scene.positions.T)))
    within_deg = 6 / extents[1 if scene.settings is WINDOW else 2]
    return replace(scene, directions=directions, snr_db=levels_db, within_deg=within_deg)


def errors_of(gain_db: float, phase_deg: float) -> Receiver:
    def receive(rng: Generator, samples: Array) -> Array:
        gains, phases = rng.normal(0, [gain_db, phase_deg], (len(samples), 2)).T
        return samples * (10 ** (gains / 20) * np.exp(1j * np.radians(phases)))[:, None]

    return receive


def distances(positions: Array) -> Array:
    return np.linalg.norm(positions[:, None] - positions, axis=2)


CALIBRATED = errors_of(0.15, 1)


def noise_alone(rng: Generator) -> Scene:
    return replace(any_array(rng), snapshots=int(2 ** rng.uniform(0, 11)), noise=uneven(1.5))


def one_snapshot(rng: Generator) -> Scene:
    scene = any_array(rng)
    levels_db = [26, 23, 20][: rng.integers(1, 4 if len(scene.positions) > 12 else 3)]
    return replace(with_sources(scene, levels_db), snapshots=1, signals=echoes, receiver=CALIBRATED)


def weak_target(rng: Generator) -> Scene:
    scene = with_sources(any_array(rng), [40, 20])
    return replace(scene, snapshots=1, signals=echoes, receiver=errors_of(0.1, 0.7))


def few_snapshots(rng: Generator) -> Scene:
    scene = with_sources(any_array(rng), [24, 22, 20])
    return replace(scene, snapshots=int(rng.integers(2, 12)), receiver=CALIBRATED)


def multipath(rng: Generator) -> Scene:
    scene = any_array(rng)
    levels_db = [18, 15, 12, 9][: min(int(rng.integers(2, 5)), len(scene.positions) // 4)]
    return replace(with_sources(scene, levels_db), signals=echoes, receiver=CALIBRATED)


def ambient_noise(rng: Generator) -> Scene:
    """From all around, or on a level array from the horizon, 15 dB over the elements' own."""
    scene = any_array(rng, rng.uniform(0.22, 0.42), kinds=3)
    around = rng.normal(size=(4000, 3)) * [1, 1, scene.settings is WINDOW or rng.integers(2)]
    around /= np.linalg.norm(around, axis=1, keepdims=True)
    waves = np.exp(2j * np.pi * scene.positions @ around.T)
    own = 0.03 * np.eye(len(waves))
    root = np.linalg.cholesky((waves @ waves.conj().T).real / len(around) + own)
    scene = with_sources(scene, [10, 4][: rng.integers(1, 3)]) if rng.random() < 0.7 else scene
    return replace(scene, noise=lambda rng, rows, length: root @ gaussian(rng, rows, length))


def uncalibrated(rng: Generator) -> Scene:
    return replace(with_sources(any_array(rng), [20, 17], 0.4), receiver=errors_of(2, 15))


def coupled(rng: Generator, with_noise: bool = False) -> Scene:
    """Each element hears its neighbours, 18 dB down at half a wavelength."""
    scene = with_sources(any_array(rng, kinds=3), [28, 24][: rng.integers(1, 3)], 0.3)
    apart, own = distances(scene.positions), np.eye(len(scene.positions))
    leak = 0.0315 / (apart + own) ** 2 * np.exp(2j * np.pi * (rng.random() - apart))
    mixing = np.where(own, 1, leak)
    unmixing = own if with_noise else np.linalg.inv(mixing)
    return replace(
        scene,
        noise=lambda rng, rows, length: unmixing @ gaussian(rng, rows, length),
        receiver=lambda _, samples: mixing @ samples,
    )


def clipped(rng: Generator) -> Scene:
    limit = 30 * 10 ** (-rng.uniform(0, 12) / 20)

    def modulated(rng: Generator, rows: int, length: int) -> Array:
        return carriers(rng, rows, length) * np.exp(1j * rng.normal(1, 0.3, length).cumsum())

    return replace(
        with_sources(any_array(rng), [30]),
        signals=modulated if rng.random() < 0.5 else gaussian,
        receiver=lambda _, x: x.real.clip(-limit, limit) + 1j * x.imag.clip(-limit, limit),
    )


def unbalanced(rng: Generator) -> Scene:
    image = 10 ** (-rng.uniform(25, 40) / 20) * np.exp(2j * np.pi * rng.random())
    scene = with_sources(any_array(rng), [40, 20][: rng.integers(1, 3)])
    return replace(scene, receiver=lambda _, samples: samples + image * samples.conj())


FAMILIES: dict[str, Family] = {
    "Noise alone, from one snapshot up, on floors within 3 dB": noise_alone,
    "One snapshot with up to three targets": one_snapshot,
    "One snapshot with a target 20 dB under its neighbour": weak_target,
    "Three sources in 2 to 11 snapshots": few_snapshots,
    "A source with up to three echoes": multipath,
    "Up to two sources in ambient noise": ambient_noise,
    "Two sources, with errors of 2 dB and 15 degrees": uncalibrated,
    "Up to two sources on elements that couple": coupled,
    "The same where their noise couples too": lambda rng: coupled(rng, with_noise=True),
    "A source that is clipped by up to 12 dB": clipped,
    "Up to two sources behind an unbalanced mixer": unbalanced,
}


def run_family(family: Family, frames: int, seed: int = 1) -> list[Outcome]:
    rng = np.random.default_rng(seed)
    arrays = range(frames // FRAMES_PER_ARRAY)
    return [o for i in arrays for o in run(family(rng), FRAMES_PER_ARRAY, 1000 * seed + i)]


def share_within_two_sigmas(outcomes: list[Outcome]) -> float:
    """Of the azimuths of the sources that are found."""
    found = [(m, t[0]) for o in outcomes for m, t in zip(o.matches, o.truth, strict=True) if m]
    errors = [
        abs((m["azimuth_deg"] - t + 180) % 360 - 180) / m["azimuth_sigma_deg"] for m, t in found
    ]
    return float(np.mean(np.less_equal(errors, 2))) if errors else np.nan
