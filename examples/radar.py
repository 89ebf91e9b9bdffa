#!/usr/bin/env python3
"""From a DCA1000's raw capture of a TI radar chip to a point cloud, written as CSV.

The FFTs over range and Doppler and a CFAR detector find the cells that hold a target, and doad
finds the directions in each. With --simulate it first writes a capture of its own.
"""

import argparse
import json
import sys
from collections.abc import Iterator
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import doad
import numpy as np
from numpy.typing import NDArray

Complex = NDArray[np.complex128]
Real = NDArray[np.float64]

LIGHT_MPS = 299_792_458
COLUMNS = "frame,range_m,speed_mps,azimuth_deg,elevation_deg,x_m,y_m,z_m,snr_db"
# Range, speed away from the radar, azimuth, elevation, and the echo's amplitude in ADC steps.
TARGETS = np.array(
    [
        [6.0, 0.0, 40, -8, 60],
        [9.5, 1.3, -35, -3, 30],
        [14.0, -4.5, 12, 2, 80],
        [15.5, -4.5, 14, 5, 40],
        [21.0, 2.7, -25, 0, 50],  # these two share a cell
        [21.0, 2.7, 5, 4, 50],
        [30.0, 0.0, -8, 11, 30],
        [38.0, -2.0, 22, 1, 20],
    ]
)
NOISE_STEPS = 30
# Many transmitters or slow chirps lower the top speed. The targets then slow to this share of it.
FASTEST_SHARE = 0.9
# The CFAR's square of cells, and the one inside it that a target's own window spreads over.
TRAINING_CELLS, GUARD_CELLS = 15, 7

# The help for each field of Chirps that has a default.
PROFILE_HELP = {
    "slope_hz_per_s": "the frequency slope; 30 MHz/us is 30e12",
    "adc_start_s": "the ADC start time",
    "sample_rate_hz": "the ADC's sample rate; 10000 ksps is 10e6",
    "period_s": "from one chirp to the next: the idle time plus the ramp end time",
    "samples": "the ADC samples in a chirp",
    "loops": "the chirp loops in a frame; in a loop each transmitter fires once",
}


