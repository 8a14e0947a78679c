"""Cluster numbers over runs with additions and removals, the list of changes, and metadata."""

from collections import Counter, defaultdict

import numpy as np
import pandas as pd
import polars as pl
import pytest

import threshlink as tl


def run(places, previous=None, height=1, method="single", **options):
    points = tl.Points(np.reshape(list(places.values()), (len(places), -1)), names=list(places))
    return tl.cluster_table(tl.linkage(points, method), height, previous=previous, **options)


def clusters(table, cut="at_1"):
    members = defaultdict(set)
    for name, number in table.select("name", cut).rows():
        members[number].add(name)
    return dict(members)


def check_numbers(old, new, used):
    """The rules, from their wording."""
    number_of = {name: number for number, members in new.items() for name in members}
    for number, members in old.items():
        parts = Counter(number_of[name] for name in members if name in number_of)
        largest = [part for part, size in parts.items() if size == max(parts.values())]
        if number in new:
            assert number in largest
        elif parts:
            assert min(largest) < number, "a number is given up only for an older one"
    fresh = sorted(new.keys() - old.keys())
    assert fresh == list(range(max(used) + 1, max(used) + 1 + len(fresh)))


def expected_changes(old, new):
    before, now = set().union(*old.values()), set().union(*new.values())
    parts = {number: {other for other in new if new[other] & members} for number, members in old.items()}
    for number in sorted(old.keys() | new.keys()):
        was, members, into = old.get(number, set()), new.get(number, set()), parts.get(number, set())
        sources = {other for other in old if number in parts[other]}
        happened = {
            "new": not was and not sources,
            "grew": was and members - before,
            "merged": len(sources) > 1 or (not members and into),
            "split": len(into) > 1 or any(len(parts[source]) > 1 for source in sources),
            "shrank": members and was - now,
            "vanished": not members and not into,
        }
        listed = [" ".join(map(str, sorted(numbers))) or None for numbers in (sources, into)]
        for change in filter(happened.get, happened):
            yield number, change, len(was), len(members), len(members - before), len(was - now), *listed


@pytest.mark.parametrize("method", ["single", "complete"])
@pytest.mark.parametrize("seed", range(6))
def test_numbers_are_stable_and_never_reused(seed, method, tmp_path):
    random, heights = np.random.default_rng(seed), [1, 3]
    places = {f"s{number}": random.integers(0, 14, 2) for number in range(25)}
    table = run(places, None, heights, method)
    used = {cut: set(table[cut]) for cut in ("at_1", "at_3")}
    for week in range(15):
        # Half the time it is the newest that go, and with them the highest numbers.
        leaving = list(places)[::-1] if random.random() < 0.5 else random.permutation(list(places))
        for name in leaving[: min(random.integers(6), len(places) - 1)]:
            del places[name]
        places |= {f"{random.integers(99)}w{week}.{at}": random.integers(0, 14, 2) for at in range(random.integers(6))}
        table.sample(fraction=1, shuffle=True, seed=week).write_csv(copy := tmp_path / f"{week}.csv")
        old, table, fresh = table, run(places, copy, heights, method), run(places, None, heights, method)
        backwards = run(dict(reversed(places.items())), copy, heights, method)
        assert backwards.reverse().equals(table)
        assert run(places, table, heights, method).equals(table)
        changes = tl.cluster_changes(copy, table)
        for cut in used:
            before, after = clusters(old, cut), clusters(table, cut)
            assert sorted(map(sorted, after.values())) == sorted(map(sorted, clusters(fresh, cut).values()))
            check_numbers(before, after, used[cut])
            assert changes.filter(cut=cut).drop("cut").rows() == list(expected_changes(before, after))
            used[cut] |= after.keys()


def test_a_merge_keeps_the_oldest_number_and_a_split_gives_it_to_the_most():
    first = run({"a": 0, "b": 2, "c": 3, "d": 9})
    merged = run({"a": 0, "b": 2, "c": 3, "d": 9, "bridge": 1}, first)
    assert clusters(merged) == {1: {"a", "b", "c", "bridge"}, 3: {"d"}}
    assert clusters(run({"a": 0, "b": 2, "c": 3, "d": 9}, merged)) == {1: {"b", "c"}, 3: {"d"}, 4: {"a"}}


def test_the_table_records_only_what_its_numbers_do_not_show():
    retired = run({"a": 0}, run({"a": 0, "b": 5}))
    assert retired.to_dicts() == [{"name": "a", "at_1": 1, "numbers_used": "v1 at_1:2"}]
    assert run({"a": 0, "c": 5}, run({"a": 0}, retired)).rows() == [("a", 1), ("c", 3)]


def test_the_address_uses_the_carried_numbers_from_coarse_to_fine():
    previous = {"name": ["a", "b"], "at_9": [7, 7], "at_1": [4, 2], "at_2": [5, 6]}
    assert run({"a": 0, "b": 5}, previous, [1, 9, 2], address=True)["address"].to_list() == ["7.5.4", "7.6.2"]


@pytest.mark.parametrize(
    ("previous", "message"),
    [
        ({"name": ["a"], "at_2": [1]}, "has the cuts at_2, but this run has at_1"),
        ({"name": ["a"], "at_1": [1], "k_1": [1]}, "has the cuts at_1, k_1"),
        ({"sample": ["a"], "at_1": [1]}, "not a table of clusters"),
        ({"name": ["a", "b"], "at_1": ["1", "x"]}, "'x' for 'b' under at_1"),
        ({"name": ["a", "b"], "at_1": [1, None]}, "nothing for 'b'"),
        ({"name": ["a", "b"], "at_1": ["1.0", "1.000"]}, "'1.000' for 'b'"),
        ({"name": ["a"], "at_1": [0]}, "0 for 'a'"),
        ({"name": ["a", "a"], "at_1": [1, 2]}, "more than one row for 'a'"),
        ({"name": ["a", "z", "z"], "at_1": [1, 2, 3]}, "more than one row for 'z'"),
        ({"name": ["a"], "at_1": [1], "numbers_used": ["v2 at_1:5"]}, "from a later threshlink"),
        ({"name": ["a"], "at_1": [2**31 - 1]}, "used up"),
    ],
)
def test_a_wrong_previous_table_is_refused(previous, message):
    with pytest.raises(tl.InputError, match=message):
        run({"a": 0, "b": 5}, previous)


def test_metadata_is_joined_by_name_and_strays_are_reported(caplog):
    metadata = {"ward": ["ICU", "2", "3", "3"], "isolate": ["007", "7", "NA", "NA"], "address": ["x", "y", "z", "z"]}
    table = run({"NA": 0, "007": 1, "new": 5}, metadata=metadata, address=True)
    assert table.columns == ["name", "at_1", "address", "ward", "metadata_address"]
    assert table["ward"].to_list() == ["3", "ICU", None]
    assert "not among the objects: '7'" in caplog.text
    assert "no row for 'new'" in caplog.text


def test_metadata_from_a_pandas_index():
    frame = pd.DataFrame({"depth": [3.5, np.nan]}, index=["b", "a"])
    assert tl.match_metadata(["a", "b"], frame).equals(pl.DataFrame({"depth": [None, 3.5]}))


def test_metadata_that_cannot_be_matched_is_refused():
    with pytest.raises(tl.InputError, match="rows that differ for 'a'"):
        tl.match_metadata(["a"], {"name": ["a", "a"], "ward": [1, 2]})
    with pytest.raises(tl.InputError, match="no column of the metadata holds"):
        tl.match_metadata(["a"], {"name": ["a.fasta"], "ward": [1]})
