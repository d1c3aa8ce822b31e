"""`crowdtape top`."""

from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from crowdtape.cli.options import AnyCoin, Chart, Json, Known, Model, Out
from crowdtape.cli.output import draw, print_json, print_table, say, write
from crowdtape.views.simulated import flagged, titled

if TYPE_CHECKING:
    import polars as pl

    from crowdtape.studies.stories import TopStories

app = typer.Typer()


@app.command()
def top(
    *,
    by: Annotated[str, Option(help="discounted, forecast, authors or mentions.")] = "discounted",
    coin: AnyCoin = None,
    publisher: Annotated[str | None, Option(help="Only publishers with this in the name.")] = None,
    limit: Annotated[int, Option(help="How many stories.")] = 20,
    model: Model = None,
    out: Out = None,
    chart: Chart = None,
    tape: Known,
    json: Json = False,
) -> None:
    """Rank the stories of the last 24 hours, by their mentions now or by the forecast."""
    from crowdtape.studies.stories import top_stories

    result = top_stories(tape, by=by, coin=coin, publisher=publisher, limit=limit, model=model)
    table = flagged(result.table, result.simulated)
    if out:
        write(table, out)
    if chart:
        from crowdtape.views.popularity import curves_chart

        draw(curves_chart(result), chart)
    if json:
        about = {name: getattr(result, name) for name in ("as_of", "by", "model", "simulated")}
        print_json(about | {"stories": table})
    else:
        _show(result)


def _show(result: "TopStories") -> None:
    day = f"the 24 hours to {result.as_of:%Y-%m-%d %H:%M} UTC"
    if result.table.is_empty():
        say(f"No story in {day}. Import posts with links, or change --as-of or the filters.")
        return
    print_table(_for_people(result.table), title=titled(f"Top stories of {day}", result.simulated))
    say(f"Forecasts are of raw mentions at 24 hours, with 80% intervals. Model: {result.model}.")
    if result.by == "forecast":
        say("The order discounts each forecast for repeats and copied words, as `discounted` does.")
    if result.table["timed_from_mention"].any():
        say("~ Timed from the first mention, because the page is not known.")
    if result.table["crosses_outage"].any():
        say("+ At least this many: posts were not being collected all the while.")


def _for_people(table: "pl.DataFrame") -> "pl.DataFrame":
    import polars as pl

    def mark(flag: str, sign: str) -> pl.Expr:
        return pl.when(flag).then(pl.lit(sign)).otherwise(pl.lit(""))

    def whole(value: pl.Expr) -> pl.Expr:
        return value.round().cast(pl.Int64)

    others = pl.col("other_outlets").list
    also = pl.format("also {} (first: {})", others.head(3).list.join(", "), "first_outlet")
    story = [pl.col("headline").str.head(100), pl.col("url"), pl.when(others.len() > 0).then(also)]
    forecast = (whole(pl.col(name)) for name in ("predicted", "lo80", "hi80"))
    return table.select(
        pl.col("rank").alias("#"),
        story=pl.concat_str(story, separator="\n", ignore_nulls=True),
        age=pl.format("{}{}h", mark("timed_from_mention", "~"), pl.col("age_hours").round(1)),
        mentions=pl.format("{}{}", "mentions", mark("crosses_outage", "+")),
        authors="authors",
        discounted=pl.col("discounted").round(1),
        forecast=pl.format("{} ({}-{})", *forecast),
        top10=pl.format("{}%", whole(100 * pl.col("top_ten_chance"))),
    )
