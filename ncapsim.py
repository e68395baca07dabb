"""Simulated C-NCAP active-safety tests, run and scored through standard FMUs. See docs/running.md."""

from fmus import __version__
from orchestrator.api import build, list_tests, run, sweep
from orchestrator.errors import FmuError, InputError
from orchestrator.results.folder import Results, load_results
from orchestrator.results.run import RunResult
from orchestrator.results.trace import read_trace
from orchestrator.testing import FmuUnderTest

__all__ = [
    "FmuError",
    "FmuUnderTest",
    "InputError",
    "Results",
    "RunResult",
    "__version__",
    "build",
    "list_tests",
    "load_results",
    "read_trace",
    "run",
    "sweep",
]

if __name__ == "__main__":
    from orchestrator.cli.main import main

    main()
