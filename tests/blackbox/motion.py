"""Arrays and scenes that move, for the tests of poses and tracks."""

import numpy as np
from scenes import CARRIER_HZ, HEADER, gaussian

SECOND_NS = 1_000_000_000
START_NS = 1000 * SECOND_NS


def ring(elements, radius_m, height_m=0.0):
    turns = 2 * np.pi * np.arange(elements) / elements
    return np.c_[radius_m * np.cos(turns), radius_m * np.sin(turns), np.full(elements, height_m)]


def line(elements, axis):
    return np.outer(np.arange(elements) / 2, np.eye(3)[axis])


RING = ring(8, 0.55)
SOLID = np.vstack([ring(6, 0.4), ring(5, 0.3, 0.35)])
LEVEL = {"elevation_deg": 0}


def custom(positions, **settings):
    geometry = {"type": "custom", "positions_m": positions.tolist()}
    return {"frequency_hz": CARRIER_HZ, "geometry": geometry, **settings}


def toward(azimuth_deg, elevation_deg=0.0):
    azimuth, elevation = np.radians([azimuth_deg, elevation_deg])
    return np.r_[np.cos(elevation) * np.r_[np.cos(azimuth), np.sin(azimuth)], np.sin(elevation)]


def seen_from(bearing_deg, altitude_deg, heading_deg, pitch_deg=0.0, roll_deg=0.0):
    """A compass direction as a unit vector in the array's axes."""
    ahead = toward(-heading_deg, pitch_deg)
    level_left = toward(90 - heading_deg)
    roll = np.radians(roll_deg)
    left = np.cos(roll) * level_left + np.sin(roll) * np.cross(ahead, level_left)
    return np.array([ahead, left, np.cross(ahead, left)]) @ toward(-bearing_deg, altitude_deg)


def samples(rng, positions, directions, snr_db=10, snapshots=64):
    """Each direction is an azimuth or a unit vector."""
    units = np.reshape([toward(d) if np.isscalar(d) else d for d in directions], (-1, 3))
    steering = np.exp(2j * np.pi * positions @ units.T) * 10 ** (np.asarray(snr_db) / 20)
    signals = gaussian(rng, len(units), snapshots)
    return (steering @ signals + gaussian(rng, len(positions), snapshots)).astype("<c8")


def pose(*extension, time_ns=0, array_id=0):
    form = (b"DOAF", 1, 2, 0, 0, array_id, 0, 0, 8 * len(extension))
    return HEADER.pack(*form, 0, time_ns, 0, 0, 0) + np.array(extension, "<f8").tobytes()


def apart_deg(one_deg, other_deg):
    return np.abs((np.subtract(one_deg, other_deg) + 180) % 360 - 180)


def bearings(owner):
    """Of a source or a track, and its aliases."""
    return sorted(round(seen["bearing_deg"]) for seen in [owner, *owner.get("aliases", [])])
