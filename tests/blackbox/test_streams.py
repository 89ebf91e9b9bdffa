"""Bare samples, pairs of I and Q, a file for each channel, and pipes."""

import contextlib
import subprocess

import numpy as np
import pytest
from clients import doactl_running, frames_sent, output_of, refusal_of, running
from recordings import wav
from rig import PATIENCE_S, parse_json, run, write_config
from scenes import finds, microphone_samples, microphones, ula

LEVELS = np.random.default_rng(1).integers(0, 128, (1003, 4, 2))  # snapshots, channels, I and Q
SAMPLES = (LEVELS @ [1, 1j]).T
SOUND = np.round(microphone_samples(20, seconds=2.3) * 2**15) / 2**15


@contextlib.contextmanager
def piped(path):
    with running("cat", path) as cat:
        yield cat.stdout


@pytest.fixture(params=["file", "redirected", "pipe"])
def replay(request, peers, tmp_path):
    """The frames that these bytes give, however they reach doactl."""

    def send(array, content, *options, count=1):
        path = tmp_path / "run.wav"
        path.write_bytes(content)
        with piped(path) if request.param == "pipe" else open(path) as stdin:
            arguments = "send", *options, path if request.param == "file" else "-"
            return frames_sent(peers, tmp_path, array, *arguments, count=count, stdin=stdin)

    return send


def joined(frames):
    return np.hstack([frame.samples for frame in frames])


@pytest.mark.parametrize("word, dtype", [("cf32", "<f4"), ("ci16", "<i2"), ("cu8", "u1")])
def test_bare_samples(replay, word, dtype):
    content = LEVELS.astype(dtype).tobytes() + b"cut"
    options = "--raw", word, "--sample-rate", 500
    frames = replay(ula(4), content, *options, count=2)
    assert np.array_equal(joined(frames), SAMPLES[:, :1000]) and frames[1].time_ns == 10**9
    assert np.array_equal(joined(replay(ula(4), content, *options, "--snapshots", 0)), SAMPLES)
    picking = ula(2, channels=[1, 2])
    assert np.array_equal(joined(replay(picking, content, "--raw", word, "--channels", 4)), SAMPLES)


@pytest.mark.parametrize("missing_bytes", [0, -8000, -SOUND.size * 2, 2**30])
def test_a_wav_is_read_to_its_end_whatever_it_claims(replay, missing_bytes):
    frames = replay(microphones(), wav(SOUND, missing_bytes=missing_bytes), "--snapshots", 0)
    assert np.array_equal(joined(frames), SOUND)


def test_a_wav_comes_in_seconds_and_ends_at_its_tags(replay):
    notes = b"bext\x89\x13\0\0" + bytes(5002)
    content = wav(SOUND, width=3, extensible=True).replace(b"data", notes + b"data", 1)
    content += b"LIST\x64\0\0\0INFO" + bytes(96)
    frames = replay(microphones(), content, count=2)
    assert np.array_equal(joined(frames), SOUND[:, :32_000]) and frames[1].time_ns == 10**9
    assert np.array_equal(joined(replay(microphones(), content, "--snapshots", 0)), SOUND)


def test_pairs_of_i_and_q(replay):
    content = wav(LEVELS.reshape(-1, 8).T / 128)
    assert np.array_equal(joined(replay(ula(4), content, "--iq")), SAMPLES / 128)


@pytest.mark.parametrize(
    "suffix, options, rows, write",
    [
        (
            ".wav",
            ["--iq"],
            [1, 2, 1],
            lambda x: wav(np.stack([x.real, x.imag], 1).reshape(-1, 1003)),
        ),
        (".cfile", ["--raw", "cf32"], [1] * 4, lambda x: x.astype("<c8").tobytes()),
        (".npy", [], [1, 1, 2], None),
    ],
)
def test_files_side_by_side_in_the_order_given(peers, tmp_path, suffix, options, rows, write):
    files = [tmp_path / f"{9 - i}{suffix}" for i in range(len(rows))]
    for file, part in zip(files, np.split(SAMPLES / 128, np.cumsum(rows[:-1])), strict=True):
        if write:
            file.write_bytes(write(part))
        else:
            np.save(file, part.squeeze())
    frames = frames_sent(
        peers, tmp_path, ula(4), "send", *options, "--snapshots", 500, *files, count=2
    )
    assert np.array_equal(joined(frames), SAMPLES[:, :1000] / 128)


@pytest.mark.parametrize(
    "numbers, note",
    [
        ([1, 10, 11, 2], "has mic11.wav before mic2.wav"),
        ([10, 11, 1, 2], "has mic11.wav before mic1.wav"),  # as other locales sort them
        ([8, 9, 10, 11], None),
        ([11, 10, 9, 8], None),
        ([1, 3, 2, 4], None),
    ],
)
def test_files_in_the_order_of_a_shells_star_get_a_note(tmp_path, numbers, note):
    files = [tmp_path / f"mic{number}.wav" for number in numbers]
    for file, channel in zip(files, SOUND, strict=True):
        file.write_bytes(wav(channel[None]))
    config = write_config(tmp_path / "doad.json", microphones())
    result = run("doactl", "estimate", "-c", config, "--frames", 1, *files)
    assert finds(parse_json(result.stdout), 20)
    assert note in result.stderr if note else result.stderr == ""


