"""Choosing a store's frames: guided, described by the user, or discovered. And checking them."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

import polars as pl

from crowdtape.errors import InputError, NotEnoughDataError
from crowdtape.frames import quality
from crowdtape.frames.catalog import Fit
from crowdtape.frames.discovery import Recipe, discoveries, heirs, thinned
from crowdtape.frames.features import shared_words
from crowdtape.frames.guided import NONE, example_cues, word_cues
from crowdtape.store.store import Store
from crowdtape.studies.exports import shown
from crowdtape.studies.frames import MOST_POSTS, About, describe
from crowdtape.studies.frames_posts import Scope as Scope
from crowdtape.studies.framing import editing, framing, load_catalog, load_clusters
from crowdtape.studies.tape import Tape
from crowdtape.text.cleaning import clean
from crowdtape.text.words import tokens

ALL = Scope()
NAME_WORDS = 3
MAPPED_POSTS = 3000
LEAST_INSPECTED = 50


@dataclass(frozen=True, kw_only=True)
class Fitted(About):
    posts: pl.DataFrame
    """Each post's `id`, `frame` by name, `frame_id` and `published_at`."""
    frames: pl.DataFrame
    """As in an `Overview`, with each frame's `coherence`."""
    coherence: float | None
    """The frames' mean NPMI of their top words, from -1 to 1."""
    stability: float | None
    """The mean adjusted Rand index between seeds. Guided frames have no seed."""
    largest_share: float


@dataclass(frozen=True, kw_only=True)
class Inspection(About):
    frames: pl.DataFrame
    """`id`, `name`, `words`, and the `topic_words` and `topic_share` of its commonest LDA topic."""
    topic_overlap: float
    """The normalised mutual information of frames and topics: 1 if they are the same thing."""
    chi_squared: quality.ChiSquared | None
    map: pl.DataFrame
    """A sample of posts: the frame's `id`, `x`, `y` and `text`."""


def fit(tape: Tape, recipe: Recipe | None = None, *, scope: Scope = ALL, seeds: int = 3) -> Fitted:
    """Make the guided frames the store's, or those that `recipe` discovers, and assign the posts.

    Discovery is repeated for `seeds` seeds in all, to measure its stability. The first is kept.
    """
    posts, stability = scope.read(tape), None
    if recipe:
        stability = _discover(tape.store, posts, recipe, seeds)
    elif load_catalog(tape.store).discovered:
        with editing(tape.store) as catalog:
            catalog.discovered = False
    result = _assigned(tape, posts, stability)
    until = f"{posts.select(pl.max('known_at')).item():%Y-%m-%d %H:%M} UTC"
    later = f"They learned from posts up to {until}, so signals and --as-of have them only after."
    return replace(result, notes=[*result.notes, later]) if recipe else result


def assign(tape: Tape, *, scope: Scope = ALL) -> Fitted:
    """Assign posts to the frames in use, which stay as they are."""
    return _assigned(tape, scope.read(tape), None)


def _assigned(tape: Tape, posts: pl.DataFrame, stability: float | None) -> Fitted:
    frames = framing(tape)
    posts = frames.framed(posts)
    some = thinned(posts, MOST_POSTS)
    words = tokens(some["text"])
    scores = {
        frame_id: quality.coherence(words, some.height, stems)
        for frame_id, stems, _ in quality.top_words(words, some["frame"]).iter_rows()
        if frame_id != NONE
    }
    table = describe(posts.with_columns(weight=1.0), frames)
    table = table.with_columns(pl.Series("coherence", map(scores.get, table["id"]), pl.Float64))
    return Fitted(
        kind=frames.kind,
        as_of=tape.now,
        simulated=tape.simulated,
        notes=frames.notes,
        posts=posts.select(
            shown("id"),
            pl.col("frame").replace_strict(frames.names),
            frame_id="frame",
            published_at="published_at",
        ),
        frames=table,
        coherence=table.select(pl.col("coherence").mean()).item(),
        stability=stability,
        largest_share=max(table.remove(id=NONE)["share"]),
    )


