"""The store on a real S3 server. Each `Store` stands for a machine: they share only the bucket."""

import io
import json
import shutil
import subprocess
import sys
import threading
from pathlib import Path
from uuid import uuid4

import polars as pl
import pytest
from deltalake import DeltaTable

from crowdtape.errors import InputError, StoreError
from crowdtape.records import LEDGER, POSTS
from crowdtape.settings import Settings
from crowdtape.store import lease
from crowdtape.store.address import locate
from crowdtape.store.bucket import Bucket
from crowdtape.store.delta import Delta
from crowdtape.store.erasure import erase, note_deleted
from crowdtape.store.reopening import reopening
from crowdtape.store.store import Store
from tests.servers import seaweed
from tests.service.fakes import DAY, START, candles, post, posts


@pytest.fixture(scope="module")
def endpoint(tmp_path_factory):
    if not shutil.which("weed"):
        pytest.skip("put SeaweedFS's `weed` on the PATH")
    folder = tmp_path_factory.mktemp("s3")
    with pytest.MonkeyPatch.context() as patch, seaweed.seaweed(folder, patch) as endpoint:
        yield endpoint


@pytest.fixture
def address(endpoint, monkeypatch):
    monkeypatch.setattr(lease, "PATIENCE", 1e5)  # No lease runs out unless a test wants that.
    return f"s3://{seaweed.BUCKET}/{uuid4().hex}/tape"


@pytest.fixture
def objects(endpoint, address):
    """What lies under the address now, by name."""
    s3, prefix = seaweed.client(endpoint), address.split("/", 3)[3] + "/"

    def read():
        listed = s3.list_objects_v2(Bucket=seaweed.BUCKET, Prefix=prefix).get("Contents", [])
        return {
            key.removeprefix(prefix): s3.get_object(Bucket=seaweed.BUCKET, Key=key)["Body"].read()
            for key in (each["Key"] for each in listed)
        }

    return read


def ids(rows):
    return sorted(int(id_.removeprefix("bluesky:post")) for id_ in rows.lazy().collect()["id"])


def stall(monkeypatch, owner, step, meanwhile):
    """Let `meanwhile` happen once, just before the next call of `step`."""
    original = getattr(owner, step)

    def stalled(*arguments, **options):
        monkeypatch.setattr(owner, step, original)
        meanwhile()
        return original(*arguments, **options)

    monkeypatch.setattr(owner, step, stalled)


def take_over(address):
    """Another machine, for which the holder's lease has run out."""
    Bucket(locate(address)).write("write.lock", lease.FREE)
    return Store(address)


def test_commands_answer_as_they_do_on_a_folder(address, objects, run, tmp_path, monkeypatch):
    def session(store):
        run("import", "posts.csv", "--model", "vader", "--store", store)
        run("import", "btc.csv", "--coin", "BTC", "--store", store)
        run("rescore", "--model", "crypto", "--kind", "posts", "--store", store)
        run("erase", "--author", "did:plc:author7.", "--store", store)
        run("export", "posts", "--out", "posts.parquet", "--store", store)
        run("export", "signals", "--coin", "BTC", "--out", "signals.parquet", "--store", store)
        run("undo", "btc.csv", "--store", store)
        assert json.loads(run("status", "--json", "--store", store).out)["store"] == store
        return pl.read_parquet("posts.parquet").sort("id"), pl.read_parquet("signals.parquet")

    monkeypatch.chdir(tmp_path)
    posts(*(post(n, START + n * DAY / 8) for n in range(30))).drop("known_at").write_csv(
        "posts.csv"
    )
    candles(START, START + 4 * DAY).drop("known_at").write_csv("btc.csv")
    there, here = session(address), session(str(tmp_path / "store"))
    assert there[0].height == 29
    assert all(
        a.drop("stored_at", strict=False).equals(b.drop("stored_at", strict=False))
        for a, b in zip(there, here, strict=True)
    )
    assert {path.name for path in tmp_path.iterdir() if path.is_dir()} == {"store"}
    assert json.loads(objects()["crowdtape.json"]) == {"format": 1}


