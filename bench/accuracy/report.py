#!/usr/bin/env python3
"""Prints the tables of docs/accuracy.md, and draws its plots into the given folder."""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from bands import BANDS
from broadband import beamform, run_band
from cases import COUNTING, PRECISION, close_pair
from field import FAMILIES, run_family, share_within_two_sigmas
from matplotlib.figure import Figure
from trials import errors_and_sigmas, rates, rms, run

FRAMES = 1000
WIDEBAND_FRAMES = 100


def precision() -> Figure:
    figure = Figure(figsize=(10, 3.3), layout="constrained")
    levels_db = range(-5, 45, 5)
    print("| Array | Worst error over bound, 0 to 40 dB | Error over sigma |\n|---|---|---|")
    for place, (title, (scene, angles)) in enumerate(PRECISION.items()):
        rows = []
        for snr_db in levels_db:
            loud = replace(scene, snr_db=snr_db)
            outcomes = run(loud, FRAMES, seed=100 + snr_db)
            errors, sigmas = errors_and_sigmas(outcomes, angles)
            bound = loud.cramer_rao_deg(outcomes[0].truth, angles)
            rows.append(
                [rms(errors), rms(sigmas), rms(bound), rms(errors / bound), rms(errors / sigmas)]
            )
        error, sigma, limit, over_bound, over_sigma = np.array(rows).T
        honesty = f"{over_sigma[1:].min():.2f} to {over_sigma[1:].max():.2f}"
        print(f"| {title} | {over_bound[1:].max():.2f} | {honesty} |")
        plot = figure.add_subplot(1, len(PRECISION), place + 1, title=title, xlabel="SNR (dB)")
        plot.semilogy(levels_db, limit, "k-", lw=1, label="Cramér-Rao bound")
        plot.semilogy(levels_db, error, "o", label="rms error")
        plot.semilogy(levels_db, sigma, "x", label="reported sigma")
        plot.grid(alpha=0.3)
    figure.axes[0].set_ylabel("degrees")
    figure.axes[0].legend()
    return figure


def resolution() -> Figure:
    figure = Figure(figsize=(6, 3.3), layout="constrained")
    plot = figure.add_subplot(xlabel="Separation (degrees)", ylabel="Frames resolved (%)")
    separations_deg = np.geomspace(0.5, 12, 20)
    for snr_db in (0, 10, 20, 30):
        missed = [
            rates(run(close_pair(apart, snr_db), FRAMES // 5))[1] for apart in separations_deg
        ]
        plot.semilogx(separations_deg, 100 * (1 - np.array(missed)), ".-", label=f"{snr_db} dB")
    plot.set_xticks([0.5, 1, 2, 4, 8, 12], ["0.5", "1", "2", "4", "8", "12"])
    plot.set_title("Line of 8, whose beam is 13 degrees wide")
    plot.grid(alpha=0.3)
    plot.legend()
    return figure


def counting() -> None:
    print("\n| Scene | False | Missed |\n|---|---|---|")
    for title, scene in COUNTING.items():
        false, missed = rates(run(scene, FRAMES))
        print(f"| {title} | {false:.1%} | {'' if title.startswith('Noise') else f'{missed:.1%}'} |")


def field() -> None:
    print("\n| Scene | False | Missed | Within two sigmas |\n|---|---|---|---|")
    for title, family in FAMILIES.items():
        outcomes = run_family(family, FRAMES)
        false, missed = rates(outcomes)
        found = f"{missed:.1%} | {share_within_two_sigmas(outcomes):.0%}"
        print(f"| {title} | {false:.1%} | {' | ' if title.startswith('Noise') else found} |")


def wideband() -> None:
    print("\n| Scene | False | Missed | Within two sigmas | Missed by a beamformer |")
    print("|---|---|---|---|---|")
    for title, scene in BANDS.items():
        ours, theirs = [], []
        for trial in run_band(scene, WIDEBAND_FRAMES):
            peaks = beamform(scene, trial.samples, len(trial.truth)) if trial.emitters else []
            ours.append(trial.outcome(trial.sources, scene.within_deg))
            theirs.append(trial.outcome(peaks, scene.within_deg))
        false, missed = rates(ours)
        found = f"{missed:.0%} | {share_within_two_sigmas(ours):.0%} | {rates(theirs)[1]:.0%}"
        print(f"| {title} | {false:.0%} | {' | | ' if title.startswith('Noise') else found} |")


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    precision().savefig(folder / "precision.png")
    resolution().savefig(folder / "resolution.png")
    field()
    counting()
    wideband()
