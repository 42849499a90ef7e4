"""Medians of the runs, as Markdown tables and a chart."""

import html
import statistics
from collections.abc import Iterable
from dataclasses import dataclass

from .scenario import Sample, Scenario


def median(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return statistics.median(known) if known else None


def number(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


@dataclass
class Result:
    scenario: Scenario
    ours: list[Sample]
    theirs: list[Sample]

    def ratios(self) -> list[float]:
        return [self.scenario.ratio(*pair) for pair in zip(self.ours, self.theirs, strict=True)]

    def ratio(self) -> float:
        return statistics.median(self.ratios())

    def value(self, samples: list[Sample]) -> str:
        return f"{number(median(sample.value for sample in samples))} {self.scenario.unit}"

    def verdict(self) -> str:
        target = self.scenario.target
        if target is None:
            return "-"
        if self.theirs:
            return f"{target:g}x {'met' if self.ratio() >= target else 'MISSED'}"
        return f"{target:g} {'met' if statistics.median(sample.value for sample in self.ours) <= target else 'MISSED'}"

    def details(self) -> list[str]:
        sides = [side for side in (self.ours, self.theirs) if side]
        p99 = (median(sample.p99_ms for sample in side) for side in sides)
        memory = (median(sample.peak_memory and sample.peak_memory / 1e6 for sample in side) for side in sides)
        names = dict.fromkeys(name for side in sides for name in side[0].notes)
        notes = (
            f"{name} {both(median(sample.notes.get(name) for sample in side) for side in sides)}" for name in names
        )
        return [both(p99), both(memory), "; ".join(notes)]


def both(values: Iterable[float | None]) -> str:
    return " / ".join(map(number, values))


def table(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows = [rows[0], ["-" * width for width in widths], *rows[1:]]
    return "\n".join("| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in rows)


def compared(results: list[Result]) -> list[Result]:
    return sorted((result for result in results if result.theirs), key=Result.ratio)


def tables(results: list[Result]) -> str:
    """Comparisons, worst first, then the figures that stand alone. A pair reads Tally / rival."""
    details = ["p99 ms", "Peak MB", "Also"]
    ratios = [["Scenario", "Ratio", "Range", "Target", "Tally", "Rival", *details]]
    for result in compared(results):
        spread = f"{min(result.ratios()):.2f}-{max(result.ratios()):.2f}"
        values = [result.value(result.ours), f"{result.value(result.theirs)} ({result.scenario.rival_name})"]
        ratios.append(
            [result.scenario.name, f"{result.ratio():.2f}x", spread, result.verdict(), *values, *result.details()]
        )
    alone = [["Scenario", "Tally", "Limit", *details]]
    for result in results:
        if not result.theirs:
            alone.append([result.scenario.name, result.value(result.ours), result.verdict(), *result.details()])
    return "\n\n".join(table(rows) for rows in (ratios, alone) if len(rows) > 1)


def chart(results: list[Result]) -> str:
    """One bar a ratio, in colours that read on light and dark pages."""
    bars = compared(results)[::-1]
    left, top, step = 250, 44, 24
    unit, bottom = 420 / max([1, *map(Result.ratio, bars)]), top + step * len(bars)
    parts = [
        '<text x="8" y="20" font-weight="bold">Speed of Tally as a multiple of its rival\'s, at equal durability</text>'
    ]
    for row, result in enumerate(bars):
        y, width = top + step * row, unit * result.ratio()
        label = html.escape(f"{result.scenario.name} vs {result.scenario.rival_name}")
        colour = "#2f81f7" if result.ratio() >= 1 else "#d9822b"
        parts += [
            f'<text x="{left - 8}" y="{y + 13}" text-anchor="end">{label}</text>',
            f'<rect x="{left}" y="{y}" width="{width:.0f}" height="17" rx="2" fill="{colour}"/>',
            f'<text x="{left + max(width, unit) + 6:.0f}" y="{y + 13}">{result.ratio():.1f}x</text>',
        ]
    parts += [
        f'<path d="M{left + unit:.0f} {top - 6}V{bottom}" stroke="#768390" stroke-dasharray="3"/>',
        f'<text x="{left + unit:.0f}" y="{bottom + 15}" text-anchor="middle">equal</text>',
    ]
    style = 'font-family="sans-serif" font-size="13" fill="#768390"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" width="730" height="{bottom + 24}" {style}>'
    return "\n".join([opening, *parts, "</svg>\n"])
