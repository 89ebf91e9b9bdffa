"""NumPy files, as NumPy itself saves them."""

import os

import numpy as np
import pytest
from clients import doactl_running, frames_sent, output_of, refusal_of
from rig import memory_mib, run, write_config
from scenes import finds, ula, ula_samples

STACK = np.array([ula_samples(10 * i, elements=5, snapshots=23, seed=i) for i in range(3)])


@pytest.fixture
def replay(peers, tmp_path):
    def send(samples, *options, count):
        path = tmp_path / "RUN.NPY"
        with open(path, "wb") as file:
            np.save(file, samples)
        return frames_sent(peers, tmp_path, ula(5), "send", *options, path, count=count)

    return send


@pytest.fixture
def config(tmp_path):
    return write_config(tmp_path / "doad.json", ula(5))


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", ["<c8", ">c8", "<c16", ">c16"])
def test_every_byte_and_memory_order_gives_the_same_frames(replay, dtype, order):
    stack, first = STACK.astype(dtype, order=order), STACK[0].astype(dtype, order=order)
    assert np.array_equal([f.samples for f in replay(stack, count=3)], STACK)
    assert np.array_equal(replay(first, count=1)[0].samples, STACK[0])
    (joined,) = replay(stack, "--snapshots", 0, count=1)
    assert np.array_equal(joined.samples, np.hstack(STACK))
    pieces = [f.samples for f in replay(stack, "--snapshots", 11, count=6)]
    assert np.array_equal(np.hstack(pieces), np.hstack(STACK[..., :22]))
    pieces = [f.samples for f in replay(first, "--snapshots", 7, count=3)]
    assert np.array_equal(np.hstack(pieces), STACK[0, :, :21])


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("frames", [1, 3])
def test_a_column_for_each_element_gives_the_same_frames(replay, order, frames):
    turned = STACK[:frames].swapaxes(1, 2).squeeze().copy(order)
    assert np.array_equal([f.samples for f in replay(turned, count=frames)], STACK[:frames])
    pieces = [f.samples for f in replay(turned, "--snapshots", 11, count=2 * frames)]
    assert np.array_equal(np.hstack(pieces), np.hstack(STACK[:frames, :, :22]))


def test_columns_are_noted_and_never_guessed(config, tmp_path):
    path = tmp_path / "x.npy"
    np.save(path, STACK[1].T)
    assert "5 columns as the channels" in run("doactl", "estimate", "-c", config, path).stderr
    picking = write_config(tmp_path / "picking.json", ula(4, channels=[0, 1, 2, 3]))
    assert "--channels" in refusal_of("estimate", picking, path)
    assert finds(output_of("estimate", picking, "--channels", 5, path)[0], 10)
    assert "--channels says 6" in refusal_of("estimate", picking, "--channels", 6, path)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("frames", [1, 3])
def test_covariances_are_not_transposed(replay, order, frames):
    matrices = (STACK @ STACK.conj().swapaxes(1, 2))[:frames]
    sent = replay(matrices.copy(order), "--covariance", 23, count=frames)
    assert {(f.kind, f.layout, f.snapshots) for f in sent} == {(1, 0, 23)}
    assert np.array_equal([f.samples for f in sent], matrices)


@pytest.mark.parametrize("shape", [(33_001, 5, 2), (7, 5, 130_003)])
def test_fortran_order_beyond_one_pass_over_the_file(replay, shape):
    stack = np.arange(np.prod(shape), dtype=np.complex64).reshape(shape, order="F")
    assert np.array_equal([f.samples for f in replay(stack, count=shape[0])], stack)


def test_options_supply_what_the_file_lacks(replay):
    options = "--snapshots", 5, "--frequency", 2e8, "--sample-rate", 1000, "--frames", 3
    sent = replay(STACK[0], *options, "--realtime", count=3)
    assert [(f.frequency_hz, f.rate_hz, f.time_ns) for f in sent] == [
        (2e8, 1000, 5_000_000 * i) for i in range(3)
    ]


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_estimate_reads_each_version(config, tmp_path, version):
    with open(tmp_path / "x.npy", "wb") as file:
        np.lib.format.write_array(file, STACK, version)
    answers = output_of("estimate", config, tmp_path / "x.npy")
    assert [finds(answer, 10 * i) for i, answer in enumerate(answers)] == [True] * 3


