"""The outline of a body in plan."""

from __future__ import annotations

import json
import math
from typing import NamedTuple

from ..signals.objects import ObjectSignals, Shape

Point = tuple[float, float]

MAX_POINTS = 100

# The variables that `outline_of` needs, for `reads(SceneSignals, *OUTLINE_VARIABLES)`.
OUTLINE_VARIABLES = ("obj.shape", "obj.length", "obj.width", "obj.front", "obj.points")


class Outline(NamedTuple):
    """Points about the body's own origin. A circle is one point with a radius."""

    points: tuple[Point, ...]
    closed: bool
    radius: float = 0.0

    @property
    def reach(self) -> float:
        """The distance from the origin to the furthest point."""
        return max(math.hypot(x, y) for x, y in self.points) + self.radius

    def placed(self, x: float, y: float, yaw: float) -> list[Point]:
        cos, sin = math.cos(yaw), math.sin(yaw)
        return [(x + cos * px - sin * py, y + sin * px + cos * py) for px, py in self.points]


def rectangle(length: float, width: float, front: float) -> Outline:
    """Counter-clockwise from the front left corner."""
    rear, left = front - length, width / 2
    return Outline(((front, left), (rear, left), (rear, -left), (front, -left)), closed=True)


def outline_of(body: ObjectSignals) -> Outline:
    if body.shape == Shape.RECTANGLE:
        return rectangle(body.length, body.width, body.front)
    if body.shape == Shape.CIRCLE:
        return Outline(((0.0, 0.0),), closed=True, radius=body.width / 2)
    if body.shape == Shape.SEGMENT:  # across the body, facing along its x axis
        return Outline(((0.0, body.width / 2), (0.0, -body.width / 2)), closed=False)
    closed = body.shape == Shape.POLYGON
    try:
        points = tuple((float(x), float(y)) for x, y in json.loads(body.points or "[]"))
    except (TypeError, ValueError, RecursionError) as error:
        raise ValueError(f"points must be a JSON list of [x, y] pairs: {error}") from None
    if not all(math.isfinite(x + y) for x, y in points):
        raise ValueError("points must be finite")
    least = 3 if closed else 2
    if not least <= len(points) <= MAX_POINTS:
        shape = Shape(body.shape).name.lower()
        raise ValueError(f"points: a {shape} needs from {least} to {MAX_POINTS}, not {len(points)}")
    return Outline(points, closed)
