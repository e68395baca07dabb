"""ncapsim report"""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument

from orchestrator.cli import options


def report(
    folder: Annotated[Path, Argument(metavar="DIR", help="A results folder.")],
    lang: options.Lang = "en",
    template: options.TemplateFile = None,
) -> None:
    """Write a results folder's report.html again."""
    from orchestrator.report.report import ReportOptions, write_report
    from orchestrator.results.folder import REPORT_FILE, load_results

    chosen = ReportOptions.load(lang, template)
    print_trace_faults(write_report(load_results(folder), folder, chosen))
    print(f"Wrote {folder / REPORT_FILE}")


def print_trace_faults(faults: list[str]) -> None:
    for fault in faults:
        print(f"warning: no plots from {fault}", file=sys.stderr)
