// The spectrum of one frame: a heat map for two angles, and a curve or a polar plot for one.

import { angleAt, angleScale, begin, colour, drawAxes, drawCells, drawSources, scale, stroke } from "./plot.js";
import { drawPolar } from "./polar.js";

// The angle that runs across the plots.
export const mainAngle = (spectrum) => (spectrum.azimuth.count > 1 ? "azimuth" : "elevation");

const pixelsOf = (map, degrees = 0) => map.at(degrees) - map.at(0);

function drawHeatMap(plot, { azimuth, elevation, values_db }, sources, ceilingDb) {
  const { pen, box } = plot;
  const across = angleScale(azimuth, box.left, box.right);
  const up = angleScale(elevation, box.bottom, box.top);
  const rows = elevation.count;
  drawCells(plot, azimuth.count, rows, (column, row) => values_db[(column + 1) * rows - 1 - row] / ceilingDb);
  drawAxes(plot, across, up, `azimuth across, elevation up, white at ${ceilingDb} dB`, 0.12);
  drawSources(pen, sources, (direction, _, shift) => [
    across.place(direction.azimuth_deg) + pixelsOf(across, shift.azimuth),
    up.place(direction.elevation_deg) + pixelsOf(up, shift.elevation),
  ]);
}

function drawCurve(plot, spectrum, sources, ceilingDb) {
  const { pen, box } = plot;
  const angle = mainAngle(spectrum);
  const across = angleScale(spectrum[angle], box.left, box.right);
  const up = { ...scale(0, ceilingDb, box.bottom, box.top), name: (level) => `${level}` };
  drawAxes(plot, across, up, `${angle} across, dB up`, 0.16);
  const points = spectrum.values_db.map((level, i) => [across.at(angleAt(spectrum[angle], i)), up.at(level)]);
  stroke(pen, points, "accent", 2);
  pen.lineTo(points.at(-1)[0], box.bottom);
  pen.lineTo(points[0][0], box.bottom);
  pen.fillStyle = `${colour("accent")}26`;
  pen.fill();
  drawSources(pen, sources, (direction, source, shift) => [
    across.place(direction[`${angle}_deg`]) + pixelsOf(across, shift[angle]),
    up.at(Math.min(source.peak_db, ceilingDb)),
  ]);
}

function chooseDrawing({ azimuth, elevation }) {
  if (azimuth.count > 1 && elevation.count > 1) return drawHeatMap;
  return azimuth.count * azimuth.step_deg > 270 ? drawPolar : drawCurve;
}

export function drawSpectrum(canvas, view, ceilingDb) {
  const plot = begin(canvas);
  if (!view.spectrum) return;
  chooseDrawing(view.spectrum)(plot, view.spectrum, view.result.sources, ceilingDb);
}
