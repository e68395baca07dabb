// Points are [x, y] and poses are {x, y, yaw}, in metres and radians, with y to the left.

function placed({ x, y, yaw }, [ahead, left]) {
  const [cos, sin] = [Math.cos(yaw), Math.sin(yaw)];
  return [x + cos * ahead - sin * left, y + sin * ahead + cos * left];
}

function polar(distance, bearing) {
  return [distance * Math.cos(bearing), distance * Math.sin(bearing)];
}

function boundsOf(points) {
  const bounds = { left: Infinity, right: -Infinity, bottom: Infinity, top: -Infinity };
  for (const [x, y] of points) {
    bounds.left = Math.min(bounds.left, x);
    bounds.right = Math.max(bounds.right, x);
    bounds.bottom = Math.min(bounds.bottom, y);
    bounds.top = Math.max(bounds.top, y);
  }
  return bounds;
}

/** An outline's corners about its own origin; for a circle, points on it. */
function cornersOf({ points, radius }) {
  return radius ? Array.from({ length: 24 }, (_, index) => polar(radius, (index * Math.PI) / 12)) : points;
}

function segmentsCross(a, b, c, d) {
  const side = ([px, py], [qx, qy], [rx, ry]) => (qx - px) * (ry - py) - (qy - py) * (rx - px);
  return side(a, b, c) * side(a, b, d) < 0 && side(c, d, a) * side(c, d, b) < 0;
}

function crossesOutline(from, to, corners, closed) {
  return corners.some((corner, index) => (closed || index > 0) && segmentsCross(from, to, corners.at(index - 1), corner));
}

function isInBeam(pose, { right, left, range }, [x, y], reach) {
  const turn = Math.atan2(y - pose.y, x - pose.x) - pose.yaw - right;
  const fromRight = turn - 2 * Math.PI * Math.floor(turn / (2 * Math.PI));
  return fromRight <= left - right && Math.hypot(x - pose.x, y - pose.y) <= Math.min(range, reach);
}

function pathThrough(points, closed = false) {
  return `M${points.join("L")}${closed ? "Z" : ""}`;
}

function beamPath({ right, left, range }) {
  const arc = Array.from({ length: 91 }, (_, index) => polar(range, right + ((left - right) * index) / 90));
  return pathThrough([[0, 0], ...arc], true);
}
