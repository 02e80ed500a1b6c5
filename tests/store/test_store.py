"""One suite for the local and the S3 store."""

import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from wordvane_server.core.errors import (
    Conflict,
    DataLoss,
    InUse,
    InvalidArgument,
    NewerFormat,
    NotFound,
    PermissionDenied,
)
from wordvane_server.core.progress import finish
from wordvane_server.store.references import VersionId
from wordvane_server.store.store import Location, Store


@pytest.fixture(params=["local", "s3"])
def open_store(request, tmp_path, tmp_path_factory, monkeypatch, name):
    """Each call is another process's, or another machine's, view of one store."""
    if request.param == "local":
        return lambda **options: Store(Location(str(tmp_path)).backend(), **options)
    for variable, value in request.getfixturevalue("object_store")[1].items():
        monkeypatch.setenv(variable, value)
    return lambda **options: Store(
        Location(f"s3://wordvane/{name}", str(tmp_path_factory.mktemp("cache")), 1 << 30).backend(), **options
    )


def publish(store, name="m", value=0, kind="model", **options):
    return finish(store.publish(kind, name, {"value": value}, {"data": np.full((3, 2), value)}, **options)).id


def value_of(store, reference):
    store.catalog(fresh=True)
    _, _, bundle = store.fetch("model", reference)
    finish(bundle.verify())
    assert (bundle.arrays["data"] == bundle.manifest.description["value"]).all()
    return bundle.manifest.description["value"]


def test_a_reference_is_the_newest_a_number_or_an_alias(open_store):
    store = open_store()
    assert [publish(store, value=value).number for value in (10, 20, 30)] == [1, 2, 3]
    store.set_alias("model", "m@2", "prod", None)
    assert [value_of(open_store(), reference) for reference in ("m", "m@1", "m@prod")] == [30, 10, 20]


@pytest.mark.parametrize(
    "array",
    [np.arange(6, dtype=np.float32).reshape(2, 3).T, np.zeros((0, 4)), np.array(7), np.array([True]), np.zeros((2, 0))],
)
def test_arrays_come_back_exactly_and_read_only(open_store, array):
    finish(open_store().publish("map", "m", {}, {"a": array}))
    _, _, bundle = open_store().fetch("map", "m")
    for found in (bundle.arrays["a"], np.load(bundle.folder / "a.npy")):
        np.testing.assert_array_equal(found, array, strict=True)
    assert not bundle.arrays["a"].flags.writeable


def test_a_number_is_never_used_twice(open_store):
    store = open_store()
    publish(store), publish(store)
    assert store.delete("model", "m") == [VersionId("model", "m", 1), VersionId("model", "m", 2)]
    assert publish(open_store()).number == 3
    with pytest.raises(NotFound, match="m@2 was deleted"):
        store.resolve("model", "m@2")


def test_racing_publishers_get_whole_distinct_versions(open_store):
    with ThreadPoolExecutor(6) as pool:
        versions = list(pool.map(lambda value: publish(open_store(), value=value), range(12)))
    assert sorted(version.number for version in versions) == list(range(1, 13))
    reader = open_store()
    assert [value_of(reader, str(version)) for version in versions] == list(range(12))


def test_one_of_several_racing_alias_moves_wins(open_store):
    store = open_store()
    for _ in range(5):
        publish(store)
    store.set_alias("model", "m@1", "prod", 0)

    def move(number):
        try:
            return open_store().set_alias("model", f"m@{number}", "prod", 1)[0].number
        except Conflict:
            return None

    with ThreadPoolExecutor(4) as pool:
        winners = [number for number in pool.map(move, range(2, 6)) if number]
    assert winners == [open_store().resolve("model", "m@prod")[0].number]


def test_what_is_in_use_is_deleted_only_by_force_and_never_pruned(open_store):
    store = open_store()
    first, _, _, _ = (publish(store) for _ in range(4))
    publish(store, "picture", kind="map", uses=[first])
    store.set_alias("model", "m@2", "prod", None)
    for reference, user in [("m@1", "the map picture@1"), ("m@2", "the alias m@prod"), ("m", "the map")]:
        with pytest.raises(InUse, match=user):
            store.delete("model", reference)
    assert [version.number for version in store.prune("model", "m", 1)] == [3]
    store.delete("model", "m@2", force=True)
    with pytest.raises(NotFound, match="no alias 'prod'"):
        store.resolve("model", "m@prod")


def test_a_refused_publish_and_a_delete_leave_no_files(open_store):
    store = open_store()
    gone = publish(store)
    with pytest.raises(Conflict):
        publish(store, after=7)
    store.delete("model", "m")
    with pytest.raises(NotFound):
        publish(store, "picture", kind="map", uses=[gone])
    assert store.backend.is_empty()
    assert not store.catalog(fresh=True).loose