@pytest.mark.parametrize("command", ["estimate", "send"])
@pytest.mark.parametrize(
    "samples, options, cause",
    [
        (STACK[0, 0], [], "shape (23,)"),
        (STACK[None], [], "shape (1, 3, 5, 23)"),
        (STACK[:0], [], "empty"),
        (STACK[0, :4].T, [], "23 channels"),
        (STACK[:, :4], [], "4 channels"),
        (STACK.real, [], "real"),
        (STACK.real.astype("f2"), [], "dtype '<f2'"),
        (np.zeros((5, 9), "i2,i2"), [], "dtype"),
        (STACK, ["--covariance", 9], "square"),
        (STACK[..., :5], ["--covariance", 9, "--snapshots", 2], "covariances"),
        (STACK, ["--snapshots", 24], "24 snapshots"),
    ],
)
def test_a_file_that_does_not_fit_is_named(config, tmp_path, command, samples, options, cause):
    np.save(tmp_path / "odd.npy", samples)
    message = refusal_of(command, config, *options, tmp_path / "odd.npy")
    assert "odd.npy" in message and cause in message


@pytest.mark.parametrize("kept", [0, 9, 60, 128, -1])
def test_a_cut_file_gives_no_answer_at_all(config, tmp_path, kept):
    path = tmp_path / "cut.npy"
    np.save(path, STACK)
    path.write_bytes(path.read_bytes()[:kept])
    assert "cut.npy: is cut short" in refusal_of("estimate", config, path)


def test_what_is_no_recording_is_refused(config, tmp_path):
    os.mkfifo(tmp_path / "pipe.npy")
    (tmp_path / "text.npy").write_text("these are no samples")
    assert "regular file" in refusal_of("estimate", config, tmp_path / "pipe.npy")
    assert "not a .npy" in refusal_of("estimate", config, tmp_path / "text.npy")
    assert "ends in .npy" in refusal_of("estimate", config, config)
    assert "No such file" in refusal_of("estimate", config, tmp_path / ("long/" * 90 + "x.npy"))
    assert "\033" not in refusal_of("estimate", config, "\033[2J.npy")


def test_a_frame_above_the_daemons_limit_is_refused(tmp_path):
    config = write_config(tmp_path / "doad.json", ula(5), max_message_bytes=1 << 20)
    np.save(tmp_path / "long.npy", np.zeros((5, 30_000), np.complex64))
    assert "--snapshots" in refusal_of("send", config, tmp_path / "long.npy")


def test_bad_samples_spoil_one_frame(config, tmp_path):
    spoilt = STACK.copy()
    spoilt[0, 2, 3] = np.nan
    np.save(tmp_path / "x.npy", spoilt)
    first, second, third = output_of("estimate", config, tmp_path / "x.npy")
    assert first["code"] == "bad_samples" and finds(second, 10) and finds(third, 20)
    np.save(tmp_path / "x.npy", spoilt[0])
    assert "NaN" in refusal_of("estimate", config, tmp_path / "x.npy")


def test_frames_that_are_all_too_short_are_refused_once(tmp_path):
    config = write_config(tmp_path / "doad.json", ula(5, remove_dc=True))
    np.save(tmp_path / "x.npy", STACK)
    assert "remove_dc" in refusal_of("estimate", config, "--snapshots", 1, tmp_path / "x.npy")


def test_memory_does_not_grow_with_the_file(tmp_path):
    config = write_config(tmp_path / "doad.json", ula(5), backend="cpu", threads=1)
    np.lib.format.open_memmap(tmp_path / "silence.npy", "w+", np.complex64, (8000, 5, 4096))
    with doactl_running("estimate", "-c", config, tmp_path / "silence.npy") as process:

        def peak_mib_after(lines):
            assert all(process.stdout.readline() for _ in range(lines))
            return memory_mib(process)

        early_mib = peak_mib_after(100)
        assert peak_mib_after(5000) - early_mib <= 16