@dataclass
class Chirps:
    """The radar's profile. In each loop the transmitters fire once, in the config's order."""

    start_hz: float
    slope_hz_per_s: float = 30e12
    adc_start_s: float = 6e-6
    sample_rate_hz: float = 10e6
    period_s: float = 60e-6
    samples: int = 256
    loops: int = 64

    def sampled_hz(self) -> Real:
        times_s = self.adc_start_s + np.arange(self.samples) / self.sample_rate_hz
        return self.start_hz + self.slope_hz_per_s * times_s

    def carrier_hz(self) -> float:
        """The phases after the range FFT are those at the middle of the sampled sweep."""
        return float(self.sampled_hz().mean())

    def range_m(self, range_bin: Any) -> Real:
        beat_hz = range_bin * self.sample_rate_hz / self.samples
        return beat_hz * LIGHT_MPS / (2 * self.slope_hz_per_s)

    def doppler_cycles(self, doppler_bin: Any, transmitters: int) -> Real:
        """The phase that a target gains from one chirp to the next."""
        return (doppler_bin - self.loops // 2) / (self.loops * transmitters)

    def speed_mps(self, doppler_cycles: Real) -> Real:
        return doppler_cycles / self.period_s * LIGHT_MPS / (2 * self.carrier_hz())

    def top_speed_mps(self, transmitters: int) -> float:
        """A faster target folds into another Doppler bin, and gets a wrong direction."""
        return float(-self.speed_mps(self.doppler_cycles(0, transmitters)))


def antennas_m(array: dict[str, Any], kind: str) -> Real:
    geometry = array["geometry"]
    if f"{kind}_m" in geometry:
        return np.array(geometry[f"{kind}_m"])
    return np.array(geometry[f"{kind}_wavelengths"]) * LIGHT_MPS / array["frequency_hz"]


def cartesian_m(range_m: Real, azimuth_deg: Real, elevation_deg: Real) -> Real:
    azimuth, elevation = np.radians(azimuth_deg), np.radians(elevation_deg)
    level_m = range_m * np.cos(elevation)
    axes = level_m * np.cos(azimuth), level_m * np.sin(azimuth), range_m * np.sin(elevation)
    return np.stack(axes, -1)


def simulate(path: Path, chirps: Chirps, transmitters_m: Real, receivers_m: Real) -> None:
    """Writes one frame. An FMCW radar's beat signal gains phase with the echo's delay."""
    rng = np.random.default_rng(0)
    shape = chirps.loops, len(transmitters_m), len(receivers_m), chirps.samples
    beat = rng.normal(0, NOISE_STEPS, (*shape, 2)) @ np.array([1, 1j])
    times_s = chirps.period_s * np.arange(shape[0] * shape[1]).reshape(*shape[:2], 1)
    fastest_mps = FASTEST_SHARE * chirps.top_speed_mps(len(transmitters_m))
    pace = min(1, fastest_mps / np.abs(TARGETS[:, 1]).max())
    for range_m, speed_mps, azimuth_deg, elevation_deg, amplitude in TARGETS:
        at_m = cartesian_m(range_m + pace * speed_mps * times_s, azimuth_deg, elevation_deg)
        out_m = np.linalg.norm(at_m - transmitters_m[:, None], axis=-1)
        back_m = np.linalg.norm(at_m - receivers_m, axis=-1)
        turns = np.multiply.outer((out_m + back_m) / LIGHT_MPS, chirps.sampled_hz())
        beat += amplitude * np.exp(2j * np.pi * (turns + rng.random()))
    pairs = beat.reshape(-1, 2)
    with path.open("xb") as file:  # never over a real capture
        np.hstack([pairs.real, pairs.imag]).round().astype("<i2").tofile(file)


def read_frames(path: Path, shape: tuple[int, ...], swap_iq: bool) -> Iterator[Complex]:
    """Each is (loops, elements, samples). Two LVDS lanes give two I, and then their two Q."""
    frame_bytes, size = 4 * int(np.prod(shape)), path.stat().st_size
    if size == 0 or size % frame_bytes != 0:
        sys.exit(f"{path}: {size} bytes are no whole frames of {frame_bytes}; check the profile")
    for words in np.memmap(path, "<i2", "r").reshape(size // frame_bytes, -1, 2, 2):
        i, q = (words[:, 1], words[:, 0]) if swap_iq else (words[:, 0], words[:, 1])
        yield (i + 1j * q).reshape(shape)


def range_doppler(frame: Complex) -> Complex:
    """(Doppler, range, elements), with a speed of 0 in the middle."""
    loops, _, samples = frame.shape
    windowed = frame * np.blackman(loops)[:, None, None] * np.blackman(samples)
    return np.fft.fftshift(np.fft.fft2(windowed, axes=(0, 2)), 0).swapaxes(1, 2)


def neighbours(power: Real, width: int, combine: np.ufunc) -> Real:
    """Combines the square of cells around each cell. Both axes of an FFT wrap around."""
    shifts = range(-(width // 2), width // 2 + 1)
    for axis in 0, 1:
        power = combine.reduce([np.roll(power, shift, axis) for shift in shifts])
    return power


def detect(power: Real, threshold_db: float) -> NDArray[np.bool_]:
    """Cell-averaging CFAR, which keeps the peak of each target."""
    ring = neighbours(power, TRAINING_CELLS, np.add) - neighbours(power, GUARD_CELLS, np.add)
    noise = ring / (TRAINING_CELLS**2 - GUARD_CELLS**2)
    return (power > noise * 10 ** (threshold_db / 10)) & (power == neighbours(power, 3, np.maximum))


def find_points(
    finder: doad.Finder, cells: Complex, hits: NDArray[np.bool_], chirps: Chirps, transmitters: int
) -> Real:
    """A row for each point, as COLUMNS has it after the frame."""
    doppler_bins, range_bins = np.nonzero(hits)
    if len(range_bins) == 0:
        return np.empty((0, COLUMNS.count(",")))
    cycles = chirps.doppler_cycles(doppler_bins, transmitters)
    snapshots = cells[hits][:, :, None]  # each cell is a frame of one snapshot
    found = finder.estimate(snapshots, frequency_hz=chirps.carrier_hz(), doppler_cycles=cycles)
    if found.errors:
        sys.exit(found[min(found.errors)]["error"])
    is_source = np.arange(found.azimuth_deg.shape[1]) < found.count[:, None]
    cell = np.nonzero(is_source)[0]
    range_m, speed_mps = chirps.range_m(range_bins[cell]), chirps.speed_mps(cycles[cell])
    # An angle that the scan holds fixed is NaN.
    angles = found.azimuth_deg[is_source], np.nan_to_num(found.elevation_deg[is_source])
    position_m = cartesian_m(range_m, *angles)
    return np.column_stack([range_m, speed_mps, *angles, position_m, found.snr_db[is_source]])


def plot(path: Path, power: Real, points: Real, limits: tuple[float, float], truth: Real) -> None:
    from matplotlib.figure import Figure

    farthest_m, fastest_mps = limits
    figure = Figure(figsize=(13, 4.5), layout="constrained")
    cells, above, side = figure.subplots(1, 3)
    over_noise_db = 10 * np.log10(power.T / np.median(power))
    extent = -fastest_mps, fastest_mps, 0, farthest_m
    image = cells.imshow(over_noise_db, origin="lower", aspect="auto", extent=extent, vmin=0)
    cells.set(title="Range and Doppler, last frame", xlabel="speed away (m/s)", ylabel="range (m)")
    figure.colorbar(image, label="dB over the noise")
    colours = {"cmap": "coolwarm", "vmin": -fastest_mps, "vmax": fastest_mps, "edgecolors": "black"}
    for view, across, up in (above, 1, 0), (side, 0, 2):
        dots = view.scatter(points[:, 4 + across], points[:, 4 + up], c=points[:, 1], **colours)
        if len(truth):
            rings = {"s": 160, "facecolors": "none", "edgecolors": "green", "label": "simulated"}
            view.scatter(truth[:, across], truth[:, up], **rings)
            view.legend(loc="best")
        view.plot(0, 0, "k^")
        view.grid(alpha=0.3)
    above.set(title="From above", xlabel="y, to the left (m)", ylabel="x, ahead (m)")
    above.axis("equal")
    above.invert_xaxis()
    side.set(title="From the side", xlabel="x, ahead (m)", ylabel="z, up (m)")
    figure.colorbar(dots, label="speed away (m/s)")
    figure.savefig(path)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("capture", type=Path, help="adc_data.bin, complex and of 16 bits")
    parser.add_argument("-c", "--config", type=Path, required=True, help="with one mimo array")
    parser.add_argument("--simulate", action="store_true", help="write the capture first")
    parser.add_argument("--plot", type=Path, help="draw the points into this image")
    parser.add_argument("--strongest", type=Path, help="save the strongest cell, to calibrate on")
    parser.add_argument("--swap-iq", action="store_true", help="the chip sends Q before I")
    parser.add_argument("--threshold-db", type=float, default=10, help="of the CFAR (10)")
    profile = parser.add_argument_group("the profile that the capture was made with")
    profile.add_argument(
        "--start-hz", type=float, help="the start frequency (the config's frequency_hz)"
    )
    for field in fields(Chirps)[1:]:
        option, default = "--" + field.name.replace("_", "-"), getattr(Chirps, field.name)
        meaning = f"{PROFILE_HELP[field.name]} ({default:g})"
        profile.add_argument(option, type=type(default), default=default, help=meaning)
    return parser.parse_args()


def run(asked: argparse.Namespace) -> None:
    array = json.loads(asked.config.read_text("utf-8-sig"))["arrays"][0]
    if isinstance(array.get("calibration"), str):
        array["calibration"] = asked.config.parent / array["calibration"]
    if any(isinstance(at, str) for key, at in array.get("geometry", {}).items() if key != "type"):
        sys.exit("this example reads no CSV file; use the config that `doad --check` prints")
    finder = doad.Finder(array)
    if array["geometry"]["type"] != "mimo":
        sys.exit(f"{asked.config}: the array needs a mimo geometry")
    asked.start_hz = asked.start_hz or array.get("frequency_hz") or sys.exit("give --start-hz")
    chirps = Chirps(*(getattr(asked, field.name) for field in fields(Chirps)))
    if min(chirps.slope_hz_per_s, chirps.sample_rate_hz, chirps.period_s) <= 0:
        sys.exit("the slope, the sample rate and the period must be above 0")
    if min(chirps.samples, chirps.loops) < TRAINING_CELLS:
        sys.exit(f"the CFAR needs at least {TRAINING_CELLS} samples and loops")
    transmitters_m, receivers_m = antennas_m(array, "transmitters"), antennas_m(array, "receivers")
    if asked.simulate:
        simulate(asked.capture, chirps, transmitters_m, receivers_m)

    transmitters, clouds = len(transmitters_m), []
    shape = chirps.loops, transmitters * len(receivers_m), chirps.samples
    for index, frame in enumerate(read_frames(asked.capture, shape, asked.swap_iq)):
        cells = range_doppler(frame)
        power = np.sum(np.abs(cells) ** 2, -1)
        hits = detect(power, asked.threshold_db)
        hits[:, : GUARD_CELLS // 2] = hits[:, -(GUARD_CELLS // 2) :] = False  # the chip's own leak
        clouds.append(find_points(finder, cells, hits, chirps, transmitters))
        header = "" if index else COLUMNS
        np.savetxt(sys.stdout, clouds[-1], f"{index}" + ",%.3f" * 8, header=header, comments="")

    if asked.strongest:
        if not hits.any():
            sys.exit("the last frame holds no target")
        np.save(asked.strongest, cells[hits][np.argmax(power[hits]), :, None])
    if asked.plot:
        limits = float(chirps.range_m(chirps.samples)), chirps.top_speed_mps(transmitters)
        truth = cartesian_m(*TARGETS[:, [0, 2, 3]].T) if asked.simulate else np.empty((0, 3))
        plot(asked.plot, power, np.vstack(clouds), limits, truth)


if __name__ == "__main__":
    try:
        run(parse_arguments())
    except FileExistsError as error:
        sys.exit(f"{error.filename} exists already; to read it, leave out --simulate")
    except (OSError, ValueError) as error:
        sys.exit(str(error))
