"""Frames that a GPU unpacks get the answers of those that the host unpacks. Needs PyTorch."""

import numpy as np
import pytest
from package import LINE, doad, pairs, sweep

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")

SHUFFLED = [3, 1, 0, 2, 7, 6, 4, 5]
ERRORS = {"gain_db": [0, 1, -1, 2, 0, -2, 1, 0], "phase_deg": [0, 20, -30, 40, 5, -10, 90, 170]}
SLOTS = {"transmitters_wavelengths": [[0, 0, 0], [0, 2, 0]]}
MIMO = {"type": "mimo", **SLOTS, "receivers_wavelengths": [[0, y / 2, 0] for y in range(4)]}


def assert_alike(array, x, on_gpu=None, **labels):
    finder = doad.Finder(array, backend="cuda")
    expected = doad.Finder(array, backend="cpu").estimate(x, **labels)
    assert (expected.count > 0).mean() > 0.9
    for samples in (x, torch.from_numpy(x).cuda() if on_gpu is None else on_gpu):
        result = finder.estimate(samples, **labels)
        assert result.errors == expected.errors
        assert result.count.tolist() == expected.count.tolist()
        for key in ("azimuth_deg", "snr_db", "noise_db"):
            np.testing.assert_allclose(getattr(result, key), getattr(expected, key), atol=0.05)
        assert result[-1]["sequence"] == len(x) - 1


@pytest.mark.parametrize("snapshots", [256, 251, 2500])
@pytest.mark.parametrize(
    "stored",
    [
        lambda x: x,
        lambda x: x.astype("c16"),
        lambda x: pairs(x, "i2", 300),
        lambda x: pairs(x, "i1", 3),
        lambda x: pairs(x, "u1", 3, 127.5),
        lambda x: np.ascontiguousarray(pairs(x, "i2", 300).swapaxes(1, 2)).swapaxes(1, 2),
    ],
    ids=["cf32", "cf64", "ci16", "ci8", "cu8", "interleaved"],
)
def test_every_type(stored, snapshots):
    assert_alike(LINE, stored(sweep(150, snapshots)[0]))


def test_any_strides_and_many_shares():
    x = sweep(3000, 256)[0]
    assert_alike(LINE, x)
    assert_alike(LINE, x[1::2, :, 1::3], torch.from_numpy(x).cuda()[1::2, :, 1::3])
    assert_alike(LINE, np.asfortranarray(x[:99]))
    assert_alike({**LINE, "min_sources": 1, "max_sources": 1}, sweep(40000, 1)[0])


@pytest.mark.parametrize("dtype", ["c8", "i2"])
def test_wiring_and_calibration(dtype):
    x = sweep(150, 1500)[0]
    errors = 10 ** (np.array(ERRORS["gain_db"]) / 20) * np.exp(1j * np.radians(ERRORS["phase_deg"]))
    wired = np.zeros((150, 9, 1500), "c8")
    wired[:, SHUFFLED] = (x * errors[:, None]).conj() + 7
    options = {"channels": SHUFFLED, "conjugate": True, "remove_dc": True, "calibration": ERRORS}
    assert_alike({**LINE, **options}, wired if dtype == "c8" else pairs(wired, dtype, 100))


def test_doppler():
    x = sweep(150, 64)[0]
    x[:, 4:] *= np.exp(2j * np.pi * 0.2)
    assert_alike({**LINE, "geometry": MIMO}, x, doppler_cycles=0.2)


@pytest.mark.parametrize("order", ["C", "F"])
def test_wild_frames_harm_no_other(order):
    x = sweep(1500, 256)[0]
    x[3, 2, 7], x[4, 0, 0], x[700] = np.nan, np.inf, 0
    x[1200] *= 1e25
    x[1499] *= 1e-25
    assert_alike(LINE, np.asarray(x, order=order))


def test_what_goes_by_way_of_the_host():
    x = sweep(20, 256)[0]
    assert_alike({**LINE, "averaging": 0.5}, x[[0] * 20])
    assert_alike(LINE, x, heading_deg=40, pitch_deg=5)
    tracking = doad.Finder({**LINE, "tracking": True}, backend="cuda")
    for i in range(20):
        result = tracking.estimate(torch.from_numpy(x[0]).cuda(), time_ns=(i + 1) * 10**8)
    assert len(result[0]["tracks"]) == 1
    assert_alike(LINE, x, frequency_hz=np.linspace(1e9, 1.1e9, 20))
    assert_alike(LINE, x @ x.conj().swapaxes(1, 2) / 256, covariance=256)


def test_waits_for_the_stream_that_makes_the_frames():
    x, truth = sweep(100, 256)
    finder = doad.Finder(LINE, backend="cuda")
    with torch.cuda.stream(torch.cuda.Stream()):
        samples, busy = torch.from_numpy(x).cuda(), torch.ones((8192, 8192), device="cuda")
        finder.estimate(samples * 0)
        result = finder.estimate(samples * ((busy @ busy)[0, 0] / 8192))
    np.testing.assert_allclose(result.azimuth_deg[:, 0], truth, atol=0.3)


def test_a_finder_on_the_cpu_says_where_the_frames_are():
    with pytest.raises(ValueError, match="on a GPU"):
        doad.Finder(LINE, backend="cpu").estimate(torch.from_numpy(sweep(1, 8)[0]).cuda())


@pytest.mark.parametrize(("elements", "snapshots"), [(17, 301), (42, 256), (64, 1024), (101, 1500)])
def test_tensor_cores_keep_a_source_55_db_under_another(elements, snapshots):
    rng = np.random.default_rng(elements)
    steering = np.exp(1j * np.pi * np.arange(elements)[:, None] * np.sin(np.radians([-20, 30])))
    draws = rng.standard_normal((8, elements + 2, snapshots, 2)) @ [1, 1j] / np.sqrt(2)
    x = (steering * [10 ** (55 / 20), 1] @ draws[:, :2] + draws[:, 2:]).astype("c8")
    array = {**LINE, "geometry": {**LINE["geometry"], "elements": elements}}
    expected = doad.Finder(array, backend="cpu").estimate(x)
    many = torch.from_numpy(x).cuda().repeat(32, 1, 1)
    result = doad.Finder(array, backend="cuda", threads=1).estimate(many)
    assert result.count[-8:].tolist() == expected.count.tolist() == [2] * 8
    np.testing.assert_allclose(result.azimuth_deg[-8:], expected.azimuth_deg, atol=0.02)
    np.testing.assert_allclose(
        result.noise_db, 0, atol=1.5
    )  # float's rounding shows on the CPU too
