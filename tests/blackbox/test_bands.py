"""What a wide band finds with no settings, and what it says of each source."""

from dataclasses import replace

import numpy as np
import pytest
from bands import BANDS, CARRIER_HZ, RADIO, SEA, SONAR, click_at, transmitter
from broadband import Emitter, beamform, run_band
from cases import LEVEL, panel
from clients import output_of
from rig import write_config
from scenes import finds, frame

CHANNELS = [transmitter(40, -200e3, 10), transmitter(-110, 150e3, 5), transmitter(170, 350e3, 20)]
OFFSETS_HZ = [[-230e3, -170e3], [-30e3, 30e3], [120e3, 180e3]]


def sources_of(scene, *emitters, **settings):
    changed = replace(scene, emitters=lambda _: list(emitters), settings=scene.settings | settings)
    return next(run_band(changed, 1)).sources


def assert_right(scene, frames):
    for trial in run_band(scene, frames):
        outcome = trial.outcome(trial.sources, scene.within_deg)
        assert not outcome.missed and outcome.false_sources == 0, (trial.emitters, trial.sources)


@pytest.mark.parametrize("title", BANDS)
def test_each_source_is_found_and_no_other(title):
    assert_right(BANDS[title], 4)


@pytest.mark.parametrize("first", [20, 1500, 6900, -36])
def test_a_click_is_heard_wherever_long_windows_fall(first):
    assert_right(replace(click_at(first), settings={"wideband": {"fft_size": 1024}}), 2)


def test_rumble_below_the_band_does_not_leak_in_at_a_frames_ends():
    emitters = [Emitter(35, 10), Emitter(-50, 45, (0, 3))]
    settings = {"wideband": {"band_hz": [500, 2900]}}
    for trial in run_band(replace(SONAR, emitters=lambda _: emitters, settings=settings), 12):
        assert finds({"sources": trial.sources}, 35), trial.sources


def test_the_beamformer_of_the_report_finds_plain_sources():
    emitters = [Emitter(-35, 0), Emitter(20, 0)]
    found = beamform(SONAR, SONAR.draw(np.random.default_rng(0), emitters), 2)
    assert finds({"sources": found}, -35, 20)


def test_a_source_says_where_its_power_lies():
    emitters = Emitter(-30, 15, (800, 1400)), Emitter(25, 5, (2500, 2501))
    hiss, tone = sources_of(SONAR, *emitters, wideband={"fft_size": 256})
    bin_hz = SONAR.rate_hz / 256
    assert (hiss["frequency_hz"], hiss["bandwidth_hz"]) == pytest.approx(
        (1100, 600), abs=2 * bin_hz
    )
    assert tone["frequency_hz"] == pytest.approx(2500, abs=bin_hz / 4)
    assert 0 < tone["bandwidth_hz"] <= 2 * bin_hz
    assert "band" not in hiss and "band" not in tone


@pytest.mark.parametrize(("key", "zero_hz"), [("offset_hz", 0), ("band_hz", CARRIER_HZ)])
def test_each_band_of_a_list_is_answered_from_one_frame(key, zero_hz):
    sources = sources_of(RADIO, *CHANNELS, wideband={key: np.add(OFFSETS_HZ, zero_hz).tolist()})
    assert [source["band"] for source in sources] == [0, 2]
    for source, sent in zip(sources, CHANNELS, strict=False):
        assert source["azimuth_deg"] == pytest.approx(sent.azimuth_deg, abs=1)
        assert source["frequency_hz"] == pytest.approx(np.mean(sent.band_hz), abs=3e3)


def test_the_counts_hold_for_each_band_of_a_list():
    wideband = {"offset_hz": OFFSETS_HZ}
    sources = sources_of(RADIO, *CHANNELS, wideband=wideband, sources=1)
    assert sorted(source["band"] for source in sources) == list(range(len(OFFSETS_HZ)))
    sources = sources_of(RADIO, *CHANNELS, wideband=wideband, max_sources=1)
    assert [source["band"] for source in sources] == [0, 2]


def test_a_full_result_keeps_the_least_count_of_each_band():
    offsets_hz = [[-400e3 + 80e3 * k, -340e3 + 80e3 * k] for k in range(9)]
    busy = [
        Emitter(90 * k - 150, 10, (CARRIER_HZ + low + 15e3 * k, CARRIER_HZ + low + 15e3 * k + 3e3))
        for low, _ in offsets_hz[:8]
        for k in range(4)
    ]
    wideband = {"offset_hz": offsets_hz, "fft_size": 1024}
    sources = sources_of(RADIO, *busy, wideband=wideband, min_sources=1)
    assert len(sources) == 32 and {source["band"] for source in sources} == set(range(9))


def test_a_tall_panel_that_scans_azimuth_alone_finds_a_crowd():
    scene = replace(SONAR, positions_m=panel(6, 8, 0.25), settings=LEVEL)
    assert_right(replace(scene, emitters=lambda _: [Emitter(35 * k, 10) for k in (-1, 0, 1)]), 2)


