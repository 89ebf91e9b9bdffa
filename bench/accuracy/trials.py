"""Simulates narrowband frames in float64, and scores what `doactl estimate` finds in them."""

import json
import os
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Array = NDArray[Any]
Json = dict[str, Any]

DOACTL = Path(os.environ.get("DOAD_BUILD", Path(__file__).parents[2] / "build")) / "doactl"
CARRIER_HZ = 299_792_458  # a wavelength of one metre


def gaussian(rng: Generator, rows: int, snapshots: int) -> Array:
    return np.sqrt(0.5) * rng.standard_normal((rows, 2 * snapshots)).view(complex)


def unit_vectors(directions_deg: Array) -> Array:
    azimuth, elevation = np.radians(np.reshape(directions_deg, (-1, 2))).T
    level = np.cos(elevation)
    return np.column_stack([level * np.cos(azimuth), level * np.sin(azimuth), np.sin(elevation)])


@dataclass(frozen=True)
class Scene:
    """Directions are rows of azimuth and elevation, and positions are in wavelengths."""

    positions: Array
    directions: Callable[[Generator], Array] = lambda _: np.zeros((0, 2))
    snr_db: float | Sequence[float] = 10
    snapshots: int = 256
    signals: Callable[[Generator, int, int], Array] = gaussian
    noise: Callable[[Generator, int, int], Array] = gaussian
    receiver: Callable[[Generator, Array], Array] = lambda _, samples: samples
    settings: Json = field(default_factory=dict)
    within_deg: float = 3
    solver: str = "auto"

    def steering(self, directions_deg: Array) -> Array:
        return np.exp(2j * np.pi * self.positions @ unit_vectors(directions_deg).T)

    def draw(self, rng: Generator, truth: Array) -> Array:
        mixing = self.steering(truth) * 10 ** (np.asarray(self.snr_db) / 20)
        samples = mixing @ self.signals(rng, len(truth), self.snapshots)
        return self.receiver(rng, samples + self.noise(rng, len(self.positions), self.snapshots))

    def cramer_rao_deg(self, truth: Array, angles: int) -> Array:
        """The bound on the first `angles` of each source, from the Slepian-Bangs formula. The
        sources' powers and the noise are unknown as well."""
        sources = len(truth)

        def covariance(unknowns: Array) -> Array:
            directions = np.array(truth, float)
            directions[:, :angles] = unknowns[: sources * angles].reshape(sources, angles)
            mixing = self.steering(directions) * np.exp(unknowns[sources * angles : -1])
            noise = np.exp(unknowns[-1]) * np.eye(len(self.positions))
            return mixing @ mixing.conj().T + noise

        levels = np.broadcast_to(np.asarray(self.snr_db) * np.log(10) / 20, sources)
        actual = np.concatenate([truth[:, :angles].ravel(), levels, [0]])
        changes = [
            np.linalg.solve(covariance(actual), covariance(actual + d) - covariance(actual - d))
            for d in 1e-4 * np.eye(len(actual))
        ]
        fisher = self.snapshots * np.einsum("aik,bki->ab", changes, changes).real / 2e-4**2
        return np.sqrt(np.diag(np.linalg.inv(fisher))[: sources * angles]).reshape(sources, angles)


class Outcome(NamedTuple):
    truth: Array
    matches: list[Json | None]  # for each true source
    false_sources: int

    @property
    def missed(self) -> bool:
        return None in self.matches


def estimate(scene: Scene, frames: Array) -> list[Json]:
    geometry = {"type": "custom", "positions_m": scene.positions.tolist()}
    array = {"frequency_hz": CARRIER_HZ, "geometry": geometry} | scene.settings
    return estimate_with(array, frames.astype(np.complex64), solver=scene.solver)


def estimate_with(array: Json, frames: Array, *options: str, solver: str = "auto") -> list[Json]:
    with tempfile.TemporaryDirectory() as folder:
        config, recording = Path(folder, "doad.json"), Path(folder, "frames.npy")
        backend = os.environ.get("DOAD_BACKEND", "cpu")
        config.write_text(json.dumps({"backend": backend, "solver": solver, "arrays": [array]}))
        np.save(recording, frames)
        lines = subprocess.check_output([DOACTL, "estimate", "-c", config, *options, recording])
    return [json.loads(line) for line in lines.splitlines()]


def apart_deg(source: Json, direction: Array) -> float:
    """From the source, or from the nearest of its aliases."""
    images = [source, *source.get("aliases", [])]
    angles = np.array([[s.get("azimuth_deg", 0), s.get("elevation_deg", 0)] for s in images])
    return float(
        np.degrees(np.linalg.norm(unit_vectors(angles) - unit_vectors(direction), axis=1)).min()
    )


def score(truth: Array, sources: list[Json], within_deg: float) -> Outcome:
    matches: list[Json | None] = []
    for direction in truth:
        nearest = min(sources, key=lambda s: apart_deg(s, direction), default=None)  # noqa: B023
        matches.append(nearest if nearest and apart_deg(nearest, direction) <= within_deg else None)
        sources = [source for source in sources if source is not matches[-1]]
    return Outcome(truth, matches, len(sources))


def run(scene: Scene, frames: int, seed: int = 1) -> list[Outcome]:
    rng = np.random.default_rng(seed)
    truths = [scene.directions(rng) for _ in range(frames)]
    answers = estimate(scene, np.array([scene.draw(rng, truth) for truth in truths]))
    pairs = zip(truths, answers, strict=True)
    return [score(truth, answer["sources"], scene.within_deg) for truth, answer in pairs]


def rates(outcomes: list[Outcome]) -> tuple[float, float]:
    """The shares of frames with a false source, and with a missed one."""
    false = np.mean([outcome.false_sources > 0 for outcome in outcomes])
    return float(false), float(np.mean([outcome.missed for outcome in outcomes]))


def errors_and_sigmas(outcomes: list[Outcome], angles: int) -> tuple[Array, Array]:
    """Of the frames that miss no source, each shaped (frames, sources, angles)."""
    whole = [outcome for outcome in outcomes if not outcome.missed]

    def values(suffix: str) -> Array:
        keys = [f"{name}_{suffix}" for name in ("azimuth", "elevation")[:angles]]
        return np.array([[[m[key] for key in keys] for m in o.matches if m] for o in whole])

    errors = values("deg") - np.array([outcome.truth[:, :angles] for outcome in whole])
    return (errors + 180) % 360 - 180, values("sigma_deg")


def rms(values: Array) -> float:
    return float(np.sqrt(np.mean(np.square(values))))
