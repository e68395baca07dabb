"""The gap between the ego and an object, bumper to bumper."""

from __future__ import annotations

import math
from typing import NamedTuple

from ..geometry.outline import OUTLINE_VARIABLES, Outline, outline_of, rectangle
from ..signals.ego import EgoSignals
from ..signals.objects import ObjectSignals

# For `reads(EgoSignals, *EGO_VARIABLES)` and `reads(SceneSignals, *OBJECT_VARIABLES)`.
EGO_VARIABLES = ("x", "y", "yaw", "vx", "length", "width", "front")
OBJECT_VARIABLES = (*OUTLINE_VARIABLES, "obj.x", "obj.y", "obj.yaw", "obj.vx", "obj.vy", "obj.visible")


class Gaps(NamedTuple):
    """Distances in the ego's direction of travel. How far apart the two are sideways plays no part."""

    ahead: float  # from the ego's nose to the object's near end; above 0 when the object is wholly ahead
    behind: float  # from the ego's tail to the object's far end; below 0 when it is wholly behind
    rate: float  # of both


class Approach:
    def __init__(self, ego: EgoSignals, body: ObjectSignals, path: object = None) -> None:
        self.ego, self.body = ego, body
        self._ego_outline = rectangle(ego.length, ego.width, ego.front)
        self._outline = outline_of(body)

    def gaps(self) -> Gaps:
        ego, body = self.ego, self.body
        cos, sin = math.cos(ego.yaw), math.sin(ego.yaw)
        apart = cos * (body.x - ego.x) + sin * (body.y - ego.y)
        near, far = _extent(self._outline, body.yaw - ego.yaw)
        rate = cos * body.vx + sin * body.vy - ego.vx
        return Gaps(apart + near - ego.front, apart + far - ego.front + ego.length, rate)


def _extent(outline: Outline, heading: float) -> tuple[float, float]:
    cos, sin = math.cos(heading), math.sin(heading)
    along = [cos * x - sin * y for x, y in outline.points]
    return min(along) - outline.radius, max(along) + outline.radius
