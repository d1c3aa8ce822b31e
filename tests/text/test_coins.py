import json

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.coin_accuracy import coin_accuracy
from crowdtape.errors import InputError
from crowdtape.text.buffers import CHUNK_ROWS
from crowdtape.text.coins import tag_coins

CASES = {
    "Solana, bitcoin and $eth beat Bitcoin's record": "BTC ETH SOL",
    "Bitcoin Cash forks": "BCH",
    "#BitcoinCash or bitcoin-cash": "BCH",
    "I sold Bitcoin, cash is king": "BTC",
    "Ethereum Classic and Wrapped Bitcoin": "ETC WBTC",
    "Bitcoin cashback": "BTC",
    "#BitcoinHalving over #ethernet": "BTC",
    "paid 0.5BTC on ETHUSDT": "BTC ETH",
    "比特币BTC涨了🚀doge": "BTC DOGE",
    "click the link, connect the dot, the end is near, one day, etc": "",
    "Bitcoin Near Its High, One Analyst Says": "BTC",
    "$link #dot $NEAR $ONE": "DOT LINK NEAR ONE",
    "Is LINK a buy?": "LINK",
    "ATOM is up": "ATOM",
    "CLICK THE LINK BELOW": "",
    "BTC NEAR RECORD": "BTC",
    "holding BTC DOT LINK": "BTC DOT LINK",
    "Bitcoin Optimism Grows": "BTC",
    "#btc #one": "BTC ONE",
    "you are #one of us": "",
    "LINK: https://a.io": "",
    "TOP PICKS: BTC, DOT, LINK": "BTC DOT LINK",
    "the ONE thing OP forgot, and a TON of it": "",
    "Harmony (ONE) gains": "ONE",
    "Optimism Returns to Markets": "",
    "it went live on Optimism today": "OP",
    "Optimism jumps 20%": "OP",
    "a ripple effect": "",
    "A Ripple Effect Hits Banks": "",
    "Ripple wins in court": "XRP",
    "ripple price": "XRP",
    "An Avalanche of Orders and a Stellar Year": "",
    "see https://bitcoin.org/eth and www.solana.com": "",
    "[doge](https://a.io/btc) litecoin": "DOGE LTC",
    "whether methods solve adaé or bitcoinist": "",
    "": "",
    None: "",
}


def tags(text, **options):
    return " ".join(tag_coins(pl.Series([text]), **options)[0])


@pytest.mark.parametrize(("text", "expected"), CASES.items())
def test_tags(text, expected):
    assert tags(text) == expected


def test_rows_keep_their_places_across_chunks():
    repeats = 2 * CHUNK_ROWS // len(CASES) + 1
    tagged = tag_coins(pl.Series(list(CASES) * repeats))
    assert tagged.list.join(" ").to_list() == list(CASES.values()) * repeats


def test_no_texts():
    assert tag_coins(pl.Series([], dtype=pl.String)).dtype == pl.List(pl.String)


pieces = st.sampled_from(["ONE", "LINK", "btc", "bitcoin", " cash", " price", "$", "#", " ", ", "])


@given(st.lists(st.lists(pieces | st.text(max_size=2), max_size=5).map("".join), min_size=1))
def test_no_text_alters_another(texts):
    assert tag_coins(pl.Series(texts)).list.join(" ").to_list() == [tags(text) for text in texts]


def test_users_add_coins_and_names():
    extra = {"moo": ["Moo Deng"], "BTC": ["比特币", "Биткоин"], "POL": ["Polygon"], "ZZ": []}
    assert tags("moo deng", extra=extra) == tags("#MooDeng", extra=extra) == "MOO"
    assert tags("$moo and ZZ", extra=extra) == "MOO ZZ"
    assert tags("cows moo", extra=extra) == tags("moo deng") == ""
    assert {tags(text, extra=extra) for text in ("买比特币了", "БИТКОИН", "btc")} == {"BTC"}
    assert tags("Polygon", extra=extra) == "POL"


@pytest.mark.parametrize("extra", [{"": ["a"]}, {"A B": []}, {"ABC": [" "]}])
def test_a_bad_addition_is_named(extra):
    with pytest.raises(InputError, match="Cannot add the coin"):
        tags("text", extra=extra)


def test_the_top_hundred_are_known_by_cashtag_hashtag_and_name(data):
    coins = json.loads((data / "coins" / "coingecko-100.json").read_text(encoding="utf-8"))
    for coin in coins:
        symbol = coin["symbol"].upper().replace("ETHDYDX", "DYDX")
        assert tags(f"${symbol}") == tags(f"#{symbol}") == symbol
        if coin["name"] not in ("KuCoin", "Gate", "Gas"):  # Two exchanges, and Ethereum's fees.
            assert tags(f"{coin['name']} price") == symbol


def test_accuracy_on_real_headlines(data):
    accuracy = coin_accuracy(data).row(0, named=True)
    assert accuracy["precision"] > 0.77
    assert accuracy["recall"] > 0.48
