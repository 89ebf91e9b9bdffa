// The last half minute of spectra and tracks, a row to each tenth of a second. With a heading it runs
// along the compass, so that a source stays in its place while the platform turns.

import { angleAt, angleScale, bearingName, begin, drawAxes, drawCells, scale } from "./plot.js";
import { mainAngle } from "./spectrum.js";
import { drawTrails } from "./trails.js";

const SPAN_S = 30, ROWS = 300, ROW_MS = (1000 * SPAN_S) / ROWS;
const COMPASS = { from_deg: 0.25, step_deg: 0.5, count: 720 };

// The highest level along the main angle, over all of the other.
function profileOf(spectrum) {
  const profile = new Float32Array(spectrum[mainAngle(spectrum)].count);
  const depth = spectrum.values_db.length / profile.length;
  spectrum.values_db.forEach((level, i) => {
    const column = Math.floor(i / depth);
    profile[column] = Math.max(profile[column], level);
  });
  return profile;
}

// NaN where the scan does not look.
function compassProfileOf(spectrum) {
  const { azimuth, heading_deg: heading } = spectrum;
  const profile = new Float32Array(COMPASS.count).fill(NaN);
  profileOf(spectrum).forEach((level, i) => {
    const [first, last] = [0.5, -0.5].map((edge) => Math.floor((heading - angleAt(azimuth, i + edge)) / COMPASS.step_deg));
    for (let cell = first; cell <= last; cell++) {
      const column = ((cell % COMPASS.count) + COMPASS.count) % COMPASS.count;
      if (!(profile[column] > level)) profile[column] = level;
    }
  });
  return profile;
}

export class Waterfall {
  rows = []; // newest first; a gap for a time with no frames

  // `view` is what holds now, or empty while nothing arrives.
  advance(nowMs, { spectrum, result }) {
    const tick = Math.floor(nowMs / ROW_MS);
    const missed = Math.min(tick - (this.tick ?? tick - 1), ROWS);
    this.tick = tick;
    if (spectrum) this.adoptAxis(spectrum);
    const row = spectrum && {
      levels: this.angle === "bearing" ? compassProfileOf(spectrum) : profileOf(spectrum),
      tracks: result.tracks?.filter((track) => `${this.angle}_deg` in track),
    };
    // A few missed rows are a slow request. Many are a time when the page was hidden.
    const fresh = Array.from({ length: missed }, (_, i) => (i < 10 ? row : null));
    this.rows = [...fresh, ...this.rows].slice(0, ROWS);
  }

  adoptAxis(spectrum) {
    const onCompass = mainAngle(spectrum) === "azimuth" && "heading_deg" in spectrum;
    const angle = onCompass ? "bearing" : mainAngle(spectrum), axis = onCompass ? COMPASS : spectrum[angle];
    if (JSON.stringify([angle, axis]) !== JSON.stringify([this.angle, this.axis])) this.rows = [];
    Object.assign(this, { angle, axis });
  }

  draw(canvas, ceilingDb) {
    const plot = begin(canvas);
    if (!this.axis) return;
    const { box } = plot;
    const across = angleScale(this.axis, box.left, box.right);
    if (this.angle === "bearing") across.name = bearingName;
    const down = { ...scale(0, SPAN_S, box.top, box.bottom), name: (age) => (age ? `-${age} s` : "now") };
    drawCells(plot, this.axis.count, ROWS, (column, row) => this.rows[row]?.levels[column] / ceilingDb);
    drawAxes(plot, across, down, this.angle, 0.12);
    drawTrails(plot, this.rows, (direction, age) => ({
      x: across.place(direction[`${this.angle}_deg`]),
      y: down.at(((age + 0.5) * SPAN_S) / ROWS),
    }));
  }
}
