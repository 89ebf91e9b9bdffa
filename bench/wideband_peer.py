#!/usr/bin/env python3
"""Times `doactl estimate` and pyroomacoustics' MUSIC on one recording of one source, on one core.

The config's first array must have custom positions, one `band_hz` and a number in `fft_size`. Both
get its bins, and a grid over the upper hemisphere. doad's time is that of the whole process, and
the peer's that of its STFT and search alone. Needs `pip install pyroomacoustics soundfile`.
"""

import argparse
import json
import os
import subprocess
import tempfile
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyroomacoustics
import soundfile

DOACTL = Path(os.environ.get("DOAD_BUILD", Path(__file__).parent.parent / "build")) / "doactl"

Direction = tuple[float, float]


def by_doad(config: str, recording: str) -> Direction:
    command = [str(DOACTL), "estimate", "-c", config, "--snapshots", "0", recording]
    answer = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    return answer["sources"][0]["azimuth_deg"], answer["sources"][0]["elevation_deg"]


def prepare_peer(array: dict[str, Any], recording: str, step_deg: float) -> Callable[[], Direction]:
    samples, rate_hz = soundfile.read(recording)
    size = array["wideband"]["fft_size"]
    music = pyroomacoustics.doa.MUSIC(
        np.transpose(array["geometry"]["positions_m"]),
        rate_hz,
        size,
        c=array["speed_mps"],
        dim=3,
        azimuth=np.radians(np.arange(-180, 180, step_deg)),
        colatitude=np.radians(np.arange(0, 90 + step_deg / 2, step_deg)),
    )

    def locate() -> Direction:
        window = pyroomacoustics.hann(size)
        bins = pyroomacoustics.transform.stft.analysis(samples, size, size // 2, win=window)
        music.locate_sources(bins.transpose(), freq_range=array["wideband"]["band_hz"])
        return np.degrees(music.azimuth_recon[0]), 90 - np.degrees(music.colatitude_recon[0])

    return locate


def report(title: str, locate: Callable[[], Direction]) -> None:
    azimuth_deg, elevation_deg = locate()
    best_ms = 1e3 * min(timeit.repeat(locate, number=1, repeat=5))
    print(f"{title:16}{best_ms:8.1f} ms  azimuth {azimuth_deg:.1f}, elevation {elevation_deg:.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config", type=Path)
    parser.add_argument("recording")
    parser.add_argument("--step-deg", type=float, default=1)
    asked = parser.parse_args()
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    scan = {"azimuth_deg": [-180, 180], "elevation_deg": [0, 90], "step_deg": asked.step_deg}
    array = json.loads(asked.config.read_text())["arrays"][0] | {"scan": scan, "sources": 1}
    with tempfile.NamedTemporaryFile("w", suffix=".json") as config:
        json.dump({"backend": "cpu", "threads": 1, "arrays": [array]}, config)
        config.flush()
        report("doad", partial(by_doad, config.name, asked.recording))
    report("pyroomacoustics", prepare_peer(array, asked.recording, asked.step_deg))


if __name__ == "__main__":
    main()
