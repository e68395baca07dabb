import pytest

from tests.fmus.monitor.runs import KPH, driving, during, play, requests, steady

QUIET = {"rule": "false_activation", "duration": 6.0}
WARNINGS = ("fcw", "ldw", "bsd_left", "bsd_right", "overspeed")
EGO, PARKED = driving(40 * KPH), steady(40.0, 3.0)


def test_a_quiet_drive_passes():
    run = play(QUIET, EGO, PARKED, during("controller.brake_request", -1.0), step=0.1)
    assert (run["valid"], run["score"], run["t_end"]) == (True, 1, 6.0)


@pytest.mark.parametrize(
    "action", [requests(2.0), *(during(f"controller.{name}", True, 2.0) for name in WARNINGS)]
)
def test_any_warning_or_braking_fails_at_once(action):
    run = play(QUIET, EGO, PARKED, action, step=0.1)
    assert (run["valid"], run["score"], run["t_end"]) == (True, 0, 2.0)
    assert "at 2.00 s" in run["message"]


@pytest.mark.parametrize(
    ("ego", "other", "words"),
    [
        (EGO, steady(40.0), "hit object 1"),
        (EGO, steady(200.0), "no object came"),
        (driving(5.0), PARKED, "speed"),
    ],
)
def test_a_drive_that_is_not_the_test_is_invalid(ego, other, words):
    run = play(QUIET, ego, other, step=0.1)
    assert (run["valid"], run["score"]) == (False, 0)
    assert words in run["message"]
