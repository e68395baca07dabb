"""A controller with names, scales and signs of its own, for tests of exports."""

from ..fmi.variables import Model, input_, output, parameter


class Brakes(Model):
    """Brakes in proportion to the speed once something is near."""

    near = parameter(5.0, "m", "Distance at which it brakes")
    speed = input_(0.0, "m/s", "Speed")
    distance = input_(0.0, "m", "Distance ahead; 0 or less for nothing")
    acceleration = output(0.0, "m/s2", "Acceleration asked for")
    braking = output(0.0, "1", "1 while it brakes")

    def start(self, time):
        self.acceleration = self.braking = 0.0

    def step(self, time, duration):
        self.braking = float(0.0 < self.distance < self.near)
        self.acceleration = -0.1 * self.speed * self.braking
