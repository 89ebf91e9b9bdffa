#!/usr/bin/env python3
"""Times the engine with `doactl bench`, in microseconds a frame.

workloads  the four standard ones: with a fixed count, an automatic one, and a hopping carrier
odd        shapes that are no round numbers
front_ends a second of wideband sonar, a KrakenSDR frame, and one smoothed radar snapshot
sweep      lines of 2 to 1024 elements
library    the standard ones on cuBLAS and cuSOLVER, or BLAS and LAPACK
"""

import argparse
import json
import os
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

HERE = Path(__file__).resolve().parent
DOACTL = Path(os.environ.get("DOAD_BUILD", HERE.parent / "build")) / "doactl"
SNAPSHOTS = {"sector8": 256, "ring16": 256, "panel64": 512, "panel256": 1024}
SWEEP = (2, 3, 4, 8, 9, 16, 17, 32, 33, 48, 64, 65, 128, 129, 256, 257, 384, 512, 513, 1024)


class Case(NamedTuple):
    title: str
    array: dict[str, Any]
    snapshots: int
    options: tuple[str, ...] = ()
    solver: str = "auto"


def standard(name: str) -> Case:
    (array,) = json.loads((HERE / "workloads" / f"{name}.json").read_text())["arrays"]
    return Case(name, array, SNAPSHOTS[name])


def workloads() -> Iterator[Case]:
    for case in map(standard, SNAPSHOTS):
        yield case
        # An automatic count is timed on two sources, so the fixed one beside it has two as well.
        for sources in (2, "auto"):
            yield case._replace(
                title=f"  sources {sources}", array=case.array | {"sources": sources}
            )
        yield case._replace(title="  hopping", options=("--hop",))


def library() -> Iterator[Case]:
    return (standard(name)._replace(solver="library") for name in SNAPSHOTS)


def odd() -> Iterator[Case]:
    def reshaped(title: str, like: str, snapshots: int, sources: int, **geometry: float) -> Case:
        array = standard(like).array
        changes = {"geometry": array["geometry"] | geometry, "sources": sources}
        return Case(title, array | changes, snapshots)

    yield reshaped("ring5", "ring16", 1000, 1, elements=5, radius_wavelengths=0.35)
    yield reshaped("sector15", "sector8", 100, 2, columns=5, rows=3)
    yield reshaped("ring23", "ring16", 333, 3, elements=23, radius_wavelengths=1.7)
    yield reshaped("panel35", "panel64", 200, 3, columns=7, rows=5)
    yield reshaped("panel143", "panel64", 700, 5, columns=13, rows=11)


def front_ends() -> Iterator[Case]:
    def line(elements: int, spacing_m: float, **settings: object) -> dict[str, Any]:
        geometry = {"type": "ula", "elements": elements, "spacing_m": spacing_m}
        return {"geometry": geometry, **settings}

    band = {"band_hz": [1000, 10350], "fft_size": 1024}
    sonar = line(64, 0.07, speed_mps=1500, wideband=band, scan={"step_deg": 0.25})
    yield Case("sonar64", sonar, 48000, ("--sample-rate", "48000"))
    ring = {"type": "uca", "elements": 5, "radius_wavelengths": 0.35, "clockwise": True}
    kraken = {"frequency_hz": 433e6, "geometry": ring, "scan": {"elevation_deg": 0}}
    yield Case("kraken", kraken, 1 << 20)
    radar = line(86, 0.00195, frequency_hz=77e9, smoothing=43, forward_backward=True)
    yield Case("smoothed86", radar, 1)


def sweep() -> Iterator[Case]:
    for elements in SWEEP:
        geometry = {"type": "ula", "elements": elements, "spacing_wavelengths": 0.5}
        array = {"frequency_hz": 77e9, "geometry": geometry, "sources": min(2, elements // 2)}
        yield Case(f"line{elements}", array, 256)


def measure(case: Case, settings: dict[str, Any], seconds: float) -> str:
    with tempfile.NamedTemporaryFile("w", suffix=".json") as config:
        json.dump(settings | {"solver": case.solver, "arrays": [case.array]}, config)
        config.flush()
        options = ["--snapshots", str(case.snapshots), "--seconds", str(seconds), *case.options]
        command = [str(DOACTL), "bench", "-c", config.name, *options]
        found = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    times = "{resident_us:12.4f}{host_us:12.3f}{single_us:12.1f}{right_share:8.1%}  {backend}"
    return f"{case.title:16}" + times.format(**found)


def main() -> None:
    suites = {suite.__name__: suite for suite in (workloads, odd, front_ends, sweep, library)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("suites", nargs="+", choices=suites)
    parser.add_argument("--backend", choices=["auto", "cuda", "cpu"], default="auto")
    parser.add_argument("--threads", type=int, help="all cores unless given")
    parser.add_argument("--seconds", type=float, default=0.5, help="for each timing")
    asked = parser.parse_args()
    settings = {"backend": asked.backend} | ({"threads": asked.threads} if asked.threads else {})
    print(f"{'':16}{'resident':>12}{'host':>12}{'single':>12}{'right':>8}")
    for name in asked.suites:
        for case in suites[name]():
            print(measure(case, settings, asked.seconds), flush=True)


if __name__ == "__main__":
    main()
