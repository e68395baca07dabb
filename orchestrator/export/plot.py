"""A run's plots as an image file, with its events marked."""

import textwrap
import warnings
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fmus.monitor.figures import KPH, NONE
from fmus.monitor.variables import RuleName
from orchestrator.errors import InputError, unknown
from orchestrator.export.spreadsheets import printable
from orchestrator.export.traces import trace_of, unit_of
from orchestrator.extras import require
from orchestrator.files import replacing
from orchestrator.results.folder import Results
from orchestrator.results.run import RunResult
from orchestrator.results.trace import Trace

FORMATS = (".png", ".svg", ".pdf")
MAX_ADDED_SIGNALS = 12
WIDTH, PANEL_HEIGHT, HEADING_HEIGHT, DOTS_PER_INCH = 10.0, 1.75, 1.2, 150  # inches
HEADING_WIDTH = 120  # characters
LONGEST_TTC_SHOWN = 8.0
LINE_STYLES = ("-", "--", ":", "-.")
FONT = "DejaVu Sans"  # it comes with matplotlib
CHINESE_FONTS = (
    *("Microsoft YaHei", "SimHei", "PingFang SC", "Hiragino Sans GB", "Source Han Sans SC"),
    *("Noto Sans CJK SC", "Noto Sans CJK JP", "Noto Sans SC", "WenQuanYi Zen Hei", "WenQuanYi Micro Hei"),
)
EVENTS = {
    "t0": ("T0", "#666666"),
    "t_fcw": ("T_FCW", "#b8860b"),
    "t_warning": ("warning", "#b8860b"),
    "t_aeb": ("T_AEB", "#7b3294"),
    "t_contact": ("contact", "#c00000"),
}


class Curve(NamedTuple):
    label: str
    signal: str
    factor: float = 1.0


class Panel(NamedTuple):
    label: str
    curves: tuple[Curve, ...]
    limit: str = ""  # a parameter that is drawn as a line
    is_on_or_off: bool = False


CAR_SPEED = Curve("car", "ego.vx", 1 / KPH)
SPEEDS = Panel("Speed, km/h", (CAR_SPEED, Curve("target", "objects.obj[1].speed", 1 / KPH)))
GAP = Panel("Gap, m", (Curve("gap", "monitor.gap"),))
DECELERATIONS = (
    Curve("actual", "ego.ax", -1.0),
    Curve("requested", "controller.brake_request"),
    Curve("robot", "driver.brake"),
)
COLLISION = (
    SPEEDS,
    GAP,
    Panel("TTC, s", (Curve("TTC", "monitor.ttc"),)),
    Panel("Deceleration, m/s²", DECELERATIONS),
)
LANE = (
    Panel(
        "Tyre past the line, m", (Curve("excursion", "monitor.line_excursion"),), "monitor.lane.max_excursion"
    ),
    Panel(
        "Road-wheel angle, °",
        (
            Curve("actual", "ego.steer", 180 / np.pi),
            Curve("requested", "controller.steer_request", 180 / np.pi),
        ),
    ),
    Panel("Warning", (Curve("lane warning", "controller.ldw"),), is_on_or_off=True),
    SPEEDS,
)
SIGN = (
    Panel("Speed, km/h", (CAR_SPEED, Curve("limit shown", "controller.speed_limit", 1 / KPH))),
    Panel("Gap to the sign, m", GAP.curves),
    Panel("Warning", (Curve("overspeed", "controller.overspeed"),), is_on_or_off=True),
)
WARNINGS_AT_THE_SIDE = (
    Curve("due", "monitor.warning_due"),
    Curve("forbidden", "monitor.warning_forbidden"),
    Curve("left warning", "controller.bsd_left"),
    Curve("right warning", "controller.bsd_right"),
)
PANELS = {
    RuleName.LKA: LANE,
    RuleName.LDW: LANE,
    RuleName.SAS_RECOGNITION: SIGN,
    RuleName.SAS_OVERSPEED: SIGN,
    RuleName.BSD: (Panel("Warning", WARNINGS_AT_THE_SIDE, is_on_or_off=True), GAP, SPEEDS),
}


def write_plot(results: Results, run: RunResult, folder: Path, added: list[str], out: Path) -> str | None:
    """`added` names further signals to plot. Gives a note if the fonts lack some of the characters."""
    if out.suffix.lower() not in FORMATS:
        raise InputError(f"{out}: the name must end in one of {', '.join(FORMATS)}")
    require("matplotlib", "plot", "plotting")
    from matplotlib import rc_context

    trace = trace_of(folder, run)
    panels, heading, fonts = _panels(results, run, trace, added), _heading(run), _fonts()
    texts: Any = {
        "font.family": list(fonts),
        "font.size": 9,
        "text.parse_math": False,
        "svg.fonttype": "none",
    }
    with rc_context(texts), warnings.catch_warnings(), replacing(out) as partial:
        warnings.filterwarnings("ignore", "Glyph .* missing")
        _figure(run, trace, panels, heading).savefig(
            partial, format=out.suffix.lower()[1:], dpi=DOTS_PER_INCH
        )
    drawable = set().union(*fonts.values())
    lacking = "".join(
        dict.fromkeys(c for c in heading + "".join(added) if ord(c) not in drawable and not c.isspace())
    )
    if not lacking or out.suffix.lower() == ".svg":  # whose viewer chooses the fonts
        return None
    return f"no font here has {lacking[:20]}, so boxes are drawn; install Noto Sans CJK SC, or export to .svg"


