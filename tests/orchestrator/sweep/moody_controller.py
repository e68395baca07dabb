"""A controller FMU that brakes as hard as it is told, and misbehaves on request."""

import ctypes
import errno
import faulthandler
import os
import signal
import time
from pathlib import Path

from pythonfmu import Fmi2Causality, Fmi2Slave, Fmi2Variability, Real, String

FIXED = {"causality": Fmi2Causality.parameter, "variability": Fmi2Variability.fixed}


class MoodyController(Fmi2Slave):
    def __init__(self, **kwargs):
        super().__init__(**kwargs)
        self.braking = self.brake_request = 0.0
        self.mood, self.marker = "calm", ""
        self.register_variable(Real("braking", **FIXED))
        self.register_variable(String("mood", **FIXED))
        self.register_variable(String("marker", **FIXED))
        self.register_variable(Real("brake_request", causality=Fmi2Causality.output))

    def do_step(self, current_time, step_size):
        self.brake_request = self.braking
        if self.mood == "crash":
            faulthandler.disable()  # pytest's, which would print the stack
            ctypes.string_at(0)
        elif self.mood == "hang":
            time.sleep(600)
        elif self.mood == "cross":
            raise ValueError(f"fault in {__file__}")
        elif self.mood == "needs room" and not Path(self.marker).exists():
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        elif self.mood == "chatty":
            print("not a pickle", flush=True)
        elif self.mood == "killed once" and not Path(self.marker).exists():
            Path(self.marker).touch()
            os.kill(os.getpid(), signal.SIGKILL)
        elif self.mood == "wait":
            while not Path(self.marker).exists():
                time.sleep(0.01)
        return True
