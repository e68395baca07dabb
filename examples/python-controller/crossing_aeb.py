"""An FCW and AEB that also brakes for people who are about to cross. It imports a module beside it.

ncapsim run cncap2021/ped --controller examples/python-controller/crossing_aeb.py --out out
"""

from prediction import meets, time_to_reach


class CrossingAeb:
    """Warns and brakes for whatever will be in its path when it gets there."""

    warning_ttc = 2.4
    deceleration = 9.0
    reaction_time = 0.6  # the sensor's latency, and the brake's delay and build-up
    spare_gap = 1.0
    side_margin = 0.3

    def step(self, car):
        half_width = car.ego.width / 2 + self.side_margin
        closing = [target for target in car.radar.detections if target.vx < 0]
        threats = [target for target in closing if meets(target, half_width)]
        self.fcw = any(time_to_reach(target) < self.warning_ttc for target in threats)
        if any(target.x < self.stopping_distance(-target.vx) for target in threats):
            self.brake_request = self.deceleration
        elif not closing:
            self.brake_request = 0.0

    def stopping_distance(self, speed):
        return self.spare_gap + speed * self.reaction_time + speed**2 / (2 * self.deceleration)