def _fonts() -> dict[str, set[int]]:
    """The installed ones, each with the characters that it has."""
    from matplotlib.font_manager import fontManager, get_font

    files = {font.name: font.fname for font in fontManager.ttflist}
    names = [FONT, *[name for name in CHINESE_FONTS if name in files][:1]]
    return {name: set(get_font(fontManager.findfont(name)).get_charmap()) for name in names}


def _panels(results: Results, run: RunResult, trace: Trace, added: list[str]) -> list[Panel]:
    if len(added) > MAX_ADDED_SIGNALS:
        raise InputError(f"--signal: at most {MAX_ADDED_SIGNALS} can be added")
    panels = list(PANELS.get(RuleName(int(run.parameters.get("monitor.rule", 0))), COLLISION))
    for name in added:
        if name not in trace:
            raise InputError(f"--signal: {unknown('signal', name, trace)}")
        panels.append(Panel(unit_of(results, run, name), (Curve(name, name),)))
    present = (panel._replace(curves=tuple(c for c in panel.curves if c.signal in trace)) for panel in panels)
    return [panel for panel in present if panel.curves]


def _heading(run: RunResult) -> str:
    outcome = run.status if run.score is None else f"score {run.score:.3f}"
    lines = (
        f"{run.id}: {run.title}".removesuffix(": "),
        ": ".join(filter(None, (outcome, run.message or run.verdict))),
    )
    return "\n".join(textwrap.fill(printable(line), HEADING_WIDTH, max_lines=2) for line in lines)


def _series(trace: Trace, curve: Curve) -> tuple[NDArray[Any], NDArray[Any]]:
    times, values = trace["time"], trace[curve.signal]
    if curve.signal.startswith("monitor."):
        # The monitor's output in a row judges the row before it.
        times, values = times[:-1], values[1:]
    if curve.signal in ("monitor.gap", "monitor.ttc"):
        hidden = (values == NONE) | ((values > LONGEST_TTC_SHOWN) & (curve.signal == "monitor.ttc"))
        values = np.where(hidden, np.nan, values)
    return times, values * curve.factor


def _figure(run: RunResult, trace: Trace, panels: list[Panel], heading: str) -> Any:
    from matplotlib.figure import Figure

    figure = Figure((WIDTH, HEADING_HEIGHT + PANEL_HEIGHT * len(panels)), layout="constrained")
    figure.suptitle(heading, x=0.01, ha="left", fontsize=10)
    column = figure.subplots(len(panels), sharex=True, squeeze=False)[:, 0]
    events = [(*look, time) for name, look in EVENTS.items() if (time := run.measures.get(name)) is not None]
    for axes, panel in zip(column, panels, strict=True):
        _draw(axes, panel, run, trace)
        for _, colour, time in events:
            axes.axvline(time, color=colour, linewidth=0.9, linestyle="--")
    # Events may be a few hundredths of a second apart, so each label gets a line of its own.
    for line, (label, colour, time) in enumerate(sorted(events, key=lambda event: -event[2])):
        side = "right" if time > trace["time"][-1] / 2 else "left"
        column[0].annotate(
            f"{label} {time:.2f} s",
            (time, 1),
            (0, 4 + 11 * line),
            xycoords=("data", "axes fraction"),
            textcoords="offset points",
            color=colour,
            ha=side,
        )
    column[-1].set_xlabel("Time, s")
    return figure


def _draw(axes: Any, panel: Panel, run: RunResult, trace: Trace) -> None:
    for index, curve in enumerate(panel.curves):
        times, values = _series(trace, curve)
        if panel.is_on_or_off:
            axes.fill_between(times, -index - 0.3, -index + 0.3, where=values != 0)
        else:
            axes.plot(times, values, LINE_STYLES[index], label=curve.label, linewidth=1.4)
    axes.grid(alpha=0.3)
    if panel.is_on_or_off:
        axes.set_yticks(range(0, -len(panel.curves), -1), [curve.label for curve in panel.curves])
        axes.set_ylim(0.3 - len(panel.curves), 0.7)
        return
    if panel.limit in run.parameters:
        axes.axhline(run.parameters[panel.limit], color="#c00000", linewidth=0.9, label="limit")
    if panel.label.startswith(("Speed", "Gap", "TTC")):
        axes.update_datalim([(0, 0)])
        axes.autoscale_view()
    axes.set_ylabel(panel.label)
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