def test_a_sweep_removes_a_dead_publishers_files_and_spares_a_living_ones(open_store, monkeypatch):
    store, sweeper = open_store(), open_store()
    put = store.backend.put

    def sweep_meanwhile(folder, staged):
        put(folder, staged)
        sweeper.sweep()

    def die(folder, staged):
        put(folder, staged)
        raise KeyboardInterrupt

    monkeypatch.setattr(store.backend, "put", sweep_meanwhile)
    publish(store, value=5)
    assert value_of(open_store(), "m") == 5
    store.delete("model", "m")

    monkeypatch.setattr(store.backend, "put", die)
    with pytest.raises(KeyboardInterrupt):
        publish(store)
    assert not store.backend.is_empty()
    monkeypatch.setattr("wordvane_server.store.s3._PUBLISHING_SECONDS", 0)
    sweeper.sweep()
    assert store.backend.is_empty()


def test_a_write_whose_answer_was_lost_is_not_applied_twice(open_store, monkeypatch):
    store = open_store()
    publish(store)
    replace, other, meanwhile = store.backend.replace_catalog, open_store(), []

    def lose_the_answer(old, new, **options):
        replace(old, new, **options)
        while meanwhile:
            meanwhile.pop()()
        return False

    monkeypatch.setattr(store.backend, "replace_catalog", lose_the_answer)
    assert publish(store).number == 2
    assert store.set_alias("model", "m", "prod", 0) == (("model", "m", 2), 0)
    assert store.delete_alias("model", "m", "prod", 2) == 2
    meanwhile.append(lambda: publish(other, value=3))
    assert [version.number for version in store.delete("model", "m")] == [1, 2]
    assert value_of(store, "m") == 3


def test_a_version_that_another_process_has_just_deleted_is_not_called_damaged(open_store, monkeypatch):
    store, other = open_store(), open_store()
    publish(other), publish(other, "kept")
    store.catalog(fresh=True)
    read, deletes = store.backend.read, ["m"]

    def delete_first(folder, file):
        while deletes:
            other.delete("model", deletes.pop())
        return read(folder, file)

    monkeypatch.setattr(store.backend, "read", delete_first)
    assert [(each.id.name, each.damage) for each in store.page("model", "", "", 9)] == [("kept", "")]


def test_pages_cover_every_version_once(open_store):
    store = open_store()
    made = sorted(publish(store, name) for name in "babab")
    first = store.page("model", "", "", 3)
    assert [each.id for each in first + store.page("model", "", str(first[-1].id), 3)] == made


def test_a_read_only_view_cannot_publish(open_store):
    with pytest.raises(PermissionDenied):
        publish(open_store(read_only=True))
    assert open_store().backend.is_empty()


@pytest.mark.parametrize("bad", ["", "../x", "a/b", ".hidden", "a b", "a\n", "x" * 129, "a@1"])
def test_a_bad_name_is_refused(open_store, bad):
    with pytest.raises(InvalidArgument, match="not a valid model name"):
        publish(open_store(), bad)


@pytest.mark.parametrize(
    ("change", "error"),
    [
        (lambda data: json.dumps({**json.loads(data), "format": 2}).encode(), NewerFormat),
        (lambda data: data[:-9], DataLoss),
    ],
)
def test_a_catalog_that_cannot_be_read_is_refused_and_left_alone(open_store, change, error):
    store = open_store()
    publish(store)
    old = store.backend.catalog(fresh=True)
    assert store.backend.replace_catalog(old, change(old))
    for action in (Store.check, Store.sweep, publish):
        with pytest.raises(error):
            action(open_store())
    assert store.backend.catalog(fresh=True) == change(old)


def test_a_lost_catalog_is_reported_rather_than_started_afresh(tmp_path):
    publish(Store(Location(str(tmp_path)).backend()))
    (tmp_path / "catalog.json").unlink()
    with pytest.raises(DataLoss, match=r"no catalog\.json"):
        publish(Store(Location(str(tmp_path)).backend()))


def test_a_copy_that_keeps_leaving_the_cache_is_not_taken_for_damage(open_store, monkeypatch):
    store = open_store()
    publish(store, value=7)
    fetch, evictions = store.backend.fetch, iter(range(3))

    def fetch_and_lose(folder, label):
        path = fetch(folder, label)
        if next(evictions, None) is not None:
            store.backend.discard_copy(folder)
        return path

    monkeypatch.setattr(store.backend, "fetch", fetch_and_lose)
    assert value_of(store, "m") == 7
