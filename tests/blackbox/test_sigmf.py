"""SigMF recordings and collections."""

import json
import shutil
import tarfile

import numpy as np
import pytest
from clients import frames_sent, refusal_of
from rig import run, write_config
from scenes import ula

LEVELS = np.random.default_rng(1).integers(0, 128, (1500, 3, 2))  # snapshots, channels, I and Q
SAMPLES = (LEVELS @ [1, 1j]).T


def record(base, data=None, captures=(), *, case=str.lower, **about):
    """Returns the metadata's path."""
    data = LEVELS.astype("<f4").tobytes() if data is None else data
    about = {"datatype": "cf32_le", "num_channels": 3, "sample_rate": 1e6, **about}
    base.with_name(about.get("dataset", base.name + case(".sigmf-data"))).write_bytes(data)

    def core(fields):
        return {key if ":" in key else f"core:{key}": value for key, value in fields.items()}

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


def spatial(folder, streams, dtype="<f4", **about):
    """A collection. Each stream is the slice of channels that it holds, and its captures."""
    for i, (channels, captures) in enumerate(streams):
        levels = LEVELS[:, channels]
        place = {"spatial:channel_index": channels.start, "num_channels": levels.shape[1]}
        record(folder / f"rx{i}", levels.astype(dtype).tobytes(), captures, **place | about)
    path = folder / "all.sigmf-collection"
    names = [{"name": f"rx{i}"} for i in range(len(streams))]
    path.write_text(json.dumps({"collection": {"core:streams": names}}))
    return path


def test_channel_index_orders_streams_of_any_width(replay, tmp_path):
    path = spatial(tmp_path, [(slice(2, 3), []), (slice(0, 2), [])])
    for files in ([path], sorted(tmp_path.glob("rx*-meta"))):
        frames = replay("--snapshots", 500, *files, count=3)
        assert np.array_equal(np.hstack([frame.samples for frame in frames]), SAMPLES)


@pytest.mark.parametrize("starts, cause", [((0, 1, 1), "2 is due"), ((0, 2), "1 is due")])
def test_a_repeated_or_missing_channel_index_is_refused(refusal, tmp_path, starts, cause):
    assert cause in refusal(spatial(tmp_path, [(slice(i, i + 1), []) for i in starts]))


@pytest.mark.parametrize("datatype, dtype", [("cf32_le", "<f4"), ("ci16_be", ">i2")])
def test_each_captures_phase_offset_is_taken_out(replay, tmp_path, datatype, dtype):
    offsets_deg = np.array([[0, 0], [50.5, 0], [-110, 400]])
    streams = [
        (
            slice(i, i + 1),
            [
                {"sample_start": 750 * k, "spatial:phase_offset": offset}
                for k, offset in enumerate(row)
            ],
        )
        for i, row in enumerate(offsets_deg)
    ]
    (frame,) = replay("--snapshots", 0, spatial(tmp_path, streams, dtype, datatype=datatype))
    expected = SAMPLES * np.exp(-1j * np.radians(offsets_deg)).repeat(750, axis=1)
    assert np.abs(frame.samples - expected).max() <= 1e-4


def test_a_calibration_capture_in_any_stream_gives_no_frame(replay, tmp_path):
    plain = [{"sample_start": start} for start in (0, 500, 1000)]
    marked = [plain[0], plain[1] | {"spatial:calibration": {"caltype": "tone"}}, plain[2]]
    first, last = replay(spatial(tmp_path, [(slice(0, 1), plain), (slice(1, 3), marked)]), count=2)
    assert np.array_equal([first.samples, last.samples], [SAMPLES[:, :500], SAMPLES[:, 1000:]])
    assert last.time_ns == 1_000_000


def test_dropped_samples_move_the_time_and_are_noted(replay, refusal, tmp_path):
    captures = [{"sample_start": 0, "global_index": 70}, {"sample_start": 500, "global_index": 870}]
    path = record(tmp_path / "a", captures=captures)
    assert [frame.time_ns for frame in replay(path, count=2)] == [0, 800_000]
    assert "dropped 300" in run("doactl", "estimate", "-c", tmp_path / "doad.json", path).stderr
    for other in ({"global_index": 871}, {}):
        late = [captures[0], {"sample_start": 500, **other}]
        assert "out of step" in refusal(
            spatial(tmp_path, [(slice(0, 1), captures), (slice(1, 3), late)])
        )


def test_only_an_unknown_extension_that_is_needed_is_refused(replay, refusal, tmp_path):
    harmless = [{"name": "spatial", "optional": False}, {"name": "wifi", "optional": True}]
    assert np.array_equal(replay(record(tmp_path / "a", extensions=harmless))[0].samples, SAMPLES)
    needed = [*harmless, {"name": "scrambled", "optional": False}]
    assert '"scrambled"' in refusal(record(tmp_path / "a", extensions=needed))


def pack(folder, form):
    """An archive of `folder`, in one of shutil's forms."""
    packed = shutil.make_archive(folder, form, folder.parent, folder.name)
    suffix = {"tar": "", "gztar": ".gz", "xztar": ".xz", "zip": ".zip"}[form]
    return folder.with_name(packed.rsplit("/")[-1]).rename(f"{folder}.sigmf{suffix}")


@pytest.fixture
def inside(tmp_path):
    (tmp_path / "höhe").mkdir()
    return tmp_path / "höhe"


@pytest.mark.parametrize("form", ["tar", "gztar", "xztar", "zip"])
@pytest.mark.parametrize("write", [collect, lambda folder: record(folder / ("long" * 40))])
def test_an_archive_gives_what_its_files_give(replay, inside, form, write):
    write(inside)
    (inside / "._rx.0.sigmf-meta").write_bytes(b"\0\5\26\7")
    assert np.array_equal(replay(pack(inside, form))[0].samples, SAMPLES)


def test_an_archive_with_a_folder_for_each_recording(replay, inside, tmp_path):
    collect(inside)
    with tarfile.open(tmp_path / "run.sigmf", "w") as archive:
        for file in inside.iterdir():
            archive.add(file, file.name if "all" in file.name else f"{file.stem}/{file.name}")
    assert np.array_equal(replay(tmp_path / "run.sigmf")[0].samples, SAMPLES)


def test_a_bad_archive_names_the_cause(refusal, inside):
    assert "no .sigmf-meta" in refusal(pack(inside, "tar"))
    collect(inside).unlink()
    assert "3 recordings" in refusal(pack(inside, "tar"))
    for form in ("tar", "gztar", "zip"):
        path = pack(inside, form)
        path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
        assert "cut short" in refusal(path)
    (inside / "rx.1.sigmf-data").unlink()
    assert "rx.1.sigmf-data is not in the archive" in refusal(pack(inside, "tar"))
