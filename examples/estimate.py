#!/usr/bin/env python3
"""Finds, with no daemon, a tone that reaches a half-wavelength line of 8 from 25 degrees."""

import doad
import numpy as np

line = {"type": "ula", "elements": 8, "spacing_wavelengths": 0.5}
finder = doad.Finder({"frequency_hz": 2.4e9, "geometry": line})

steering = np.exp(1j * np.pi * np.arange(8) * np.sin(np.radians(25)))
result = finder.estimate(np.outer(steering, np.exp(0.3j * np.arange(256))))
for azimuth_deg in result.azimuth_deg[0, : result.count[0]]:
    print(f"a source at {azimuth_deg:.1f} degrees")
