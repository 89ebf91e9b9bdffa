// A wideband frame's spectrum at each frequency, with each source at its own.

import { angleScale, begin, drawAxes, drawCells, drawSources, hertz, scale, stroke } from "./plot.js";
import { mainAngle } from "./spectrum.js";

const LEAST_CEILING_DB = 10;

// The rows need not be evenly spaced, since a list of bands leaves gaps.
function rowOf(frequencies, wanted) {
  const distance = (row) => Math.abs(frequencies[row] - wanted);
  return frequencies.reduce((best, _, row) => (distance(row) < distance(best) ? row : best), 0);
}

export function drawBands(canvas, { spectrum, result }) {
  const { axis, frequencies_hz: frequencies, values_db: levels } = spectrum.by_frequency;
  const plot = begin(canvas);
  const { pen, box } = plot;
  const angle = mainAngle(spectrum), rows = frequencies.length;
  const span = Math.max(...frequencies) - Math.min(...frequencies);
  const digits = Math.min(Math.ceil(Math.log10(Math.max(...frequencies) / span)) + 2, 10);
  const name = (row) => hertz(frequencies[row], digits);
  box.left = 12 + Math.max(...frequencies.map((_, row) => pen.measureText(name(row)).width));
  const across = angleScale(axis, box.left, box.right);
  const up = { ...scale(-0.5, rows - 0.5, box.bottom, box.top), name, leastStep: 1 };
  const ceilingDb = levels.reduce((a, b) => Math.max(a, b), LEAST_CEILING_DB);
  drawCells(plot, axis.count, rows, (column, row) => levels[(rows - 1 - row) * axis.count + column] / ceilingDb);
  drawAxes(plot, across, up, `${angle} across, white at ${Math.round(ceilingDb)} dB`, 0.12);

  const sources = result.sources.filter((source) => "frequency_hz" in source);
  const height = (source, share) => up.at(rowOf(frequencies, source.frequency_hz + share * (source.bandwidth_hz ?? 0)));
  for (const source of sources) {
    const x = across.place(source[`${angle}_deg`]);
    for (const end of [-0.5, 0.5]) stroke(pen, [[x - 6, height(source, end)], [x + 6, height(source, end)]], "source", 2);
  }
  drawSources(pen, sources, (direction, source) => [across.place(direction[`${angle}_deg`]), height(source, 0)]);
}
