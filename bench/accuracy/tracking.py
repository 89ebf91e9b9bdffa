"""Id switches and GOSPA on random crossings, beside Stone Soup's tracker on the same sources."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import doad
import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment
from stonesoup.dataassociator.neighbour import NearestNeighbour
from stonesoup.deleter.time import UpdateTimeStepsDeleter
from stonesoup.hypothesiser.distance import DistanceHypothesiser
from stonesoup.initiator.simple import MultiMeasurementInitiator
from stonesoup.measures import Mahalanobis
from stonesoup.models.measurement.linear import LinearGaussian
from stonesoup.models.transition.linear import ConstantVelocity
from stonesoup.predictor.kalman import KalmanPredictor
from stonesoup.tracker.simple import MultiTargetTracker
from stonesoup.types.detection import Detection
from stonesoup.types.state import GaussianState
from stonesoup.updater.kalman import KalmanUpdater

Floats = NDArray[np.float64]
Listed = dict[Any, float]  # one frame's tracks: the azimuth of each id

FRAMES, SNAPSHOTS = 100, 64
CUTOFF_DEG = 5  # a track further from its source counts as one missed and one false
# Stone Soup runs with each of these, in square degrees per second cubed, and its best one counts.
PROCESS_NOISES = [1e-5, 1e-4, 1e-3, 1e-2]

TURNS = 2 * np.pi * np.arange(8) / 8
ARRAYS = {
    "Line of 16": np.outer(np.arange(16) / 2, [0, 1, 0]),
    "Ring of 8": 0.55 * np.c_[np.cos(TURNS), np.sin(TURNS), np.zeros(8)],
}


@dataclass
class Scene:
    truth_deg: Floats  # (frames, targets)
    found: doad.Result


def draw_paths(rng: np.random.Generator) -> Floats:
    """Two or three targets on gently bent courses, each of which crosses the first one's."""
    count = rng.integers(2, 4)
    times = np.arange(FRAMES)[:, None] - FRAMES / 2
    rates = rng.uniform([0.2, -0.5, -0.1], [0.5, -0.2, 0.05])[:count]
    paths = rates * times + rng.uniform(-0.003, 0.003, count) * times**2 / 2
    meetings = rng.integers(35, 65, count)
    return paths + paths[meetings, 0] - paths[meetings, range(count)] + rng.uniform(-10, 10)


def draw_scene(rng: np.random.Generator, positions: Floats) -> Scene:
    paths = draw_paths(rng)

    def gaussian(rows: int) -> NDArray[np.complex128]:
        return rng.normal(scale=0.5**0.5, size=(FRAMES, rows, SNAPSHOTS, 2)) @ np.array([1, 1j])

    angles = np.radians(paths)
    toward = np.stack([np.cos(angles), np.sin(angles), 0 * angles], axis=1)
    amplitudes = 10 ** (rng.uniform(0, 10, paths.shape[1]) / 20)
    steering = np.exp(2j * np.pi * positions @ toward) * amplitudes
    samples = steering @ gaussian(paths.shape[1]) + gaussian(len(positions))
    geometry = {"type": "custom", "positions_wavelengths": positions}
    array = {"frequency_hz": 1e9, "geometry": geometry, "scan": {"elevation_deg": 0}}
    finder = doad.Finder({**array, "tracking": True}, threads=1)
    return Scene(paths, finder.estimate(samples, time_ns=10**9 * np.arange(1, FRAMES + 1)))


def doad_tracks(scene: Scene) -> Iterator[Listed]:
    for frame in range(FRAMES):
        yield {track["id"]: track["azimuth_deg"] for track in scene.found[frame]["tracks"]}


def detections(scene: Scene) -> Iterator[tuple[datetime, set[Any]]]:
    for frame in range(FRAMES):
        time = datetime(2000, 1, 1) + timedelta(seconds=frame)
        sources = scene.found[frame]["sources"]
        yield (
            time,
            {Detection([s["azimuth_deg"]], time, sensor(s["azimuth_sigma_deg"])) for s in sources},
        )