def add(tape: Tape, name: str, *, words: Sequence[str] = (), examples: Sequence[str] = ()) -> str:
    """Add a guided frame that `words` or `examples` of posts describe, and say what was made.

    Which words of an example tell is judged against the posts on the tape.
    """
    cues, until = word_cues(words), None
    if examples:
        posts = ALL.sample(tape, "1y", MOST_POSTS)
        cues = example_cues(examples, posts["text"]) | cues
        until = max(posts["known_at"])
    if sum(cues.values()) < 1:
        raise InputError(
            f"Nothing tells the frame {name!r} from other posts. Describe it with --words, or "
            "with several --example posts that share a rare word."
        )
    with editing(tape.store) as catalog:
        frame_id = catalog.describe(name, cues, until)
    strong = [*words, *(cue for cue in cues if cues[cue] >= 1 and cue not in word_cues(words))]
    weak = [cue for cue in cues if cues[cue] < 1]
    said = [f"Added the frame {frame_id}."]
    said += [f"A post is in it with any of: {', '.join(map(str.strip, strong))}."] * bool(strong)
    said += [f"Three of these are enough: {', '.join(weak)}."] * bool(weak)
    said += [
        "The frames in use are discovered: `crowdtape frames fit` goes back to guided ones."
    ] * catalog.discovered
    return "\n".join(said)


def remove(store: Store, frame_id: str) -> None:
    """Remove a frame that `add` made, known by its id or its name."""
    with editing(store) as catalog:
        catalog.forget(frame_id)


def inspect(tape: Tape, *, scope: Scope = ALL) -> Inspection:
    """The thesis's checks, on a sample: the SVD map, the chi-squared test and LDA's topics."""
    frames, posts = framing(tape), scope.sample(tape, "1y", MOST_POSTS)
    posts = frames.framed(posts.filter(clean(posts["text"]).is_first_distinct()))
    if posts.height < LEAST_INSPECTED:
        raise NotEnoughDataError(
            f"The checks need {LEAST_INSPECTED} distinct posts, and there are {posts.height}. "
            "Import more, or widen the dates."
        )
    words, assigned = tokens(posts["text"]), posts["frame"]
    topics, overlap = quality.against_topics(words, assigned)
    table = frames.table.join(quality.top_words(words, assigned), "frame", maintain_order="left")
    places = quality.svd_map(words, posts.height).with_columns(id=assigned, text=posts["text"])
    places = thinned(places, MAPPED_POSTS)
    return Inspection(
        kind=frames.kind,
        as_of=tape.now,
        simulated=tape.simulated,
        notes=frames.notes,
        frames=table.join(topics, "frame", maintain_order="left")
        .drop("stems")
        .rename({"frame": "id"}),
        topic_overlap=overlap,
        chi_squared=quality.chi_squared(words, assigned),
        map=places.with_columns(text=clean(places["text"])),
    )


def _discover(store: Store, posts: pl.DataFrame, recipe: Recipe, seeds: int) -> float | None:
    """Save the frames that `recipe` finds, and return their stability."""
    runs = list(islice(discoveries(posts, recipe), max(1, seeds)))
    some = thinned(posts, MOST_POSTS)
    clusters, read = runs[0], runs[0].space.read(some["text"])
    labels, *reruns = (run.nearest(run.space.placed(read))[0] for run in runs)
    words = shared_words(tokens(some["text"]), some["author"])
    best = dict(
        quality.top_words(words, pl.Series(labels), NAME_WORDS)["frame", "words"].iter_rows()
    )
    names = [" / ".join(best.get(cluster, [])) for cluster in range(recipe.clusters)]
    content = clusters.to_bytes()
    file = f"models/frames/{hashlib.sha256(content).hexdigest()[:16]}.safetensors"
    with editing(store) as catalog:
        old = [load_clusters(store, fit).assign(some["text"])[0] for fit in catalog.fits[-1:]]
        ids = catalog.adopt(names, heirs(old[0], labels) if old else {})
        until = posts.select(pl.max("known_at")).item()
        store.save(file, content)
        catalog.record(Fit(ids=ids, features=recipe.features, file=file, learned_until=until))
    return quality.stability([labels, *reruns])