@pytest.mark.parametrize(
    "name, content, cause",
    [
        ("b.wav", wav(SOUND[2:, :-1]), "b.wav and a.wav differ in length"),
        ("b.wav", wav(SOUND[2:], 8000), "sample rate"),
        ("b.wav", b"no sound", "b.wav cannot be read as audio"),
        ("b.wav", wav(SOUND[3:]), "3 channels"),
        ("b.npy", b"", "b.npy is of another format"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_does_not_match_the_others_is_named(tmp_path, name, content, cause):
    (tmp_path / "a.wav").write_bytes(wav(SOUND[:2]))
    (tmp_path / name).write_bytes(content)
    config = write_config(tmp_path / "doad.json", microphones())
    assert cause in refusal_of("estimate", config, tmp_path / "a.wav", tmp_path / name)


@pytest.mark.parametrize(
    "array, content, options, cause",
    [
        (ula(2), wav(SOUND), [], "give --iq"),
        (ula(2), wav(SOUND[:3]), ["--iq"], "cannot be pairs"),
        (ula(4), wav(SOUND), ["--raw", "ci16"], "WAV header"),
        (ula(4), bytes(999), ["--raw", "c8"], '"c8"'),
        (ula(4), bytes(999), ["--raw", "ci8", "--iq"], "--iq is for"),
        (ula(4), bytes(999), ["--raw", "ci8", "--gain", 20], "--gain"),
        (ula(2, channels=[1, 2]), bytes(999), ["--raw", "ci8"], "--channels"),
        (ula(4), bytes(999), ["--raw", "ci8", "--snapshots", 200], "124"),
        (ula(4), b"", ["--raw", "ci8"], " no "),
        (microphones(), bytes(999), [], "standard input: "),
        (microphones(), bytes(9600), ["--raw", "i16"], "give --sample-rate"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_names_the_cause(tmp_path, array, content, options, cause):
    (tmp_path / "x").write_bytes(content)
    config = write_config(tmp_path / "doad.json", array)
    for source in (piped, open):
        with source(tmp_path / "x") as stdin:
            assert cause in refusal_of("estimate", config, *options, "-", stdin=stdin)


def test_bare_samples_that_look_like_mp3_are_refused(tmp_path):
    (tmp_path / "x").write_bytes(b"\xff\xff\x53\xff\xff" + b"\xbe" * 120)
    config = write_config(tmp_path / "doad.json", microphones())
    with piped(tmp_path / "x") as stdin:
        assert "give --raw" in refusal_of("estimate", config, "-", stdin=stdin)


def test_a_short_header_is_noted(tmp_path):
    config, path = write_config(tmp_path / "doad.json", microphones()), tmp_path / "x.wav"
    path.write_bytes(wav(SOUND, missing_bytes=-8000))
    notes = run("doactl", "estimate", "-c", config, path).stderr
    assert "states 35800 snapshots; reading all 36800" in notes
    assert len(output_of("estimate", config, path)) == 2


def test_a_second_wav_in_a_pipe_is_not_taken_for_samples(tmp_path):
    config, path = write_config(tmp_path / "doad.json", microphones()), tmp_path / "x.wav"
    path.write_bytes(2 * wav(SOUND))
    with piped(path) as stdin:
        result = run("doactl", "estimate", "-c", config, "-", stdin=stdin)
    assert len(result.stdout.splitlines()) == 2 and "a second WAV" in result.stderr


def speak(process, second):
    """A second of sound, and before the first the header of a recorder that writes to a pipe."""
    content = wav(microphone_samples(10 * second), missing_bytes=2**30)
    process.stdin.buffer.write(content[44 * bool(second) :])
    process.stdin.flush()


def test_estimate_answers_a_pipe_as_it_comes_and_stops_while_it_waits(tmp_path):
    config = write_config(tmp_path / "doad.json", microphones())
    with doactl_running("estimate", "-c", config, "-", stdin=subprocess.PIPE) as process:
        for second in range(3):
            speak(process, second)
            assert finds(parse_json(process.stdout.readline()), 10 * second)
        process.terminate()
        assert process.wait(PATIENCE_S) == 0


def test_send_passes_a_pipe_on_as_it_comes(start):
    daemon = start(microphones())
    with doactl_running("send", "-c", daemon.config, "-", stdin=subprocess.PIPE) as process:
        for second in range(3):
            speak(process, second)
            assert finds(daemon.answers(1)[0], 10 * second)
        process.stdin.close()
        assert process.wait(PATIENCE_S) == 0
