"""The wideband scenes that accuracy is stated on. The report measures them; the tests hold them."""

from collections.abc import Callable
from dataclasses import replace

from broadband import ALL_AROUND, HORIZON, SURFACE, BandScene, Emitter
from cases import LEVEL, line, panel, ring
from numpy.random import Generator

CARRIER_HZ = 300e6


def turned(*emitters: Emitter, by_deg: float) -> Callable[[Generator], list[Emitter]]:
    """These emitters, turned together by up to this much."""

    def draw(rng: Generator) -> list[Emitter]:
        turn_deg = rng.uniform(-by_deg, by_deg)
        return [each._replace(azimuth_deg=each.azimuth_deg + turn_deg) for each in emitters]

    return draw


def transmitter(azimuth_deg: float, offset_hz: float, level_db: float = 0) -> Emitter:
    """In a channel of 25 kHz."""
    middle_hz = CARRIER_HZ + offset_hz
    return Emitter(azimuth_deg, level_db, (middle_hz - 12.5e3, middle_hz + 12.5e3))


def click_at(first: int) -> BandScene:
    return replace(
        SONAR, emitters=turned(Emitter(0, 30, sounds=slice(first, first + 16)), by_deg=50)
    )


SONAR = BandScene(line(16, 0.25))
SEA = replace(SONAR, ambient=ALL_AROUND)
UPRIGHT_PANEL = BandScene(panel(5, 4, 0.25), within_deg=3)
RADIO = BandScene(
    ring(5, 0.35),
    speed_mps=299_792_458,
    rate_hz=1e6,
    carrier_hz=CARRIER_HZ,
    samples=16384,
    settings=LEVEL,
)

BANDS = {
    "Noise: each element's own": SONAR,
    "Noise: from all around, on a line": SEA,
    "Noise: from the horizon, on a line": replace(SEA, ambient=HORIZON),
    "Noise: from the surface, on a panel": BandScene(panel(4, 4, 0.25), ambient=SURFACE),
    "Noise: from all around, on a ring": BandScene(ring(8, 0.3), ambient=ALL_AROUND),
    "Noise: from the surface, on a vertical line": BandScene(
        line(16, 0.25)[:, [0, 2, 1]], ambient=SURFACE
    ),
    "Noise: from the horizon, on an upright panel": replace(UPRIGHT_PANEL, ambient=HORIZON),
    "A broadband target at -18 dB": replace(SONAR, emitters=turned(Emitter(0, -18), by_deg=50)),
    "Two targets, 5 and 10 dB under ambient noise": replace(
        SEA, emitters=turned(Emitter(-20, 5), Emitter(20, 0), by_deg=25)
    ),
    "A target 5 dB under ambient noise, on a small level panel": BandScene(
        panel(3, 3, 0.25)[:, [1, 2, 0]],
        turned(Emitter(0, 5), by_deg=180),
        ambient=ALL_AROUND,
        within_deg=20,  # such an array measures a low elevation poorly
    ),
    "A target 5 dB under surface noise, on an upright panel": replace(
        UPRIGHT_PANEL, emitters=turned(Emitter(0, 5), by_deg=45), ambient=SURFACE
    ),
    "Four broadband targets on an upright panel": replace(
        UPRIGHT_PANEL, emitters=turned(*(Emitter(28 * k - 42, 10) for k in range(4)), by_deg=8)
    ),
    "Six broadband targets on a line": replace(
        SONAR, emitters=turned(*(Emitter(16 * k - 40, 10) for k in range(6)), by_deg=10)
    ),
    "A target at -5 dB beside one at 30 dB": replace(
        SONAR, emitters=turned(Emitter(-30, 30), Emitter(10, -5), by_deg=20)
    ),
    "Two targets 4 degrees apart": replace(
        SONAR, emitters=turned(Emitter(-2, 10), Emitter(2, 10), by_deg=20), within_deg=1
    ),
    "A tonal at -15 dB": replace(SONAR, emitters=turned(Emitter(0, -15, (2000, 2002)), by_deg=50)),
    "Two tonals from one target, beside a broadband one": replace(
        SONAR,
        emitters=turned(
            Emitter(0, 15), Emitter(20, 0, (1200, 1202)), Emitter(20, 0, (1900, 1902)), by_deg=20
        ),
    ),
    "A click in a frame's first 40 samples": click_at(20),
    "A click in mid-frame": click_at(4000),
    "A click in a frame's last 40 samples": click_at(-36),
    "A loud ping beside a steady target": replace(
        SONAR,
        emitters=turned(Emitter(-25, 30, sounds=slice(3000, 3200)), Emitter(20, 5), by_deg=20),
    ),
    "Two transmitters that fill the passband of 5 antennas": replace(
        RADIO, emitters=turned(Emitter(0, 10), Emitter(110, 10), by_deg=180)
    ),
    "Seven transmitters on 5 antennas": replace(
        RADIO,
        emitters=turned(*(transmitter(154 * k, 110e3 * k, k) for k in range(-3, 4)), by_deg=180),
    ),
}
