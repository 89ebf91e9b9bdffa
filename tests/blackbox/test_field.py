"""Echoes, single snapshots, ambient noise and rough arrays, on arrays that are drawn at random."""

from dataclasses import replace

import numpy as np
import pytest
import trials
from cases import echoes, line, near, panel
from field import FAMILIES, errors_of, run_family, share_within_two_sigmas

# The most frames that are wrong, and the fewest azimuths within two sigmas. Coupling also turns the
# wave front, which leaves no misfit to measure.
USUAL_MARKS = (0.03, 0.85)
MARKS = {
    "Up to two sources on elements that couple": (0.03, 0.55),
    "The same where their noise couples too": (0.08, 0.55),
}


@pytest.mark.parametrize("title", FAMILIES)
def test_sources_are_found_with_honest_sigmas(title):
    most_wrong, fewest_within = MARKS.get(title, USUAL_MARKS)
    outcomes = run_family(FAMILIES[title], 200)
    assert max(trials.rates(outcomes)) <= most_wrong
    assert title.startswith("Noise") or share_within_two_sigmas(outcomes) >= fewest_within


def test_the_library_solver_knows_ambient_noise_that_fills_the_subspace():
    family = FAMILIES["Up to two sources in ambient noise"]
    outcomes = run_family(lambda rng: replace(family(rng), solver="library"), 200)
    assert max(trials.rates(outcomes)) <= USUAL_MARKS[0]


def answers(scene, frames, seed=1):
    rng = np.random.default_rng(seed)
    drawn = [scene.draw(rng, scene.directions(rng)) for _ in range(frames)]
    return trials.estimate(scene, np.array(drawn))


def test_one_snapshot_meets_its_bound_and_measures_its_noise():
    scene = trials.Scene(line(12), near((-21, 0)), 20, 1, echoes)
    errors, sigmas = trials.errors_and_sigmas(trials.run(scene, 500), 1)
    phase_per_deg = np.pi * np.std(np.arange(12)) * np.cos(np.radians(21)) * np.pi / 180
    assert trials.rms(errors) <= 1.1 / np.sqrt(2 * 12 * 100) / phase_per_deg
    assert 0.9 <= trials.rms(errors) / trials.rms(sigmas) <= 1.1
    found = answers(scene, 200)
    assert abs(np.median([answer["noise_db"] for answer in found])) <= 0.5
    assert abs(np.median([answer["sources"][0]["snr_db"] for answer in found]) - 20) <= 0.5


@pytest.mark.parametrize("snapshots", [1, 5, 100])
@pytest.mark.parametrize("least", [1, 3])
def test_min_sources_are_reported_from_noise_too_and_lie_in_the_scan(snapshots, least):
    settings = {"min_sources": least, "scan": {"azimuth_deg": [-40, 40]}}
    for answer in answers(trials.Scene(line(16), snapshots=snapshots, settings=settings), 50):
        assert len(answer["sources"]) >= least
        assert all(abs(source["azimuth_deg"]) <= 40 for source in answer["sources"])


@pytest.mark.parametrize("key", ["sources", "min_sources"])
def test_a_count_that_is_too_high_leaves_the_true_source_in_place(key):
    scene = trials.Scene(line(8), near((0, 0), by_deg=50), 20, settings={key: 3}, within_deg=0.2)
    for outcome in trials.run(scene, 100):
        assert not outcome.missed and outcome.false_sources == 2


@pytest.mark.parametrize("count", [12, 17, 40])
def test_the_noise_stays_right_with_more_sources_than_are_reported(count):
    sines = np.linspace(-0.9, 0.9, count)
    truth = near(*((angle, 0) for angle in np.degrees(np.arcsin(sines))))
    scene = trials.Scene(line(64), truth, list(np.linspace(25, 15, count)), 1024)
    for answer in answers(scene, 3):
        assert abs(answer["noise_db"]) <= 0.3 and len(answer["sources"]) == 8
        for source in answer["sources"]:
            assert np.abs(np.sin(np.radians(source["azimuth_deg"])) - sines).min() <= 0.003


def test_a_source_that_fits_badly_is_kept_beside_one_that_fits_well():
    scene = trials.Scene(panel(4, 4), near((-25, 5), (30, -10)), within_deg=12)
    rng = np.random.default_rng(1)
    bent, clean = scene.steering(scene.directions(rng)).T[:, :, None]
    frames = [
        10 * errors_of(3, 25)(rng, bent) * trials.gaussian(rng, 1, 256)
        + 2 * clean * trials.gaussian(rng, 1, 256)
        + trials.gaussian(rng, 16, 256)
        for _ in range(50)
    ]
    for answer in trials.estimate(scene, np.array(frames)):
        outcome = trials.score(scene.directions(rng), answer["sources"], scene.within_deg)
        assert not outcome.missed and outcome.false_sources == 0


def test_an_echo_lists_its_grating_lobes():
    scene = trials.Scene(line(10, 1), near((10, 0), (-12, 0)), [20, 16], signals=echoes)
    for answer in answers(replace(scene, receiver=errors_of(0.1, 1)), 20):
        assert len(answer["sources"]) == 2
        for source in answer["sources"]:
            (alias,) = source["aliases"]
            sines = np.sin(np.radians([source["azimuth_deg"], alias["azimuth_deg"]]))
            assert abs(np.ptp(sines) - 1) <= 1e-3


def test_faint_sources_are_placed_in_noise_that_is_not_quite_white():
    """The glow of many weaker sources mixes the eigenvectors, as the Milky Way does."""
    rng = np.random.default_rng(2)
    sky = trials.Scene(rng.uniform(-4, 4, (40, 3)) * [1, 1, 0], within_deg=1.5)
    truth = np.array([(30, 60), (-100, 40), (150, 50)])
    glow = sky.steering(rng.uniform([-180, 10], [180, 80], (150, 2))) * np.sqrt(2.5e-4)
    mixing = np.hstack([sky.steering(truth) * np.sqrt([0.012, 0.009, 0.007]), glow])
    root = np.linalg.cholesky(mixing @ mixing.conj().T + np.eye(40))
    (answer,) = trials.estimate(sky, (root @ trials.gaussian(rng, 40, 100_000))[None])
    outcome = trials.score(truth, answer["sources"][:3], sky.within_deg)
    assert not outcome.missed
