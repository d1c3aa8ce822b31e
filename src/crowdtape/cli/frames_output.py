"""How `crowdtape frames` shows its results."""

import textwrap
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from crowdtape.cli.output import draw, plain, print_json, print_table, write
from crowdtape.views.simulated import WARNING

if TYPE_CHECKING:
    import polars as pl

    from crowdtape.studies.frames import About, Comparison, Momentum, Overview
    from crowdtape.studies.frames_fit import Fitted, Inspection

SHARES = ("share", "before", "after", "change", "buy", "hold", "sell", "topic_share")
LEVEL = 0.05


def fitted(result: "Fitted", out: Path | None, json: bool) -> None:
    _write(result, result.posts, out, None)
    if json:
        return print_json(vars(result) | {"posts": result.posts.height})
    _heading(result, f"{result.posts.height:,} posts in {result.kind} frames.")
    _frames(result.frames)
    figures = {"Coherence": result.coherence, "Stability across seeds": result.stability}
    said = (f"{name}: {value:.2f}." for name, value in figures.items() if value is not None)
    return print(*said, f"Largest frame: {result.largest_share:.0%} of posts.")


def overview(result: "Overview", out: Path | None, chart: Path | None, json: bool) -> None:
    _write(result, result.shares, out, chart)
    if json:
        return print_json(result)
    where = f"from {', '.join(result.networks)}, {result.start} to {result.end}"
    _heading(result, f"{result.posts:,} posts {where}, in {result.kind} frames.")
    return _frames(result.frames)


def comparison(result: "Comparison", out: Path | None, chart: Path | None, json: bool) -> None:
    _write(result, result.frames, out, chart)
    if json:
        return print_json(result)
    period = "{}: {} to {}, {:,} days, {:,} posts."
    _heading(result, *(period.format(*row).capitalize() for row in result.periods.iter_rows()))
    _table(result.frames.drop("id"))
    return _finding(result.frames, "between the periods")


def momentum(result: "Momentum", out: Path | None, chart: Path | None, json: bool) -> None:
    _write(result, result.frames, out, chart)
    if json:
        return print_json(result)
    days = ", ".join(f"{count:,} {move}" for move, count in result.days.items())
    _heading(
        result,
        f"Mean share of posts on {'' if result.same_day else 'the eve of '}each kind of day.",
        f"Days by a {result.threshold * 100:g}% move in the {result.source}: {days}.",
    )
    _table(result.frames.drop("id"))
    return _finding(result.frames, "between the kinds of day")


def inspection(result: "Inspection", out: Path | None, chart: Path | None, json: bool) -> None:
    from crowdtape.views.frames import p_text

    _write(result, result.map, out, chart)
    if json:
        return print_json(result)
    _heading(result, f"The {result.kind} frames, each beside its commonest LDA topic.")
    _table(result.frames.drop("id"))
    if test := result.chi_squared:
        print(
            f"Top words against frames: chi-squared {test.statistic:,.0f} on "
            f"{test.degrees_of_freedom} degrees of freedom, {p_text(test.p_value)}, "
            f"Cramér's V {test.cramers_v:.2f}."
        )
    return print(f"Overlap of frames and topics: {result.topic_overlap:.2f}, where 1 is the same.")


def _write(result: "About", table: "pl.DataFrame", out: Path | None, chart: Path | None) -> None:
    if out:
        write(table, out, simulated=result.simulated)
    if chart:
        from crowdtape.views.frames import chart_of

        draw(chart_of(result), chart)


def _heading(result: "About", *lines: str) -> None:
    print(plain("\n".join([*[WARNING] * result.simulated, *lines, *result.notes])), end="\n\n")


def _frames(frames: "pl.DataFrame") -> None:
    _table(frames.drop("typical"))
    for name, posts in frames["name", "typical"].iter_rows():
        if texts := [f"  {textwrap.shorten(post['text'] or '', 150)}" for post in posts]:
            print(*map(plain, [f"Typical of {name}:", *texts]), sep="\n", end="\n\n")


def _table(table: "pl.DataFrame") -> None:
    def written(shares: Iterable[float | None], sign: str) -> list[str | None]:
        return [None if share is None else f"{share:{sign}z6.1%}" for share in shares]

    import polars as pl

    print_table(
        table.with_columns(
            pl.Series(name, written(table[name], "+" if name == "change" else ""), pl.String)
            for name in table.columns
            if name in SHARES
        )
    )
    print()


def _finding(frames: "pl.DataFrame", where: str) -> None:
    if not frames["p_value"].count():
        return print("There are too few days for a test.")
    names = ", ".join(frames.filter(frames["p_value"] < LEVEL)["name"])
    found = f"These differ {where}: {names}." if names else f"No frame is shown to differ {where}."
    return print(plain(found), "Tests count days, at 5%, corrected for the number of frames.")
