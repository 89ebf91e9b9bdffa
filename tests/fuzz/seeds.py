"""Writes each fuzzer's first inputs, and its dictionary, into the given folder."""

import io
import json
import re
import sys
import tarfile
from pathlib import Path

import numpy as np
import scipy.io
from recordings import heimdall, wav
from rig import ROOT
from scenes import HEADER

CUT = b"|cut|"


def header(kind, sample_type, array_id, channels, snapshots, carrier_hz=3e8):
    form = (b"DOAF", 1, kind, sample_type, 0, array_id, channels, snapshots, 0)
    return HEADER.pack(*form, 1, 2, carrier_hz, 1e6, 3)


def frame(kind, sample_type, payload_bytes):
    return header(kind, sample_type, 0, 2, 3) + bytes(payload_bytes)


def frames():
    snapshots, covariance, integers = frame(0, 0, 48), frame(1, 1, 64), frame(0, 3, 12)
    return [snapshots, covariance + integers, integers[:64] + CUT + integers[64:] + CUT + integers]


def scenes():
    """For engine.c's narrowband arrays: a source in noise, as snapshots and as a covariance."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(4, 6, 2)) @ [1, 1j] + 9 * np.outer([1, 1j, -1, -1j], rng.normal(size=6))
    forms = [(0, 0, x.astype("<c8")), (1, 1, x @ x.conj().T), (0, 3, x.view(float).astype("i1"))]
    return [
        2 * (header(kind, sample_type, array_id, 4, 6) + values.tobytes())
        for kind, sample_type, values in forms
        for array_id in range(4)
    ]


def bands():
    """For the wideband arrays of engine.c: a source in noise, as complex and as real samples."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(4, 48)) + 9 * rng.normal(size=48)
    forms = {0: "<c8", 5: "<f4", 6: "<i2"}
    return [
        header(0, code, array_id, 4, 48, 0) + x.astype(form).tobytes()
        for code, form in forms.items()
        for array_id in (4, 5, 6)
    ]


def configs():
    square = {"type": "custom", "positions_m": [[0, 0, 0], [1, 0, 0], [0, 1, 0], [1, 1, 0.5]]}
    wired = {"channels": [3, 2, 1, 0], "calibration": "file"}
    identity = np.stack([np.eye(4), np.zeros((4, 4))], -1).tolist()
    coupled = {"coupling": identity, "delay_s": [0, 1e-9, 0, 0], "frequency_hz": 1e8}
    curve = {"secret_key_file": "key", "peer_keys": ["0123456789" * 4]}
    full = {
        "arrays": [
            {"id": 1, "frequency_hz": 1e8, "geometry": square, **wired},
            {"id": 2, "geometry": square, "calibration": {"phase_deg": [0, 1, 2, 3]}},
            {"id": 3, "geometry": square, "calibration": coupled},
            {"id": 4, "geometry": square, "wideband": {"offset_hz": [[-2, -1], [1, 2]]}},
        ],
        "inputs": [{"connect": "ipc://in", "raw": {"array": "array1", "snapshots": 8}}],
        "outputs": [{"bind": "tcp://*:1", "curve": curve}],
        "http": {"listen": "[::1]:2"},
    }
    return [json.dumps(full).encode(), *(p.read_bytes() for p in ROOT.glob("config/**/*.json"))]


def surveys():
    return [b"Title\r\nid;x (mm);y (mm)\r\n1;0,5;2\r\n", b'# x y z\n0 1 2\n"3" 4 5\n', b"0,1,2\n"]


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def sigmf(channels):
    about = {"core:datatype": "ci16_le", "core:num_channels": channels, "core:sample_rate": 4}
    about |= {"core:offset": 0, "core:trailing_bytes": 0}
    about |= {"spatial:channel_index": 0, "core:extensions": [{"name": "x", "optional": True}]}
    first = {"core:sample_start": 0, "core:frequency": 1e9, "core:header_bytes": 0}
    second = {"core:sample_start": 4, "core:datetime": "2020-01-02T03:04:05.6Z"}
    first |= {"spatial:phase_offset": -5, "spatial:aperture_bearing": {"azimuth": 1}}
    second |= {"core:global_index": 9, "spatial:calibration": {}}
    return json.dumps({"global": about, "captures": [first, second]}).encode() + CUT + bytes(96)


def archive():
    """Of two recordings. Its check sums keep the fuzzer out of the headers, which are not ours."""
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w", format=tarfile.USTAR_FORMAT) as tar:
        for index in (b"0", b"1"):
            halves = sigmf(1).replace(b'channel_index": 0', b'channel_index": ' + index).split(CUT)
            for name, content in zip(("meta", "data"), halves, strict=True):
                entry = tarfile.TarInfo(f"a/{index.decode()}.sigmf-{name}")
                entry.size = len(content)
                tar.addfile(entry, io.BytesIO(content))
        return file.getvalue()


def mat(array):
    file = io.BytesIO()
    scipy.io.savemat(file, {"x": array, "y": array}, do_compression=True)
    return file.getvalue()


def recordings():
    """Each starts with the three bytes that recording.c reads: format, cut and snapshots."""
    x = np.arange(24).reshape(2, 3, 4)
    arrays = [x.astype("<c8"), x[0].astype(">c16"), np.asfortranarray(x, "<c8"), x.astype("<i2")]
    collection = json.dumps({"collection": {"core:streams": [{"name": "a"}, ["a", "hash"]]}})
    files = [(0, npy(array)) for array in arrays]
    files += [(1, npy(x[:, :, :3].astype("<c8"))), (2, wav(np.zeros((3, 8)), 8000))]
    files += [(3, 2 * heimdall(0, 4)), (4, sigmf(3)), (5, sigmf(1) + CUT + collection.encode())]
    sound = wav(np.zeros((2, 8)), 8000)
    files += [(0, npy(x.swapaxes(1, 2))), (2, sound + bytes(9)), (2, sound + b"abcd\1\0\0\0ab")]
    files += [(6, archive()), (7, sound + CUT + sound), (8, npy(x[0, 0]) + CUT + npy(x[0]))]
    files += [
        (9, heimdall(0, 4, at_104=5) + CUT + heimdall(0, 4)),
        (10, bytes(50)),
        (11, bytes(50)),
    ]
    files += [(12, sound + b"LIST" + bytes(9)), (13, mat(x))]
    return [bytes([form, cut, 2]) + file for form, file in files for cut in range(3)]


def main(folder):
    seeds = {
        "frames": frames(),
        "engine": scenes() + bands(),
        "config": configs(),
        "survey": surveys(),
        "recording": recordings(),
    }
    for name, inputs in seeds.items():
        (folder / name).mkdir(parents=True, exist_ok=True)
        for number, seed in enumerate(inputs):
            (folder / name / str(number)).write_bytes(seed)
    tables = (ROOT / "config/keys.c").read_text() + (ROOT / "core/frame.c").read_text()
    words = sorted(set(re.findall(r'"[a-z0-9_]+"', tables)))
    (folder / "config.dict").write_text("".join(f"{json.dumps(word)}\n" for word in words))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
