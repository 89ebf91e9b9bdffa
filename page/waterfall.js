// The last half minute of spectra, a row to each tenth of a second.

import { angleScale, begin, drawAxes, drawCells, scale } from "./plot.js";
import { mainAngle } from "./spectrum.js";

const SPAN_S = 30, ROWS = 300, ROW_MS = (1000 * SPAN_S) / ROWS;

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

export class Waterfall {
  rows = []; // newest first; a gap for a time with no frames

  // `spectrum` is what holds now, or null while nothing arrives.
  advance(nowMs, spectrum) {
    const tick = Math.floor(nowMs / ROW_MS);
    const missed = Math.min(tick - (this.tick ?? tick - 1), ROWS);
    this.tick = tick;
    if (spectrum) this.adoptAxis(spectrum);
    const row = spectrum && profileOf(spectrum);
    // A few missed rows are a slow request. Many are a time when the page was hidden.
    const fresh = Array.from({ length: missed }, (_, i) => (i < 10 ? row : null));
    this.rows = [...fresh, ...this.rows].slice(0, ROWS);
  }

  adoptAxis(spectrum) {
    const angle = mainAngle(spectrum);
    if (JSON.stringify([angle, spectrum[angle]]) !== JSON.stringify([this.angle, this.axis])) this.rows = [];
    Object.assign(this, { angle, axis: spectrum[angle] });
  }

  draw(canvas, ceilingDb) {
    const plot = begin(canvas);
    if (!this.axis) return;
    const { box } = plot;
    const across = angleScale(this.axis, box.left, box.right);
    const down = { ...scale(0, SPAN_S, box.top, box.bottom), name: (age) => (age ? `-${age} s` : "now") };
    drawCells(plot, this.axis.count, ROWS, (column, row) => this.rows[row]?.[column] / ceilingDb);
    drawAxes(plot, across, down, this.angle, 0.12);
  }
}
