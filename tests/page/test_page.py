"""The live page in a headless Chromium, while a real daemon answers a known scene."""

import contextlib
import re
import shutil

import numpy as np
import pytest
from clients import doactl_running
from rig import BUILD, eventually
from scenes import CARRIER_HZ, bundle, frame, microphones, sound, ula, ula_samples
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

DESK, PHONE = (1280, 720), (360, 740)
PANEL = {"type": "ura", "columns": 8, "rows": 4, "spacing_m": 0.5}
RING = {"type": "uca", "elements": 7, "radius_m": 0.55, "clockwise": False}
ACCENT, SOURCE, TRACK = (0x5A, 0xD1, 0xE6), (0xFF, 0xC8, 0x57), (0xFF, 0x8A, 0xD8)
HARMLESS = {"network", "rendering"}  # a daemon that is gone, and reading a canvas back
MARGINS = {"left": 42, "right": 14, "top": 8, "bottom": 38}  # of a plot, around its box


class Page:
    def __init__(self, browser):
        self.browser = browser

    def open(self, daemon, size=DESK):
        metrics = {"width": size[0], "height": size[1], "deviceScaleFactor": 1, "mobile": False}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        self.browser.get(f"http://{daemon.settings['http']['listen']}/")

    def evaluate(self, expression):
        return self.browser.execute_script(f"return {expression}")

    def text(self, name):
        return self.evaluate(f"document.getElementById('{name}').innerText").replace("−", "-")

    def await_text(self, name, pattern):
        return eventually(lambda: re.search(pattern, self.text(name)))

    def angles(self, kind):
        """The angles in each row of the table of sources, without their sigmas."""
        rows = self.evaluate(f"[...document.querySelectorAll('tr.{kind}')].map(r => r.innerText)")
        found = [re.findall(r"\t(-?[\d.]+)°", row.replace("−", "-")) for row in rows]
        return np.array(found, float)

    def await_sources(self, *wanted, kind="source"):
        def match():
            shown = self.angles(kind)
            return shown.shape == np.shape(wanted) and np.abs(shown - wanted).max() <= 0.5

        eventually(match)

    def pixels(self, name):
        """A canvas as (rows, columns, RGB), over black."""
        width, data = self.browser.execute_script(
            "const c = document.getElementById(arguments[0]);"
            "const {data} = c.getContext('2d').getImageData(0, 0, c.width, c.height);"
            "return [c.width, new TextDecoder().decode(data.map(value => value >> 1))]",
            name,
        )
        halves = np.frombuffer(data.encode(), np.uint8).reshape(-1, width, 4).astype(int)
        return 2 * halves[..., :3] * halves[..., 3:] // 127

    def box(self, name):
        top, bottom, left, right = (MARGINS[side] for side in ("top", "bottom", "left", "right"))
        return self.pixels(name)[top:-bottom, left:-right]

    def photograph(self, name):
        (BUILD / "screenshots").mkdir(exist_ok=True)
        assert self.browser.save_screenshot(str(BUILD / "screenshots" / f"{name}.png"))


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    # Chromium's sandbox refuses to run as root.
    for flag in ["--headless=new", "--no-sandbox", "--disable-background-networking"]:
        options.add_argument(flag)
    with webdriver.Chrome(options=options, service=Service(shutil.which("chromedriver"))) as opened:
        yield opened


@pytest.fixture
def page(browser):
    yield Page(browser)
    browser.get("about:blank")
    faults = [line for line in browser.get_log("browser") if line["source"] not in HARMLESS]
    assert not [line for line in faults if not re.search("fetch|timed out", line["message"])]


@pytest.fixture
def serve(start, tmp_path):
    """Starts a daemon, and streams these sources into its first array."""
    with contextlib.ExitStack() as streams:

        def serve_scene(arrays, *sources, extra=()):
            daemon = start(*arrays, outputs=[{"bind": f"ipc://@{tmp_path}"}])
            scene = [word for source in sources for word in ("--source", source)]
            if scene:
                options = ["-c", daemon.config, "--array", arrays[0]["name"], "--rate", 30]
                daemon.stream = streams.enter_context(
                    doactl_running("sim", *options, *scene, *extra)
                )
            return daemon

        yield serve_scene


def array(geometry, **settings):
    return {"name": "mast", "frequency_hz": CARRIER_HZ, "geometry": geometry, **settings}


def has_colour(pixels, colour):
    return np.abs(pixels - colour).max(axis=2) <= 8


