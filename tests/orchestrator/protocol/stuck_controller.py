"""A controller FMU that holds its outputs at whatever its parameters say."""

from pythonfmu import Boolean, Fmi2Causality, Fmi2Slave, Fmi2Variability, Real

WARNINGS = ("fcw", "ldw", "bsd_left", "bsd_right", "overspeed")


class StuckController(Fmi2Slave):
    def __init__(self, **kwargs):
        super().__init__(**kwargs)
        self.warns = self.braking = 0.0
        self.brake_request = self.speed_limit = 0.0
        for name in ("warns", "braking"):
            self.register_variable(
                Real(name, causality=Fmi2Causality.parameter, variability=Fmi2Variability.fixed)
            )
        for name in ("brake_request", "speed_limit"):
            self.register_variable(Real(name, causality=Fmi2Causality.output))
        for name in WARNINGS:
            setattr(self, name, False)
            self.register_variable(
                Boolean(name, causality=Fmi2Causality.output, variability=Fmi2Variability.discrete)
            )

    def do_step(self, current_time, step_size):
        self.brake_request = self.braking
        self.speed_limit = self.warns * 40 / 3.6
        for name in WARNINGS:
            setattr(self, name, bool(self.warns))
        return True
