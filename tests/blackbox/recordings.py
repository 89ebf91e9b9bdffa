"""Files as recorders write them."""

import struct

import numpy as np
from scenes import CARRIER_HZ, ula_samples

PCM_GUID = bytes.fromhex("0100000000001000800000aa00389b71")


def heimdall(azimuth_deg, snapshots=512, **changes):
    """A KrakenSDR's frame. `changes` sets 32-bit fields, as in at_4=1."""
    header = bytearray(1024)
    fields = {0: 0x2BF7B95A, 28: 5, 40: int(CARRIER_HZ), 56: 2_400_000, 64: snapshots, 72: 1234}
    fields |= {96: 3, 100: 32, 236: 1, 240: 1, 1020: 7}
    for offset, value in (fields | {int(k[3:]): v for k, v in changes.items()}).items():
        struct.pack_into("<I", header, offset, value)
    return bytes(header) + ula_samples(azimuth_deg, elements=5, snapshots=snapshots).tobytes()


def wav(samples, rate_hz=16_000, *, width=2, extensible=False, missing_bytes=0):
    """Samples of `width` bytes. The header claims `missing_bytes` more of them than there are."""
    channels, bits = len(samples), 8 * width
    words = np.ascontiguousarray(np.round(samples.T * 2**15), "<i4") << 16
    data = words.view("u1").reshape(-1, 4)[:, -width:].tobytes()
    layout = channels, rate_hz, rate_hz * channels * width, channels * width, bits
    form = struct.pack("<HHIIHH", 0xFFFE if extensible else 1, *layout)
    if extensible:
        form += struct.pack("<HHI", 22, bits, 0) + PCM_GUID
    claimed = len(data) + missing_bytes
    chunks = (
        b"WAVEfmt " + struct.pack("<I", len(form)) + form + struct.pack("<4sI", b"data", claimed)
    )
    return struct.pack("<4sI", b"RIFF", len(chunks) + claimed) + chunks + data
