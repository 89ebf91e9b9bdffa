"""The estimator that the daemon runs, as a call."""

import json
import os
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from .frames import averaged_of, labels_of, samples_of

_COUNT, _NOISE = -1, -2


def _column(held: object, key: int, of_tracks: bool = False) -> NDArray[np.float64]:
    return np.frombuffer(_native.results_column(held, key, of_tracks), np.float64)


def _source_key(key: int) -> "cached_property[NDArray[np.float64]]":
    """`key` is a doad_key of doad.h."""

    def values(result: "Result") -> NDArray[np.float64]:
        return _column(result._held, key).reshape(_native.results_shape(result._held))

    return cached_property(values)


def _track_key(key: int) -> "cached_property[NDArray[np.float64]]":
    def values(tracks: "Tracks") -> NDArray[np.float64]:
        column = _column(tracks._held, key, of_tracks=True)
        frames = _native.results_shape(tracks._held)[0]
        return column.reshape(frames, len(column) // max(frames, 1))

    return cached_property(values)


class Tracks:
    """Each frame's tracks, for an array with `tracking`.

    Each key of a track is an array with a row for each frame, oldest track first, and NaN beyond a
    frame's tracks. A track moves up a column when an older one ends, so pick it by its id:
    `tracks.azimuth_deg[tracks.id == 7]`.
    """

    azimuth_deg = _track_key(0)
    elevation_deg = _track_key(1)
    azimuth_sigma_deg = _track_key(2)
    elevation_sigma_deg = _track_key(3)
    bearing_deg = _track_key(6)
    altitude_deg = _track_key(7)
    frequency_hz = _track_key(8)
    id = _track_key(11)
    azimuth_rate_dps = _track_key(12)
    elevation_rate_dps = _track_key(13)
    age_s = _track_key(14)
    coasting = _track_key(15)

    def __init__(self, held: object) -> None:
        self._held = held


class Result:
    """What a Finder found in each frame.

    Each key of a source is an array shaped (frames, max_sources), strongest source first. It holds
    NaN beyond a frame's count, and where the daemon's JSON leaves the key out.
    `result[i]` is frame i's whole answer, as that JSON has it, with aliases and tracks.
    """

    azimuth_deg = _source_key(0)
    elevation_deg = _source_key(1)
    azimuth_sigma_deg = _source_key(2)
    elevation_sigma_deg = _source_key(3)
    snr_db = _source_key(4)
    peak_db = _source_key(5)
    bearing_deg = _source_key(6)
    altitude_deg = _source_key(7)
    frequency_hz = _source_key(8)
    bandwidth_hz = _source_key(9)
    band = _source_key(10)
    track = _source_key(11)

    def __init__(self, held: object) -> None:
        self._held = held

    @cached_property
    def count(self) -> NDArray[np.int64]:
        """How many sources each frame has."""
        return _column(self._held, _COUNT).astype(np.int64)

    @cached_property
    def noise_db(self) -> NDArray[np.float64]:
        return _column(self._held, _NOISE)

    @cached_property
    def tracks(self) -> Tracks:
        return Tracks(self._held)

    @cached_property
    def errors(self) -> dict[int, str]:
        """The code of each frame that has no result."""
        return dict(_native.results_errors(self._held))

    def __len__(self) -> int:
        return _native.results_shape(self._held)[0]

    def __getitem__(self, frame: int) -> dict[str, Any]:
        return json.loads(_native.results_json(self._held, range(len(self))[frame]))

    def __repr__(self) -> str:
        sources, errors = self.count.sum(), len(self.errors)
        return f"<doad.Result: {len(self)} frames, {sources} sources, {errors} errors>"


def _plain(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise ValueError(f"a setting cannot be a {type(value).__name__}")


class Finder:
    """Finds the sources in frames of one array. Threads may share it, and take turns.

    `array` has the keys of one entry of a config's `arrays`. `backend` is "auto", "cuda" or "cpu".
    """

    def __init__(
        self,
        array: Mapping[str, Any],
        backend: str = "auto",
        threads: int | None = None,
        device: int = 0,
    ) -> None:
        if threads is not None and threads < 1:
            raise ValueError("threads must be at least 1")
        text = json.dumps(dict(array), default=_plain, allow_nan=False)
        self._held, self.backend = _native.finder_create(text, backend, device, threads or 0)

    def estimate(
        self, x: Any, *, covariance: int | None = None, **labels: ArrayLike | None
    ) -> Result:
        """`x` is shaped (frames, elements, snapshots), or is one frame: NumPy, or any DLPack array.

        Complex integers have a last axis of I and Q. With `covariance`, the frames are matrices,
        each averaged over that many snapshots. `labels` are a header's fields, such as
        `frequency_hz`, `sample_rate_hz`, `time_ns`, `heading_deg` and `doppler_cycles`: each is
        one value, or a list with one for each frame.
        """
        stated = labels_of(labels) if labels else None
        averaged = averaged_of(covariance)
        return Result(_native.finder_estimate(self._held, samples_of(x), stated, averaged))
