"""The body's pitch or roll on its springs."""

from __future__ import annotations

from math import tau


class BodyMode:
    """A damped oscillator. Its state is given as the steady acceleration that would cause it."""

    def __init__(self, frequency: float, damping: float, acceleration: float) -> None:
        self.stiffness = (tau * frequency) ** 2
        self.damper_time = 2.0 * damping / (tau * frequency)
        self.deflection = acceleration
        self.rate = 0.0
        self.carried = acceleration  # by springs and dampers together: this is what moves load

    def advance(self, acceleration: float, duration: float) -> None:
        self.rate += duration * self.stiffness * (acceleration - self.carried)
        self.deflection += duration * self.rate
        self.carried = self.deflection + self.damper_time * self.rate
