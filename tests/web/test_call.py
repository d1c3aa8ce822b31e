"""The Market page's call, on a made-up market."""

from crowdtape.service.ledger import ledger_round
from crowdtape.store.store import Store
from crowdtape.studies.tape import Tape
from crowdtape.views.html import environment
from crowdtape.web.panels import market
from tests.calls.markets import chatter, closes

PRICES = closes(150)


def test_the_call_shown_is_the_ledgers_even_after_more_is_imported(tmp_path, add_rows):
    store = Store(tmp_path)
    add_rows(store, PRICES, coin="BTC")
    tape = Tape(store).at("2020-05-25 00:05")
    before = market.call(tape, market.CoinQuery()).data
    ledger_round(tape, ["BTC"])
    posts = chatter(PRICES, foresight=0.8)
    add_rows(store, posts.with_columns(text=posts["text"] + " 1<2"), kind="posts")

    after = market.call(tape, market.CoinQuery())
    page = environment("crowdtape.web").get_template("call.html").render(call=after)

    assert (before["recorded"], after.data["recorded"]) == (False, True)
    assert after.data["chances"] == before["chances"]
    assert "in the ledger" in page
    assert page.count("1&lt;2") == 5