def test_reading_writes_nothing_and_models_and_the_ledger_live_there(address, objects):
    store = Store(address)
    assert (store.exists, ids(store.scan(POSTS)), store.names("models")) == (False, [], [])
    assert not objects()
    store.save("models/b.json", b"2")
    store.save("models/a.json", b"1")
    entry = {"family": "volatility", "subject": "BTC", "due_at": START + DAY, "known_at": START}
    store.append(LEDGER, pl.DataFrame([entry]))
    other = Store(address + "/")
    assert other.names("models") == ["models/a.json", "models/b.json"]
    assert (other.load("models/a.json"), other.load("models/c.json")) == (b"1", None)
    assert other.scan(LEDGER).select(*entry).collect().to_dicts() == [entry]


def test_two_writers_in_processes_of_their_own(address):
    answer = subprocess.run(
        [sys.executable, "-m", "tests.store.workers"],
        input=json.dumps([["write", "write"], address, None]),
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
    )
    (first, one), (second, two) = json.loads(answer.stdout)
    assert (one, two) == (0, 0), answer.stderr
    assert sorted(first + second) == sorted(f"bluesky:post{number}" for number in range(124))
    assert ids(Store(address).scan(POSTS)) == list(range(124))


@pytest.mark.parametrize("made", [False, True])
@pytest.mark.parametrize("step", [(Bucket, "write_rows"), (DeltaTable, "create_write_transaction")])
def test_a_writer_that_lost_the_lock_doubles_nothing(address, monkeypatch, step, made):
    slow = Store(address)
    if made:
        slow.append(POSTS, posts(1))
    stall(monkeypatch, *step, lambda: take_over(address).append(POSTS, posts(1, 2, 3)))
    assert ids(slow.append(POSTS, posts(3, 4))) == [4]
    assert ids(Store(address).scan(POSTS)) == [1, 2, 3, 4]


def test_upkeep_leaves_a_file_that_is_being_committed(address, objects, monkeypatch):
    slow, waiting = Store(address), []
    slow.append(POSTS, posts(1))

    def upkeep():
        before = {name for name in objects() if "month=" in name}
        take_over(address).tidy(POSTS)
        waiting.extend(before & objects().keys())

    stall(monkeypatch, DeltaTable, "create_write_transaction", upkeep)
    slow.append(POSTS, posts(2))
    assert len(waiting) == 2
    assert ids(Store(address).scan(POSTS)) == [1, 2]


def test_a_file_that_erasure_removed_is_written_again_and_never_committed(address, monkeypatch):
    slow = Store(address)
    slow.append(POSTS, posts(1))
    stall(
        monkeypatch, DeltaTable, "create_write_transaction", lambda: take_over(address).purge(POSTS)
    )
    assert ids(slow.append(POSTS, posts(2))) == [2]
    assert ids(Store(address).scan(POSTS)) == [1, 2]


def test_a_file_that_is_committed_after_upkeep_listed_it_stays(address, monkeypatch):
    slow, commit = Store(address), DeltaTable.create_write_transaction
    slow.append(POSTS, posts(1))

    def late(*arguments, **options):
        monkeypatch.setattr(DeltaTable, "create_write_transaction", commit)
        stall(monkeypatch, Delta, "_present", lambda: commit(*arguments, **options))
        take_over(address).purge(POSTS)

    monkeypatch.setattr(DeltaTable, "create_write_transaction", late)
    slow.append(POSTS, posts(2))
    assert ids(Store(address).scan(POSTS)) == [1, 2]


def test_erasure_leaves_no_trace_and_readers_open_the_table_again(address, objects):
    def traces():
        held = objects()
        tables = [pl.read_parquet(io.BytesIO(held[n])) for n in held if n.endswith(".parquet")]
        return sum(
            b"secret" in each
            for each in [*held.values(), *(repr(t.rows()).encode() for t in tables)]
        )

    store, scans = Store(address), []
    store.append(POSTS, posts(post(1, text="my secret"), 2))
    Bucket(store.root).write_rows("posts/month=202603/crash.parquet", posts(post(1, text="secret")))
    assert traces() >= 2

    def read():
        scans.append(store.scan(POSTS))
        note_deleted(store, posts=["bluesky:post1"])
        erase(Store(address))
        return ids(scans[-1])

    assert (reopening(read), len(scans), traces()) == ([2], 2, 0)


