import numpy as np
import pytest
from pytest import approx

from tests.fmus.objects.scene import LAP, ego_on_ring, ego_straight, trace


@pytest.mark.parametrize(("ego_speed", "speed"), [(20, 0), (10, 30), (20, -20), (0, 20)])
def test_object_reappears_at_the_other_limit_and_is_hidden_for_ten_metres(ego_speed, speed):
    table = {"path": "line", "station": 0.5, "speed_kph": speed * 3.6, "recycle": True}
    time, x, visible = trace(table, 32, "x visible", inputs=ego_straight(ego_speed))
    free = 0.5 + (speed - ego_speed) * time
    assert x - ego_speed * time == approx((free + 200) % 400 - 200)
    assert list(visible) == list((abs(free) < 200) | ((abs(free) - 200) % 400 > 10))
    assert not visible.all()


def test_limits_are_ahead_and_behind_for_an_object_that_points_the_other_way():
    table = {"x": 0.5, "yaw_deg": 180, "speed_kph": 36, "recycle": {"ahead": 100, "behind": 20}}
    time, x = trace(table, 20, "x", inputs=ego_straight(10))
    assert x - 10 * time == approx((0.5 - 20 * time + 20) % 120 - 20)


def test_limits_follow_the_ego_round_a_loop():
    table = {"path": "ring", "station": LAP - 10.5, "recycle": {"ahead": 60, "behind": 40}}
    time, station = trace(table, 40, "station", inputs=ego_on_ring(20))
    assert station - LAP - 20 * time == approx((-10.5 - 20 * time + 40) % 100 - 40, abs=1e-6)


def test_object_is_hidden_in_the_step_of_its_jump_however_long():
    _, x, visible = trace({"speed_kph": 360, "recycle": True}, 3, "x visible", 3, ego_straight(1))
    assert (x[-1], visible[-1]) == (approx(-100), False)


def test_jump_over_a_station_sets_off_no_event():
    table = {"speed_kph": 72, "recycle": True, "events": [{"at_station": -100, "message": 1}]}
    time, message = trace(table, 20, "message", 0.4, ego_straight(1e-3))
    assert time[np.argmax(message)] == approx(15.2)
