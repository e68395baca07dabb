"""Writes what follows from runs.csv: the suite's totals, the boundaries and the report."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from orchestrator.files import write_text
from orchestrator.protocol.suite import Suite
from orchestrator.protocol.totals import total
from orchestrator.report.language import Language
from orchestrator.report.page import render_page
from orchestrator.results.folder import REPORT_FILE
from orchestrator.sweep import views
from orchestrator.sweep.folder import BOUNDARIES_FILE, TOTALS_FILE, State, load_state
from orchestrator.sweep.outcomes import Outcomes, number
from orchestrator.sweep.preparation import Prepared
from orchestrator.sweep.schedule import Schedule
from orchestrator.sweep.search import Found
from orchestrator.sweep.summary import SweepSummary, summarise
from orchestrator.sweep.table import Cell, run_result, write_table

TEMPLATE = Path(__file__).parent / "page" / "sweep.html"


def finish(prepared: Prepared, folder: Path, language: Language) -> SweepSummary:
    state = prepared.state
    if suite := prepared.whole_suite:
        write_table(folder / TOTALS_FILE, _totals(suite, state, folder))
    summary = _report(state, folder, language)
    if state.design.sweep.boundary:
        write_table(folder / BOUNDARIES_FILE, _boundaries(state, summary.boundaries))
    return summary


def rebuild(folder: Path, language: Language) -> SweepSummary:
    """The report, from the folder alone. The sweep need not have finished."""
    return _report(load_state(folder), folder, language)


def _totals(suite: Suite, state: State, folder: Path) -> Iterator[list[Cell]]:
    """With an invalid or failed run among them, a sample's tests have no total."""
    sweep = state.design.sweep
    # A draw within the tolerances differs from test to test.
    shared = [*sweep.grid, *(name for name, drawn in sweep.random.items() if not drawn.tolerance)]
    yield ["first_row", "sample", *shared, "points", "max_points"]
    done = state.table(folder).replay(Schedule(state.design))
    while tests := list(islice(done, len(suite.tests))):
        totals, first = total(suite, [run_result(record, state.measures) for _, record in tests]), tests[0][0]
        points = totals.points if totals.complete else None
        yield [first.number, first.sample, *map(first.inputs.get, shared), points, totals.assessable_points]


def _boundaries(state: State, findings: list[Found]) -> Iterator[list[Cell]]:
    held = state.design.sweep.varied[:-1]
    yield ["test", "sample", *held, *Found._fields[1:]]
    for found in findings:
        yield [found.point.test.id, found.point.sample, *map(found.point.inputs.get, held), *found[1:]]


def _report(state: State, folder: Path, language: Language) -> SweepSummary:
    outcomes = Outcomes(folder, state)
    summary = summarise(state.design, outcomes)
    context = {
        "state": state,
        "design": state.design,
        "sweep": state.design.sweep,
        "outcomes": outcomes,
        "summary": summary,
        "views": views,
        "label": views.label,
        "number": number,
    }
    write_text(folder / REPORT_FILE, render_page(TEMPLATE, language, context))
    return summary
