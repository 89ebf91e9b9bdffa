#!/usr/bin/env python3
"""Sends doad frames of a source that reaches a half-wavelength line of 8 elements from 25 degrees.

Usage: sender.py [CONFIG]
"""

import sys
import time

import doad
import numpy as np
from numpy.typing import NDArray


def capture(rng: np.random.Generator) -> NDArray[np.complex128]:
    """A real front end reads its receiver here."""
    time.sleep(0.1)  # a receiver takes its time
    noise = rng.normal(size=(9, 256)) + 1j * rng.normal(size=(9, 256))
    steering = np.exp(1j * np.pi * np.arange(8) * np.sin(np.radians(25)))
    return np.asarray(10 * np.outer(steering, noise[8]) + noise[:8])


def main() -> None:
    rng = np.random.default_rng(1)
    with doad.Sender(sys.argv[1] if len(sys.argv) > 1 else "config/doad.json") as sender:
        for _ in range(10):
            sender.send(capture(rng), time_ns=time.time_ns())


if __name__ == "__main__":
    main()
