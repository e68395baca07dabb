"""A model with answers that can be worked out by hand, for tests of the FMI layer."""

from enum import IntEnum
from random import Random

from ..fmi.variables import Block, Model, array, input_, output, parameter


class Gear(IntEnum):
    FORWARD = 1
    REVERSE = -1


class Slot(Block):
    number = output(0, "1", "The slot's own number")


class Probe(Model):
    """Moves at a constant speed."""

    speed = parameter(2.0, "m/s", "Speed", 0.0, 50.0)
    gear = parameter(Gear.FORWARD, "1", "Direction")
    label = parameter("plain", "1", "Copied to echo")
    fails_at = parameter(1e6, "s", "Time from which a step fails")
    push = input_(0.0, "m/s", "Added to the speed")
    position = output(0.0, "m", "Distance from the start")
    noise = output(0.0, "1", "A random number")
    ready = output(False, "1", "Whether the last step could use its inputs")
    echo = output("", "1", "The label")
    slot = array(Slot, "slots")

    def start(self, time):
        if self.gear == Gear.REVERSE and self.speed > 10.0:
            raise ValueError("speed is too high for reverse")
        self.random = Random(1)
        self.position = self.gear * self.speed * time
        self.echo = self.label
        for number, slot in enumerate(self.slot, 1):
            slot.number = number

    def step(self, time, duration):
        if time >= self.fails_at:
            raise OverflowError("100%s%n broken, 坏了")
        self.position += (self.gear * self.speed + self.push) * duration
        self.noise = self.random.random()
        self.ready = self.inputs_ready
