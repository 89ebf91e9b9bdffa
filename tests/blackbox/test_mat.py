"""MATLAB files of each version, as SciPy and h5py write them."""

import functools

import h5py
import numpy as np
import pytest
import scipy.io
from clients import doactl_running, frames_sent, output_of, refusal_of
from rig import memory_mib, write_config
from scenes import finds, microphone_samples, microphones, ula, ula_samples

STACK = np.array([ula_samples(10 * i, elements=5, snapshots=23, seed=i) for i in range(3)])


def save_hdf5(path, variables):
    """As `save -v7.3` lays it out: HDF5 behind a header, with the axes reversed."""
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, array in variables.items():
            part, stored = array.real.dtype, np.ascontiguousarray(array.T)
            if np.iscomplexobj(array):
                stored = stored.view([("real", part), ("imag", part)])
            word = {"float32": "single", "float64": "double"}.get(part.name, part.name)
            dataset = file.create_dataset(name, data=stored, compression="gzip")
            text = h5py.h5t.C_S1.copy()
            text.set_size(len(word))
            scalar = h5py.h5s.create(h5py.h5s.SCALAR)
            attribute = h5py.h5a.create(dataset.id, b"MATLAB_class", text, scalar)
            attribute.write(np.array(word.encode()), text)
    with open(path, "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


SAVERS = {
    "4": functools.partial(scipy.io.savemat, format="4"),
    "6": scipy.io.savemat,
    "7": functools.partial(scipy.io.savemat, do_compression=True),
    "7.3": save_hdf5,
}
WITH_THREE_AXES = ["6", "7", "7.3"]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.mat"


@pytest.fixture
def config(tmp_path):
    return write_config(tmp_path / "doad.json", ula(5))


@pytest.fixture
def replay(peers, tmp_path, path):
    def send(version, samples, *options, count=1):
        others = {"fs": np.array([[1e6]]), "positions": np.ones((5, 3))}
        SAVERS[version](path, {**others, "X": samples, "z": np.ones((2, 2)) * 1j})
        frames = frames_sent(peers, tmp_path, ula(5), "send", *options, path, count=count)
        return [frame.samples for frame in frames]

    return send


@pytest.mark.parametrize("version", SAVERS)
@pytest.mark.parametrize("dtype", ["c8", "c16"])
def test_a_matrix_either_way_round(replay, version, dtype):
    long = ula_samples(0, elements=5, snapshots=40_009).astype(dtype)
    for stored in (long, long.T):
        assert np.array_equal(replay(version, stored)[0], long)
        pieces = replay(version, stored, "--snapshots", 13_001, count=3)
        assert np.array_equal(np.hstack(pieces), long[:, :39_003])


@pytest.mark.parametrize("version", WITH_THREE_AXES)
def test_frames_and_covariances(replay, version):
    assert np.array_equal(replay(version, STACK, count=3), STACK)
    assert np.array_equal(replay(version, STACK.swapaxes(1, 2), count=3), STACK)
    many = np.arange(7 * 5 * 2003).reshape(7, 5, 2003) * (1 + 2j)
    assert np.array_equal(replay(version, many, count=7), many)
    matrices = STACK @ STACK.conj().swapaxes(1, 2)
    assert np.array_equal(replay(version, matrices, "--covariance", 23, count=3), matrices)
    assert np.array_equal(replay(version, matrices[1], "--covariance", 23)[0], matrices[1])


@pytest.mark.parametrize("version", SAVERS)
@pytest.mark.parametrize("dtype", ["f8", "i2"])
def test_sound_beside_the_positions(tmp_path, path, version, dtype):
    sound = (30_000 * microphone_samples(20)).T.astype(dtype)
    SAVERS[version](path, {"positions": np.ones((4, 3)), "y": sound})
    config = write_config(tmp_path / "doad.json", microphones())
    assert finds(output_of("estimate", config, "--sample-rate", 16_000, path)[0], 20)


def test_a_choice_of_variables_is_never_guessed(config, path):
    others = {"title": "a run", "setup": {"x": STACK[0]}, "cells": np.array([1, "a"], object)}
    SAVERS["7"](path, {**others, "before": STACK[1], "after": STACK[2]})
    message = refusal_of("estimate", config, path)
    assert "--variable: before (complex 5 x 23), after (complex 5 x 23)" in message
    for name, azimuth_deg in [("before", 10), ("after", 20)]:
        assert finds(output_of("estimate", config, "--variable", name, path)[0], azimuth_deg)
    for name in ("title", "absent"):
        assert f'"{name}"' in refusal_of("estimate", config, "--variable", name, path)
    SAVERS["7"](path, {"X": STACK[0, :4]})
    assert "5 channels; its variables: X (complex 4 x 23)" in refusal_of("estimate", config, path)


@pytest.mark.parametrize("version", SAVERS)
@pytest.mark.parametrize("kept", [0, 100, 300, -9])
def test_a_cut_file_gives_no_answer_at_all(config, path, version, kept):
    SAVERS[version](path, {"X": STACK[0]})
    path.write_bytes(path.read_bytes()[:kept])
    assert "run.mat: is cut short" in refusal_of("estimate", config, "--snapshots", 4, path)


def test_a_damaged_compressed_file_gives_no_answer_at_all(config, path):
    SAVERS["7"](path, {"X": STACK})
    content = bytearray(path.read_bytes())
    content[-50] ^= 1
    path.write_bytes(content)
    assert "is damaged" in refusal_of("estimate", config, path)


@pytest.mark.parametrize("version", ["6", "7"])
def test_memory_does_not_grow_with_the_file(tmp_path, path, version):
    config = write_config(tmp_path / "doad.json", ula(5), backend="cpu", threads=1)

    def peak_mib(snapshots):
        SAVERS[version](path, {"X": np.zeros((5, snapshots), np.complex64)})
        with doactl_running("estimate", "-c", config, "--snapshots", 64, path) as process:
            assert process.stdout.readline()
            return memory_mib(process)

    assert peak_mib(2_000_000) - peak_mib(200_000) <= 16
