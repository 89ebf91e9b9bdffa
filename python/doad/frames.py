"""Samples and labels in the forms that libdoad reads."""

import operator
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

# doad_labels of doad.h
_INTEGERS = {"sequence": "u8", "time_ns": "i8", "tag": "u8"}
_EXTENSION = ["heading_deg", "pitch_deg", "roll_deg", "doppler_cycles"]
_REALS = ["frequency_hz", "sample_rate_hz", *_EXTENSION]
_FIELDS = {**_INTEGERS, **dict.fromkeys(_REALS, "f8"), "array_id": "u4"}
_LABELS = np.dtype([*_FIELDS.items(), ("has_extension", "?"), ("reserved", "u1", 19)])
_UNSTATED = np.zeros(1, _LABELS)
_UNSTATED[[*_EXTENSION, "has_extension"]] = (np.nan, np.nan, np.nan, np.nan, True)

_DLPACK_CUDA = (2, 13)  # device and managed memory
_DEFAULT_STREAM = 1


def samples_of(x: Any) -> object:
    """An array in host memory, or a DLPack capsule. A copy is made only of a type that needs it."""
    if not isinstance(x, np.ndarray):
        if hasattr(x, "__dlpack__") and x.__dlpack_device__()[0] in _DLPACK_CUDA:
            return x.__dlpack__(stream=_DEFAULT_STREAM)  # which then waits for x's own
        x = np.from_dlpack(x) if hasattr(x, "__dlpack__") else np.asarray(x)
    kind = x.dtype.kind
    if kind == "f":
        return x.astype(np.float32, copy=False)
    if not x.dtype.isnative:
        x = x.astype(x.dtype.newbyteorder("="))
    return (
        np.ascontiguousarray(x)
        if kind != "c" and x.shape[-1:] == (2,) and x.strides[-1] != x.itemsize
        else x
    )


def averaged_of(covariance: int | None) -> int:
    if covariance is None:
        return 0
    if isinstance(covariance, bool) or not 0 < operator.index(covariance) < 2**32:
        raise ValueError("covariance must be the number of snapshots that were averaged")
    return covariance


def _check_integers(name: str, value: Any) -> None:
    if type(value) is int:
        least = most = value
    else:
        values = np.asarray(value).ravel().tolist()
        if not all(type(v) is int for v in values):
            raise ValueError(f"{name} must be an integer")
        least, most = min(values, default=0), max(values, default=0)
    bits, signed = 8 * int(_FIELDS[name][1]), _FIELDS[name][0] == "i"
    if least < -signed * 2 ** (bits - 1) or most >= 2 ** (bits - signed):
        raise ValueError(f"{name} is out of range")


def labels_of(given: Mapping[str, ArrayLike | None]) -> NDArray[np.void]:
    """Each value is one for all frames, or a list with one for each."""
    stated = {name: value for name, value in given.items() if value is not None}
    shapes = {np.shape(v) for v in stated.values() if not isinstance(v, int | float)} - {()}
    if len(shapes) > 1 or any(len(shape) > 1 for shape in shapes):
        raise ValueError("a label must be one value, or a list with one for each frame")
    labels = (
        _UNSTATED.view(np.uint8)[None]
        .repeat(shapes.pop()[0] if shapes else 1, 0)
        .view(_LABELS)[:, 0]
    )
    for name, value in stated.items():
        if name not in _FIELDS:
            raise TypeError(f"{name} is no label; those are {', '.join(_FIELDS)}")
        if name not in _REALS:
            _check_integers(name, value)
        labels[name] = value
    if len(labels) > 1 and np.ndim(stated.get("sequence", 0)) == 0:
        labels["sequence"] += np.arange(len(labels), dtype=np.uint64)
    return labels