def sensor(sigma_deg: float) -> Any:
    return LinearGaussian(ndim_state=2, mapping=(0,), noise_covar=np.array([[sigma_deg**2]]))


def stone_soup_tracks(scene: Scene, process_noise: float) -> Iterator[Listed]:
    """With doad's gate, its three sources to confirm, and its 15 frames of coasting."""
    updater = KalmanUpdater(sensor(1))
    predictor = KalmanPredictor(ConstantVelocity(process_noise))
    associator = NearestNeighbour(
        DistanceHypothesiser(predictor, updater, Mahalanobis(), missed_distance=4)
    )
    initiator = MultiMeasurementInitiator(
        prior_state=GaussianState([0, 0], np.diag([0, 0.5**2])),
        deleter=UpdateTimeStepsDeleter(3),
        data_associator=associator,
        updater=updater,
        measurement_model=sensor(1),
        min_points=3,
    )
    deleter = UpdateTimeStepsDeleter(15)
    for _, tracks in MultiTargetTracker(initiator, deleter, detections(scene), associator, updater):
        yield {track.id: float(track.state_vector[0, 0]) for track in tracks}


def pair_up(truth_deg: Floats, listed: Listed) -> tuple[dict[int, Any], float]:
    """Each target's track, and the GOSPA with an order and an alpha of 2."""
    ids = list(listed)
    misses = np.minimum(np.abs(truth_deg[:, None] - np.array(list(listed.values()))), CUTOFF_DEG)
    targets, tracks = linear_sum_assignment(misses**2)
    unpaired = abs(len(ids) - len(truth_deg))
    gospa = np.sqrt(np.sum(misses[targets, tracks] ** 2) + unpaired * CUTOFF_DEG**2 / 2)
    pairs = zip(targets, tracks, strict=True)
    return {int(i): ids[k] for i, k in pairs if misses[i, k] < CUTOFF_DEG}, float(gospa)


def score(scene: Scene, frames: Iterator[Listed]) -> tuple[int, float]:
    """The id switches and the mean GOSPA. A target keeps its track while that is within the cutoff,
    and a switch is each time that it gets another."""
    last: dict[int, Any] = {}
    switches, total = 0, 0.0
    for truth_deg, listed in zip(scene.truth_deg, frames, strict=True):
        total += pair_up(truth_deg, listed)[1]
        free, open_targets = dict(listed), []
        for target, azimuth_deg in enumerate(truth_deg):
            if abs(free.get(last.get(target), np.inf) - azimuth_deg) < CUTOFF_DEG:
                del free[last[target]]
            else:
                open_targets.append(target)
        for place, track in pair_up(truth_deg[open_targets], free)[0].items():
            switches += last.get(open_targets[place], track) != track
            last[open_targets[place]] = track
    return switches, total / FRAMES


def totals(scores: list[tuple[int, float]]) -> tuple[int, float]:
    return sum(switches for switches, _ in scores), float(np.mean([gospa for _, gospa in scores]))


def main(count: int) -> int:
    print(f"| {count} scenes | Id switches: doad | Stone Soup | GOSPA: doad | Stone Soup |")
    print("|---|---|---|---|---|")
    holds = True
    for name, positions in ARRAYS.items():
        rng = np.random.default_rng(1)
        scenes = [draw_scene(rng, positions) for _ in range(count)]
        ours = totals([score(scene, doad_tracks(scene)) for scene in scenes])
        theirs = [
            totals([score(scene, stone_soup_tracks(scene, noise)) for scene in scenes])
            for noise in PROCESS_NOISES
        ]
        switches, gospa = (min(column) for column in zip(*theirs, strict=True))
        print(f"| {name} | {ours[0]} | {switches} | {ours[1]:.2f}° | {gospa:.2f}° |", flush=True)
        holds &= 2 * ours[0] <= switches
    return 0 if holds else 1


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if len(sys.argv) > 1 else 100))
