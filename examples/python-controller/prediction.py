"""Where a target that closes in will be, if it and the car keep their velocities."""


def time_to_reach(target):
    return target.x / -target.vx


def meets(target, half_width):
    drift = target.vy * time_to_reach(target)
    return target.right_y + drift < half_width and target.left_y + drift > -half_width
