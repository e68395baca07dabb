"""Tries a guest in the first moments of one protocol test, in a worker."""

from dataclasses import replace

from orchestrator.batch.planner import Planner
from orchestrator.batch.request import Request
from orchestrator.batch.workers import Workers
from orchestrator.guests.guest import Guest

SUITE = "cncap2021"
DURATION = 1.0


def trial(guest: Guest, workers: Workers) -> str | None:
    """Why it failed, if it did."""
    planner = Planner(Request(source=SUITE, settings={"monitor.duration": DURATION}))
    # A protocol test has no object that can be fed, and may not wire this sensor.
    tried = replace(guest, feeds=(), asks_for=(*guest.asks_for, guest.instance))
    planner.setup = replace(planner.setup, guests=(tried,))
    case = planner.cases[0]
    with workers:
        ((_, result),) = workers.run([planner.job(case, planner.plan(case))])
    return result.message if result.status == "error" else None
