// A spectrum around the circle, as seen from above with north at the top, or without a heading +x.

import { angleAt, bearingName, colour, drawSources, stroke, wrapped, write } from "./plot.js";

const HUB_SHARE = 0.15; // of the radius, so that the floor is a circle and not a dot

function drawDial(pen, at, ceilingDb, headingDeg) {
  const name = (degrees) => (headingDeg === undefined ? `${wrapped(degrees)}°` : bearingName((360 - degrees) % 360));
  for (let level = 0; level <= ceilingDb; level += 10) {
    stroke(pen, Array.from({ length: 121 }, (_, i) => at(3 * i, level)), "line");
  }
  for (let degrees = 0; degrees < 360; degrees += 30) {
    stroke(pen, [at(degrees, 0), at(degrees, ceilingDb)], "line");
    const hidden = Math.abs(wrapped(degrees + headingDeg)) < 10;
    if (!hidden) write(pen, name(degrees), ...at(degrees, ceilingDb, 19));
  }
  if (headingDeg !== undefined) write(pen, "+x", ...at(-headingDeg, ceilingDb, 19), "center", "text");
}

export function drawPolar({ pen, width, height }, { azimuth, values_db, heading_deg: headingDeg }, sources, ceilingDb) {
  const radius = Math.min(width / 2 - 38, height / 2 - 28);
  const at = (degrees, levelDb, margin = 0) => {
    const reach = radius * (HUB_SHARE + (1 - HUB_SHARE) * Math.min(levelDb / ceilingDb, 1)) + margin;
    const radians = (degrees * Math.PI) / 180;
    return [width / 2 - reach * Math.sin(radians), height / 2 - reach * Math.cos(radians)];
  };
  drawDial(pen, at, ceilingDb, headingDeg);
  write(pen, `rim at ${ceilingDb} dB`, 0, height - 8, "left");
  const points = values_db.map((level, i) => at(angleAt(azimuth, i) - (headingDeg ?? 0), level));
  const isClosed = (azimuth.count + 0.5) * azimuth.step_deg >= 360;
  stroke(pen, isClosed ? [...points, points[0]] : points, "accent", 2);
  pen.fillStyle = `${colour("accent")}26`;
  pen.fill();
  const turnOf = ({ azimuth_deg, bearing_deg }) => (bearing_deg === undefined ? azimuth_deg : -bearing_deg);
  drawSources(pen, sources, (direction, source, shift) =>
    at(turnOf(direction) + (shift.azimuth ?? 0), source.peak_db));
}
