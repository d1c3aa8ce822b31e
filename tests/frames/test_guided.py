import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crowdtape.errors import InputError
from crowdtape.frames.guided import Guide, assign, example_cues, weigh, word_cues
from training.frames.measure import agreement, labelled

EXAMPLES = {
    "$BTC broke resistance, and the next target is $42,000": "trading",
    "Our shop now accepts payments over the Lightning Network": "application",
    "Scarce like gold: the best store of value against inflation": "store_of_value",
    "The Senate wants regulators to BAN it": "political",
    "I love this community so much 😂": "sentiment",
    "GIVEAWAY! Follow me and tag 3 friends to win a wallet": "none",
    "The bus leaves from the north gate": "none",
    "": "none",
    None: "none",
}


def frames(texts, *guides):
    return assign(pl.Series(texts, dtype=pl.String), guides)["frame"].to_list()


def test_each_frame_is_found_and_a_post_may_fit_none():
    assert frames(list(EXAMPLES)) == list(EXAMPLES.values())


def test_a_cue_counts_once_and_only_as_a_whole_word():
    texts = pl.Series(["Ban, ban, BAN!", "urban bans", "regulatory #ban", "https://ban.example"])
    assert weigh(texts, [{"ban": 2, "regulat*": 3}])[:, 0].tolist() == [2, 0, 5, 0]


@settings(max_examples=25)
@given(st.lists(st.text() | st.sampled_from(list(EXAMPLES)), max_size=4))
def test_a_posts_frame_depends_on_no_other_post(texts):
    assert frames(texts) == [frames([text])[0] for text in texts]


def test_a_described_frame_comes_before_the_built_in_ones():
    covid = Guide("covid", word_cues(["corona*", "Stay-at-home", "lockdown"]))
    texts = ["Coronavirus sell off on the chart", "lockdowns", "stay at home", "home, to stay"]
    assert frames(texts, covid) == ["covid", "covid", "covid", "none"]
    with pytest.raises(InputError, match="a word or a phrase"):
        word_cues(["?!"])


def test_examples_give_their_rare_words():
    background = pl.Series(["people everywhere"] * 50)
    examples = ["People fear the virus, buy Bitcoin", "The virus closes schools everywhere"]
    guide = Guide("covid", example_cues(examples, background))
    texts = pl.Series(["a virus", "people everywhere", "schools", "fear closes schools", "bitcoin"])
    assert guide.holds(texts).tolist() == [True, False, False, True, False]


def test_agreement_with_the_model_labelled_tweets_stays_up(data):
    found = agreement(labelled(data), "set").row(by_predicate=pl.col("set") == "test", named=True)
    assert found["tweets"] == 400
    assert found["strict"] >= 0.69
    assert found["either"] >= 0.8