def test_a_list_of_one_band_names_it_too():
    (source,) = sources_of(RADIO, *CHANNELS, wideband={"offset_hz": OFFSETS_HZ[:1]})
    assert source["band"] == 0


def test_an_offset_follows_a_receiver_that_retunes(start):
    daemon = start(RADIO.config | {"wideband": {"offset_hz": OFFSETS_HZ[0]}})
    for carrier_hz, sent in (CARRIER_HZ, CHANNELS[0]), (CARRIER_HZ + 350e3, CHANNELS[1]):
        heard = [sent, CHANNELS[2]]
        samples = replace(RADIO, carrier_hz=carrier_hz).draw(np.random.default_rng(0), heard)
        answer = daemon.ask(frame(samples, frequency_hz=carrier_hz, rate_hz=RADIO.rate_hz))
        assert finds(answer, sent.azimuth_deg, within_deg=1), answer


def test_a_reload_that_moves_the_band_forgets_its_average(start):
    def array(offsets_hz):
        wideband = {"offset_hz": offsets_hz, "fft_size": 100}
        return RADIO.config | {"wideband": wideband, "averaging": 0.9}

    message = frame(RADIO.draw(np.random.default_rng(0), CHANNELS), rate_hz=RADIO.rate_hz)
    daemon = start(array(OFFSETS_HZ[0]))
    assert finds(daemon.ask(message), 40, within_deg=1)
    daemon.reload(array(OFFSETS_HZ[2]))
    assert finds(daemon.ask(message), -110, within_deg=1)


@pytest.mark.parametrize("scene", [SONAR, SEA, RADIO], ids=["sonar", "sea", "radio"])
@pytest.mark.parametrize("count", [1, 3])
def test_a_number_of_sources_is_answered_even_in_noise(scene, count):
    assert len(sources_of(scene, sources=count)) == count


def test_a_number_of_sources_gives_the_true_one_first():
    sources = sources_of(SONAR, Emitter(33, -5), sources=3)
    assert len(sources) == 3 and sources[0]["azimuth_deg"] == pytest.approx(33, abs=0.3)


def test_a_frame_of_one_window_is_answered():
    short = replace(SONAR, samples=512)
    sources = sources_of(short, Emitter(-24, 10), wideband={"fft_size": 512})
    assert finds({"sources": sources}, -24), sources


def test_smoothing_and_forward_backward_change_nothing():
    geometry = {"type": "ula", "elements": 16, "spacing_m": 0.25}
    emitters = Emitter(-30, 5), Emitter(25, 0)
    plain = sources_of(SONAR, *emitters, geometry=geometry)
    assert finds({"sources": plain}, -30, 25)
    assert plain == sources_of(
        SONAR, *emitters, geometry=geometry, smoothing=3, forward_backward=True
    )


def test_the_automatic_window_suits_infrasound():
    field = replace(RADIO, positions_m=200 * RADIO.positions_m, speed_mps=340, carrier_hz=0)
    sources = sources_of(replace(field, rate_hz=100, samples=30000), Emitter(-125, 0, (0.5, 5)))
    assert finds({"sources": sources}, -125, within_deg=1), sources


def test_a_pilot_calibrates_an_array_that_names_no_band(tmp_path):
    gain_db = np.tile([1, -2, 0.5, 0.5], 4)
    pilot = SONAR.draw(np.random.default_rng(0), [Emitter(30, 20)]) * 10 ** (gain_db[:, None] / 20)
    np.save(tmp_path / "pilot.npy", pilot.astype("<f4"))
    config = write_config(tmp_path / "doad.json", SONAR.config)
    options = "--sample-rate", SONAR.rate_hz, "--source", 30, tmp_path / "pilot.npy"
    (calibration,) = output_of("calibrate", config, *options)
    assert calibration["gain_db"] == pytest.approx(gain_db, abs=0.05)
    assert calibration["phase_deg"] == pytest.approx(np.zeros(16), abs=0.5)


def test_sim_feeds_an_array_that_names_no_band(start):
    daemon = start(SONAR.config)
    scene = "--source", -30, "--source", 20, "--sample-rate", SONAR.rate_hz, "--frames", 1
    output_of("sim", daemon.config, *scene)
    assert finds(daemon.answers(1)[0], -30, 20)


@pytest.mark.parametrize("counts", [{}, {"sources": 2}], ids=["counted", "fixed"])
def test_bench_expects_its_sources_in_each_band(tmp_path, counts):
    wideband = {"band_hz": [[1000, 1500], [2000, 2500]]}
    config = write_config(tmp_path / "doad.json", SONAR.config | {"wideband": wideband} | counts)
    options = "--sample-rate", SONAR.rate_hz, "--snapshots", 4000, "--seconds", 0.01
    (figures,) = output_of("bench", config, *options)
    assert figures["right_share"] >= 0.95
