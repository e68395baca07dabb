"""What a controller gives. Those that a user's controller lacks stay at 0."""

from ..fmi.variables import Block, output


class ControllerSignals(Block):
    fcw = output(False, "1", "Forward collision warning")
    brake_request = output(0.0, "m/s2", "Deceleration asked for; below 0 counts as 0")
    drive_request = output(0.0, "m/s2", "Acceleration asked for; 0 or below asks for no drive")
    steer_request = output(0.0, "rad", "Road-wheel angle added to the driver's, positive left")
    ldw = output(False, "1", "Lane departure warning")
    bsd_left = output(False, "1", "Blind-spot warning on the left")
    bsd_right = output(False, "1", "Blind-spot warning on the right")
    speed_limit = output(0.0, "m/s", "Speed limit shown to the driver; 0 for none")
    overspeed = output(False, "1", "Overspeed warning")