def tip_of_curve_deg(page):
    curve = has_colour(page.box("spectrum"), ACCENT)
    return np.argwhere(curve)[0][1] / curve.shape[1] * 180 - 90


def test_a_line_has_a_curve_and_a_waterfall_that_peak_at_its_source(page, serve):
    page.open(serve([ula(name="line", scan={"step_deg": 0.25})], "30,0,10"))
    page.await_sources([30])
    assert page.text("state") == "Live"
    assert re.search(r"σ 0\.0\d+°", page.text("sources"))
    assert "all 8 alive" in page.await_text("health", "alive").string
    page.await_text("traffic", r"frames/s, array\s+[1-9].*\s+latency, median\s+[\d.]+ [µm]?s")

    assert tip_of_curve_deg(page) == pytest.approx(30, abs=1)
    eventually(lambda: page.box("waterfall")[10].sum(axis=1).max() > 500)
    row = page.box("waterfall")[10, :, 0]
    assert row.argmax() / len(row) * 180 - 90 == pytest.approx(30, abs=1)
    page.photograph("line")


def test_a_panel_has_a_heat_map_that_keeps_its_peak_when_thinned(page, serve):
    page.open(serve([array(PANEL, scan={"step_deg": 0.2})], "-40,25,10"))
    page.await_sources([-40, 25])
    blue = page.box("spectrum")[..., 2]
    row, column = np.argwhere(blue == blue.max()).mean(axis=0) / blue.shape
    assert (column * 180 - 90, 90 - row * 180) == pytest.approx((-40, 25), abs=2)
    page.photograph("panel")


def test_a_ring_has_a_polar_plot_with_north_up(page, serve):
    page.open(serve([array(RING, scan={"elevation_deg": 0}, heading_deg=40)], "120,0,10"))
    page.await_sources([120, 280])
    curve = has_colour(page.pixels("spectrum"), ACCENT)
    offsets = np.array(curve.shape) / 2 - np.argwhere(curve)
    up, left = offsets[np.hypot(*offsets.T).argmax()]
    assert np.degrees(np.arctan2(-left, up)) % 360 == pytest.approx(280, abs=3)
    page.photograph("ring")


