"""SigMF recordings and collections."""

import json

import numpy as np
import pytest
from clients import frames_sent, refusal_of
from rig import write_config
from scenes import ula

LEVELS = np.random.default_rng(1).integers(0, 128, (1500, 3, 2))  # snapshots, channels, I and Q
SAMPLES = (LEVELS @ [1, 1j]).T


def record(base, data=None, captures=(), *, case=str.lower, **about):
    """Returns the metadata's path."""
    data = LEVELS.astype("<f4").tobytes() if data is None else data
    about = {"datatype": "cf32_le", "num_channels": 3, "sample_rate": 1e6, **about}
    base.with_name(about.get("dataset", base.name + case(".sigmf-data"))).write_bytes(data)

    def core(fields):
        return {f"core:{key}": value for key, value in fields.items()}

    meta = base.with_name(base.name + case(".sigmf-meta"))
    meta.write_text(json.dumps({"global": core(about), "captures": list(map(core, captures))}))
    return meta


def collect(folder, entry=lambda name: {"name": name, "hash": ""}, **last):
    """A collection of three streams. `last` changes the last one."""
    for i in range(3):
        stream = {"data": LEVELS[:, i].astype("<f4").tobytes(), "num_channels": 1}
        record(folder / f"rx.{i}", **{**stream, **(last if i == 2 else {})})
    path = folder / "all.sigmf-collection"
    streams = [entry(f"rx.{i}") for i in range(3)]
    path.write_text(json.dumps({"collection": {"core:streams": streams}}))
    return path


@pytest.fixture
def replay(peers, tmp_path):
    return lambda *arguments, count=1: frames_sent(
        peers, tmp_path, ula(3), "send", *arguments, count=count
    )


@pytest.fixture
def refusal(tmp_path):
    config = write_config(tmp_path / "doad.json", ula(3))
    return lambda *arguments: refusal_of("estimate", config, *arguments)


@pytest.mark.parametrize(
    "datatype, dtype, shift, zero",
    [
        ("cf32_be", ">f4", 0, 0),
        ("cf64_le", "<f8", 0, 0),
        ("ci32_le", "<i4", -64, 0),
        ("ci32_be", ">i4", -64, 0),
        ("ci16_be", ">i2", -64, 0),
        ("cu16_le", "<u2", 32700, 32767.5),
        ("cu32_be", ">u4", 2**31 - 64, 2**31 - 0.5),
        ("ci8", "i1", -64, 0),
        ("cu8", "u1", 0, 0),
    ],
)
def test_every_datatype(replay, tmp_path, datatype, dtype, shift, zero):
    data = (LEVELS + shift).astype(dtype).tobytes()
    (frame,) = replay(record(tmp_path / "a", data, datatype=datatype))
    assert np.array_equal(frame.samples, SAMPLES + (shift - zero) * (1 + 1j))


def test_either_file_names_the_recording_in_either_case(replay, tmp_path):
    record(tmp_path / "A.B", case=str.upper)
    assert np.array_equal(replay(tmp_path / "A.B.SIGMF-DATA")[0].samples, SAMPLES)


@pytest.mark.parametrize("offset, counted_from", [(0, 0), (9000, 9000), (9000, 0)])
def test_no_frame_spans_two_captures(replay, refusal, tmp_path, offset, counted_from):
    captures = [
        {"sample_start": counted_from, "frequency": 1e8, "datetime": "2020-01-01T00:00:01.25Z"},
        {"sample_start": counted_from + 900, "frequency": 2e8},
    ]
    path = record(tmp_path / "a", captures=captures, offset=offset)
    frames = replay("--snapshots", 400, path, count=3)
    for frame, start, carrier in zip(frames, [0, 400, 900], [1e8, 1e8, 2e8], strict=True):
        assert np.array_equal(frame.samples, SAMPLES[:, start : start + 400])
        assert frame.time_ns == 1_577_836_801_250_000_000 + 1000 * start
        assert (frame.frequency_hz, frame.rate_hz) == (carrier, 1e6)
    assert "carrier" in refusal("--snapshots", 0, path)


def test_headers_and_a_footer_between_the_samples_are_skipped(replay, tmp_path):
    data = LEVELS.astype("<f4")
    wrapped = b"head" + data[:700].tobytes() + b"again" + data[700:].tobytes() + b"end"
    captures = [{"sample_start": 0, "header_bytes": 4}, {"sample_start": 700, "header_bytes": 5}]
    path = record(tmp_path / "a", wrapped, captures, dataset="other.bin", trailing_bytes=3)
    assert np.array_equal(replay("--snapshots", 0, path)[0].samples, SAMPLES)


@pytest.mark.parametrize("entry", [lambda name: {"name": name}, lambda name: [name, "hash"]])
def test_a_collection_has_a_channel_to_a_stream(replay, tmp_path, entry):
    frames = replay("--snapshots", 500, collect(tmp_path, entry), count=3)
    assert np.array_equal(np.hstack([frame.samples for frame in frames]), SAMPLES)


@pytest.mark.parametrize(
    "change, cause",
    [
        ({"data": bytes(800)}, "cut short"),
        ({"sample_rate": 2e6}, "sample rate"),
        ({"datatype": "ci16_le"}, "datatype"),
        ({"captures": [{"sample_start": 0, "frequency": 5}]}, "carrier"),
    ],
)
def test_a_stream_that_differs_is_named(refusal, tmp_path, change, cause):
    message = refusal(collect(tmp_path, **change))
    assert "rx.2.sigmf-meta" in message and cause in message


@pytest.mark.parametrize(
    "change, cause",
    [
        ({"data": bytes(24 * 10 + 8)}, "cut short"),
        ({"data": b""}, "no samples"),
        ({"datatype": "cf16_le"}, "cf16_le"),
        ({"num_channels": 0}, "core:num_channels"),
        ({"num_channels": 1.5}, "core:num_channels"),
        ({"sample_rate": "fast"}, "core:sample_rate"),
        ({"captures": [{"sample_start": 0}, {"sample_start": 2**50}]}, "cut short"),
        ({"captures": [{"sample_start": 9}, {"sample_start": 3}]}, "order"),
    ],
)
def test_a_bad_recording_names_the_cause(refusal, tmp_path, change, cause):
    message = refusal(record(tmp_path / "bad", **change))
    assert "bad.sigmf-meta" in message and cause in message


def test_a_missing_or_broken_half_is_named(refusal, tmp_path):
    meta = record(tmp_path / "a")
    (tmp_path / "a.sigmf-data").unlink()
    assert "a.sigmf-data cannot be opened" in refusal(meta)
    meta.write_text('{"global": ')
    assert "not valid JSON" in refusal(meta)
