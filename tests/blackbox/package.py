"""The Python package that the build made, and a scene for its tests."""

import importlib
import os
import sys

import numpy as np
import pytest
from rig import BUILD

if os.environ.get("DOAD_SANITIZE"):
    pytest.skip("Python cannot load a sanitized library", allow_module_level=True)
sys.path.insert(0, str(BUILD / "python"))
doad = importlib.import_module("doad")

LINE = {"frequency_hz": 1e9, "geometry": {"type": "ula", "elements": 8, "spacing_wavelengths": 0.5}}


def sweep(frames, snapshots):
    """One source at 20 dB that moves from frame to frame, and its azimuths."""
    rng = np.random.default_rng(frames)
    azimuths = np.linspace(-50, 50, frames)
    phases = np.pi * np.sin(np.radians(azimuths))[:, None, None] * np.arange(8)[:, None]
    signal = 10 * np.exp(1j * (phases + 2 * np.pi * rng.random((frames, 1, snapshots))))
    noise = rng.standard_normal((frames, 8, snapshots, 2), "f4").view("c8")[..., 0]
    return (signal + noise / np.sqrt(2)).astype("c8"), azimuths


def pairs(x, dtype, scale, zero=0):
    return np.round(np.stack([x.real, x.imag], -1) * scale + zero).astype(dtype)
