import numpy as np
import pytest
import statsmodels.formula.api as smf

from crowdtape.errors import NotEnoughDataError
from crowdtape.volatility.blog import coefficients
from crowdtape.volatility.models import MODELS
from crowdtape.volatility.walk import walk

TEXT = "positive + negative + count + today"


def the_blogs_way(past, terms):
    table = past.daily.to_pandas()
    move = table["log_return"].abs()
    table["today"] = move.clip(*move[2:].quantile([0.01, 0.99]))
    table["tomorrow"] = table["today"].shift(-1)
    table["positive"] = table["news_sentiment"].clip(lower=0)
    table["negative"] = (-table["news_sentiment"]).clip(lower=0)
    table["count"] = np.log1p(table["news_volume"])
    return table, smf.ols(f"tomorrow ~ {terms}", table).fit(cov_type="HAC", cov_kwds={"maxlags": 5})


def test_the_coefficient_table_is_the_blogs(candles, history, news):
    past = history(candles(300), **news(300), series_greed=np.linspace(1, 99, 300))
    table = coefficients(past)
    _, fit = the_blogs_way(past, "today + positive + negative + count")
    ours = table.filter(source="news")
    assert ours["coefficient"].to_list() == pytest.approx(fit.params.to_list())
    assert ours["std_error"].to_list() == pytest.approx(fit.bse.to_list())
    assert ours["p_value"].to_list() == pytest.approx(fit.pvalues.to_list())
    never_negative = table.filter(source="series_greed")["term"].to_list()
    assert never_negative == ["constant", "volatility", "positive_sentiment"]


def test_ols_forecasts_by_that_regression_and_is_scored_unclipped(candles, history, news):
    past = history(candles(900), **news(900))
    table, fit = the_blogs_way(past, TEXT)
    made = walk(MODELS["ols"], past, start=past.days[-400])
    assert made["abs_return"][-1] == pytest.approx(fit.predict(table.tail(1)).item(), rel=0.02)
    assert made["log_return"].abs().max() > table["today"].max()


def test_ols_falls_back_on_prices_for_a_day_without_text(candles, history, news):
    text = {name: np.r_[values[:-1], np.nan] for name, values in news(200).items()}
    past = history(candles(200), **text)
    texted, plain = (
        walk(MODELS["ols"], rows, start=past.days[-2])["abs_return"]
        for rows in (past, past.reading([]))
    )
    assert (texted == plain).to_list() == [False, True]


def test_the_table_needs_a_month(candles, history):
    with pytest.raises(NotEnoughDataError, match=r"needs 30 days .* there are 18"):
        coefficients(history(candles(20)))
