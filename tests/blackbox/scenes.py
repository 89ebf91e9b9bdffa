"""Arrays, simulated samples and frames for the black-box tests."""

import struct

import numpy as np

CARRIER_HZ = 299_792_458.0  # a wavelength of one metre
HEADER = struct.Struct("<4s4B4IQqddQ")
# The calibration of four imperfect channels, and their complex gains.
ERRORS = {"gain_db": [1, -2, 0.5, 0.5], "phase_deg": [0, 100, -170, 30]}
RESPONSE = 10 ** (np.array(ERRORS["gain_db"]) / 20) * np.exp(1j * np.radians(ERRORS["phase_deg"]))


def ula(elements=8, **settings):
    """The config of a half-wavelength line along y."""
    geometry = {"type": "ula", "elements": elements, "spacing_m": 0.5}
    return {"frequency_hz": CARRIER_HZ, "geometry": geometry, **settings}


def gaussian(rng, rows, snapshots):
    """Complex noise of power 1."""
    return rng.normal(scale=0.5**0.5, size=(rows, snapshots, 2)) @ [1, 1j]


def ula_samples(*azimuths_deg, elements=8, snapshots=64, snr_db=30, seed=0):
    """What `ula` receives from these sources, shaped (elements, snapshots)."""
    rng = np.random.default_rng(seed)
    phases = np.pi * np.outer(np.arange(elements), np.sin(np.radians(azimuths_deg)))
    signals = 10 ** (snr_db / 20) * gaussian(rng, len(azimuths_deg), snapshots)
    return (np.exp(1j * phases) @ signals + gaussian(rng, elements, snapshots)).astype(np.complex64)


def microphones(**settings):
    """The config of a wideband line along y, at half the wavelength of 3430 Hz in air."""
    geometry = {"type": "ula", "elements": 4, "spacing_m": 0.05}
    wideband = {"band_hz": [500, 3400], "fft_size": 256}
    return {"speed_mps": 343, "geometry": geometry, "wideband": wideband, **settings}


def sound(leads_s, rate_hz=16_000, seconds=1):
    """Real white noise that reaches each element this much early, 20 dB over the element's own.
    Shaped (elements, samples), and well within a full scale of 1."""
    rng, count = np.random.default_rng(0), round(rate_hz * seconds)
    turns = np.outer(leads_s, np.fft.rfftfreq(count, 1 / rate_hz))
    heard = np.fft.irfft(np.fft.rfft(rng.normal(size=count)) * np.exp(2j * np.pi * turns))
    return 0.1 * heard + 0.01 * rng.normal(size=heard.shape)


def microphone_samples(azimuth_deg, **timing):
    """What `microphones` hears of one source."""
    return sound(np.arange(4) * 0.05 / 343 * np.sin(np.radians(azimuth_deg)), **timing)


def ula_spectrum_db(samples, sources, azimuths_deg):
    """The MUSIC spectrum of `ula`, in float64."""
    wide = samples.astype(complex)
    noise = np.linalg.eigh(wide @ wide.conj().T)[1][:, :-sources]
    steering = np.exp(1j * np.pi * np.outer(np.arange(len(wide)), np.sin(np.radians(azimuths_deg))))
    return -10 * np.log10(np.sum(np.abs(noise.conj().T @ steering) ** 2, axis=0) / len(wide))


def frame(
    samples,
    sequence=0,
    *,
    array_id=0,
    frequency_hz=0.0,
    rate_hz=0.0,
    tag=0,
    kind="cf32",
    time_ns=0,
    extension=(),
):
    """A frame of cf32, ci8 or f32 snapshots, one channel after another."""
    channels, snapshots = samples.shape
    code, number = {"cf32": (0, "<f4"), "ci8": (3, "i1"), "f32": (5, "<f4")}[kind]
    form = (b"DOAF", 1, 0, code, 0, array_id, channels, snapshots, 8 * len(extension))
    header = HEADER.pack(*form, sequence, time_ns, frequency_hz, rate_hz, tag)
    parts = samples if kind == "f32" else np.ascontiguousarray(samples, "<c8").view("<f4")
    return header + np.array(extension, "<f8").tobytes() + parts.astype(number).tobytes()


def bundle(samples, sequences, **header):
    """One message that holds these samples once for each sequence number."""
    return b"".join(frame(samples, sequence, **header) for sequence in sequences)


def binary_results(body):
    """The sequence and the first azimuth of each result in a binary message."""
    while body:
        magic, length, sequence, _, header_bytes = struct.unpack_from("<4sIQHH", body)
        assert magic == b"DOAR"
        yield sequence, struct.unpack_from("<d", body, header_bytes)[0]
        body = body[length:]


def finds(answer, *azimuths_deg, within_deg=0.5):
    """Whether the answer holds these sources and no other."""
    if len(answer.get("sources", ())) != len(azimuths_deg) or "error" in answer:
        return False
    found = sorted(source["azimuth_deg"] for source in answer["sources"])
    return bool(np.all(np.abs(np.subtract(found, sorted(azimuths_deg))) <= within_deg))


# What these do to unreliable_gpu.c.
FAILING_FRAME = frame(ula_samples(0, snapshots=13))
HANGING_FRAME = frame(ula_samples(0, snapshots=17))