def test_a_dead_holder_is_waited_for_and_then_replaced(address, monkeypatch):
    monkeypatch.setattr(lease, "PATIENCE", 0.5)
    bucket = Bucket(locate(address))
    bucket.write("run.lock", b"a machine that died")
    with bucket.lock("run.lock", wait=False):
        assert bucket.read("run.lock") not in (b"a machine that died", lease.FREE)
    assert bucket.read("run.lock") == lease.FREE


def test_a_living_holder_keeps_its_role(address, monkeypatch):
    monkeypatch.setattr(lease, "RENEWALS", lease.PATIENCE * 10)
    refused = pytest.raises(StoreError, match="Another `crowdtape run`")
    with Store(address).claim("run"), refused, Store(address).claim("run"):
        pass
    with Store(address).claim("run"):
        assert Store(address).exists


def test_a_holder_that_learns_it_was_replaced_writes_no_more(address, monkeypatch):
    store = Store(address)
    with pytest.raises(StoreError, match="another has taken over"), store.writing():
        take_over(address).save("cursors/a.json", b"new")
        monkeypatch.setattr(lease, "RENEWALS", float("inf"))
        store.save("cursors/a.json", b"stale")
    assert store.load("cursors/a.json") == b"new"


def test_the_lock_keeps_out_machines_and_threads(address):
    def count(store):
        for _ in range(5):
            with store.writing():
                store.save("count", b"+" + (store.load("count") or b""))

    one, other = Store(address), Store(address)
    threads = [threading.Thread(target=count, args=[store]) for store in (one, one, other, other)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert one.load("count") == b"+" * 20


def test_a_server_that_ignores_conditions_is_refused(address, monkeypatch):
    call = Bucket._call

    def careless(*arguments, IfMatch=None, IfNoneMatch=None, **options):
        return call(*arguments, **options)

    monkeypatch.setattr(Bucket, "_call", careless)
    with pytest.raises(StoreError, match="ignores conditional writes"):
        Store(address).append(POSTS, posts(1))
    assert not Store(address).exists


def test_a_profile_names_the_keys_and_the_server(address, endpoint, tmp_path, monkeypatch):
    keys = f"aws_access_key_id = {seaweed.KEY}\naws_secret_access_key = {seaweed.SECRET}"
    (tmp_path / "config").write_text(f"[profile desk]\nendpoint_url = {endpoint}\n{keys}")
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
    monkeypatch.setenv("AWS_PROFILE", "desk")
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_ENDPOINT_URL"):
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_REGION", "eu-west-1")
    options = Bucket(locate(address)).options()
    assert (options["aws_endpoint_url"], options["aws_region"]) == (endpoint, "eu-west-1")
    Store(address).append(POSTS, posts(1))
    assert ids(Store(address).scan(POSTS)) == [1]


def test_wrong_settings_name_the_cause_and_no_key(address, monkeypatch):
    with pytest.raises(StoreError, match=r"NoSuchBucket.*Check the bucket's name"):
        Store("s3://no-such-bucket/tape")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "mistyped")
    with pytest.raises(StoreError, match="SignatureDoesNotMatch") as refused:
        Store(address)
    assert "mistyped" not in str(refused.value)
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    with pytest.raises(StoreError, match=r"Unable to locate credentials.*AWS_PROFILE"):
        Store(address)


@pytest.mark.parametrize(
    "name", ["s3://", "s3://crowd/a b", "s3://crowd/../a", "s3://key:secret@crowd", "gs://crowd/a"]
)
def test_a_bad_address_is_refused_and_makes_no_folder(name):
    with pytest.raises(InputError, match="s3://bucket/prefix"):
        locate(name)


def test_an_address_survives_settings_and_paths(tmp_path, monkeypatch):
    monkeypatch.delenv("CROWDTAPE_STORE")
    monkeypatch.setenv("CROWDTAPE_SETTINGS", str(tmp_path / "settings.toml"))
    (tmp_path / "settings.toml").write_text('store = "s3://crowd/a/"')
    assert locate(Settings().store) == locate(Path("s3://crowd/a")) == "s3://crowd/a"
    assert locate("s3://crowd") / "posts" == "s3://crowd/posts"