def test_a_track_runs_straight_down_the_compass_while_the_platform_turns(page, serve):
    ring = array(RING, scan={"elevation_deg": 0}, tracking=True)
    swinging = ["--source", "170,0,5", "--to", "110"]
    daemon = serve([ring], "-40,0,10", extra=["--heading", 50, "--turn", 20, *swinging])
    page.open(daemon)
    page.await_text("sources", r"(?s)T\d.*T\d")

    def trail_deg():
        trail = has_colour(page.box("waterfall"), TRACK)[30:]
        rows, columns = np.nonzero(trail[:, : trail.shape[1] // 2])
        return len(set(rows)) > 20 and list(columns / trail.shape[1] * 360)

    bearings_deg = np.array(eventually(trail_deg))
    page.photograph("tracks")
    assert np.abs(bearings_deg - 90).max() < 2
    assert has_colour(page.box("waterfall"), TRACK)[:20].sum() > 400, "the labels"


def test_a_wideband_array_shows_each_source_at_its_frequency(page, start, tmp_path):
    geometry = {"type": "ula", "elements": 8, "spacing_m": 0.05}
    daemon = start(microphones(geometry=geometry), outputs=[{"bind": f"ipc://@{tmp_path}"}])
    rng, frequencies_hz = np.random.default_rng(0), np.arange(8001)
    samples = 0.003 * rng.normal(size=(8, 16000))
    for azimuth_deg, centre_hz in (-40, 1200), (25, 2800):
        heard = sound(np.arange(8) * 0.05 / 343 * np.sin(np.radians(azimuth_deg)))
        samples += np.fft.irfft(np.fft.rfft(heard) * (np.abs(frequencies_hz - centre_hz) < 300))
    page.open(daemon)
    message = frame(samples, rate_hz=16000, kind="f32")
    shown = "!document.getElementById('bands-card').hidden"
    eventually(lambda: daemon.sender.send(message) or page.evaluate(shown))

    pixels = page.pixels("bands")[MARGINS["top"] : -MARGINS["bottom"], : -MARGINS["right"]]
    pixels = pixels[:, np.argmax((pixels.sum(axis=2) > 0).all(axis=0)) :]
    for azimuth_deg, centre_hz in (-40, 1200), (25, 2800):
        row = pixels[round((3400 - centre_hz - 150) / 2900 * len(pixels))].min(axis=1)
        assert row.argmax() / len(row) * 180 - 90 == pytest.approx(azimuth_deg, abs=4)
    page.photograph("wideband")


SHOW_RESULT = """const [view, done] = arguments;
    Object.defineProperty(document, "hidden", { value: true });
    setTimeout(async () => {
      document.getElementById("bands-card").hidden = false;
      (await import("./panels.js")).showSources(view.result);
      (await import("./bands.js")).drawBands(document.getElementById("bands"), view);
      done();
    }, 1000);"""


def test_a_channel_is_marked_and_named_to_its_own_width(page, serve):
    page.open(serve([ula()]))
    page.await_text("state", "No frames are arriving")
    axis = {"from_deg": -90, "step_deg": 2, "count": 91}
    rows = {"frequencies_hz": [433.5e6 + 12.5e3 * i for i in range(80)], "values_db": [0] * 80 * 91}
    channel = {"azimuth_deg": 45, "frequency_hz": 434_250_000, "bandwidth_hz": 50e3}
    coasting = {"id": 7, "azimuth_deg": -10, "coasting": True}
    view = {
        "spectrum": {"azimuth": axis, "by_frequency": {"axis": axis, **rows}},
        "result": {"sources": [{**channel, "snr_db": 9, "peak_db": 20}], "tracks": [coasting]},
    }
    page.browser.execute_async_script(SHOW_RESULT, view)
    assert re.search(
        r"(?s)434\.25 MHz\s+50 kHz wide.*T7.*-10\.00°\s+coasting", page.text("sources")
    )
    marks = has_colour(page.pixels("bands")[MARGINS["top"] : -MARGINS["bottom"]], SOURCE)
    assert np.median(np.nonzero(marks)[0]) / len(marks) == pytest.approx(1 - 60.5 / 80, abs=0.03)
    page.photograph("channel")


def test_an_upright_line_is_drawn_along_its_elevation(page, serve):
    upright = {"type": "ula", "elements": 8, "spacing_m": 0.5, "axis": "z"}
    page.open(serve([array(upright)], "0,-45,10"))
    page.await_sources([-45])
    assert "azimuth" not in page.text("sources")
    assert tip_of_curve_deg(page) == pytest.approx(-45, abs=1)


def test_a_phone_shows_aliases_without_scrolling_sideways(page, serve):
    line = ula(name="n" * 64, scan={"azimuth_deg": [-100, 260]})
    page.open(serve([line], "30,0,20", "-10,0,5"), PHONE)
    page.await_sources([30], [-10])
    page.await_sources([150], [-170], kind="alias")
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE[0]
    page.photograph("phone")


def test_it_says_when_frames_are_absent_or_bad_and_when_the_daemon_is_gone(page, serve, start):
    daemon = serve([ula()])
    page.open(daemon)
    page.await_text("state", "No frames are arriving")
    eventually(lambda: daemon.sender.send(b"") or "rejected" in page.text("state"))

    samples = ula_samples(20) * (np.arange(8) != 5)[:, None]
    eventually(
        lambda: daemon.sender.send(bundle(samples, range(9))) or page.text("state") == "Live"
    )
    page.await_text("health", "dead: 5")
    page.await_text("state", r"No frames for \d+ s")
    page.photograph("quiet")

    assert daemon.stop() == 0
    page.await_text("state", "doad does not answer")
    again = start(ula(), http=daemon.settings["http"])
    eventually(lambda: again.ask(frame(ula_samples(-50))) and page.text("state") == "Live")
    page.await_sources([-50])


def test_it_follows_a_choice_of_array_and_a_reload(page, serve):
    bow, stern = ula(id=0, name="bow"), ula(id=1, name="stern")
    daemon = serve([bow, stern], "15")
    page.open(daemon)
    page.await_sources([15])
    page.browser.find_element(By.LINK_TEXT, "stern").click()
    page.await_text("state", "No frames are arriving")

    daemon.reload({**bow, "name": "renamed", "conjugate": True})
    page.await_sources([-15])
    assert page.text("arrays") == "renamed"


def test_text_from_the_config_stays_text(page, start):
    endpoint = "ipc://@<img src=x><b>doad"
    daemon = start(ula(), outputs=[{"connect": endpoint, "socket": "push"}])
    daemon.sender.send(bundle(ula_samples(0, snapshots=16), range(3000)))
    page.open(daemon)
    page.await_text("state", re.escape(endpoint))
    assert page.evaluate("document.getElementById('state').childElementCount") == 0
    daemon.kill()
