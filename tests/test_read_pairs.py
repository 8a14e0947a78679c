"""Lists of pairs."""

import multiprocessing

import numpy as np
import polars as pl
import pytest
from files import described, refusal, text_of, written

import threshlink as tl
from threshlink.engine import interning
from threshlink.formats import pairs, parquet, text
from threshlink.inputs import register

SKANI = (
    "Ref_file\tQuery_file\tANI\tAlign_fraction_ref\tAlign_fraction_query\tRef_name\tQuery_name\n"
    "a.fa\tb.fa\t99.1\t80\t85\tchr 1, complete\tcontig 2\n"
    "b.fa\tc.fa\t96.5\t50\t20\tcontig 2\tplasmid, 5' end\n"
    "c.fa\td.fa\t97\t49.9\t90\tplasmid, 5' end\tx\n"
)


def pairs_of(graph):
    rows = zip(graph.u, graph.v, graph.weight.tolist(), strict=True)
    return {"-".join(sorted([graph.names[u], graph.names[v]])): value for u, v, value in rows}


@pytest.mark.parametrize(
    ("content", "similarity", "expected"),
    [
        ("a b 0.5\n", False, {"a-b": 0.5}),
        ("a b 1\na c 2\nb c 3\n", False, {"a-b": 1, "a-c": 2, "b-c": 3}),
        ("  a   b  0\n b c   2  \n", False, {"a-b": 0, "b-c": 2}),
        ("a\ta\t0\na\tNA\t87\nNA\ta\t87\nNA\tNA\t0\n", False, {"NA-a": 87}),
        ("a,a,1\na,b,0.3\n", True, {"a-b": 0.3}),
        (
            "x,y,snps\n007,7,3\n7,7.0,4\nq,r,5\ns,t,6\nu,w,7\n",
            False,
            {"007-7": 3, "7-7.0": 4, "q-r": 5, "s-t": 6, "u-w": 7},
        ),
        ("source,target,weight\n1,2,5\n2,3,6\n", False, {"1-2": 5, "2-3": 6}),
        ("source,target,weight\n1,2,5\n2,3,6\n1,3,7\n", False, {"1-2": 5, "2-3": 6, "1-3": 7}),
        ("n,id1,m,id2,ani,k\n0,a,0,b,0.5,1\n0,b,0,c,0.25,1\n", True, {"a-b": 0.5, "b-c": 0.25}),
        ("one;two;Distance\na;b;1,5\nc;d;2\n", False, {"a-b": 1.5, "c-d": 2}),
        ("a\ta\t0\t0\t1000/1000\nb\ta\t0.24\t9e-12\t3/1000\n", False, {"a-b": 0.24}),
        ("a\tb\t99\t170\t171\nb\ta\t98\t160\t175\na\tc\t80.5\t20\t171\n", True, {"a-b": 98.5, "a-c": 80.5}),
        (SKANI, True, {"a.fa-b.fa": 99.1, "b.fa-c.fa": 96.5, "c.fa-d.fa": 97}),
        ('a\t5" disk\t1\nb\t3" disk\t2\n', False, {'5" disk-a': 1, '3" disk-b': 2}),
        ('"a, x", "b", 1\n"b", "c ""d""", 2\n', False, {"a, x-b": 1, 'b-c "d"': 2}),
    ],
)
def test_lists_are_recognised(tmp_path, content, similarity, expected):
    graph = tl.read(written(tmp_path, content))
    assert (graph.similarity, pairs_of(graph)) == (similarity, expected)


def test_a_format_with_its_own_rule_says_so_and_yields_to_the_user(tmp_path):
    path = written(tmp_path, "a\tb\t99\t170\t171\nb\ta\t98\t60\t175\n")
    assert "the mean of both directions, as fastANI takes it" in described(path)
    assert pairs_of(tl.read(path, symmetrize="min")) == {"a-b": 98}
    assert pairs_of(tl.read(path, where="mapped/fragments>=0.5")) == {"a-b": 99}


def test_conditions_drop_pairs_but_no_objects(tmp_path):
    path = written(tmp_path, SKANI)
    assert list(pairs_of(tl.read(path, where="align fraction ref ≥ 50"))) == ["a.fa-b.fa", "b.fa-c.fa"]
    assert list(pairs_of(tl.read(path, where=["4>=50", "Align_fraction_query>20"]))) == ["a.fa-b.fa"]
    assert list(pairs_of(tl.read(path, where="Query_name=x"))) == ["c.fa-d.fa"]
    nothing = tl.read(path, where="ANI>100")
    assert (nothing.n, nothing.pair_count) == (4, 0)
    assert pairs_of(tl.read(written(tmp_path, "a b NA\nb c 2\n"), where="3>=0")) == {"b-c": 2}


def test_columns_by_name_or_number(tmp_path):
    path = written(tmp_path, "len,p,q,x,y\n9,a,b,1,2\n9,b,c,3,4\n")
    assert (
        pairs_of(tl.read(path, columns="p,Q,y")) == pairs_of(tl.read(path, columns=[2, 3, 5])) == {"a-b": 2, "b-c": 4}
    )


@pytest.mark.parametrize(
    "listing",
    ["# week 3\nobjects\nz, 1\nb\na\n", "z, 1\r\nb\r\n\r\na", '"z, 1"\nb\na\n', 'id,size\n"z, 1",3\nb,4\na,5\n'],
)
def test_objects_keep_those_in_no_pair(tmp_path, listing):
    graph = tl.read(path := written(tmp_path, "a b 1\n"), objects=written(tmp_path, listing, "list"))
    assert described(path, objects=tmp_path / "list").endswith("in no pair: 'z, 1'")
    assert (graph.names, pairs_of(graph)) == (("z, 1", "b", "a"), {"a-b": 1})


def test_a_heading_that_is_in_a_pair_is_an_object(tmp_path):
    graph = tl.read(written(tmp_path, "a sample 1\n"), objects=written(tmp_path, "sample\na\nz\n", "list"))
    assert set(graph.names) == {"sample", "a", "z"}


@pytest.mark.parametrize("content", ["id1,id2,ani\n", "Ref_file\tQuery_file\tANI\tAlign_fraction_ref\n"])
def test_no_pairs_at_all_leave_every_object_alone(tmp_path, content):
    graph = tl.read(written(tmp_path, content), objects=["a", "b"], similarity=True)
    assert (graph.names, graph.pair_count) == (("a", "b"), 0)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("a b 1\nb a 2\n", {}, "two values between 'a' and 'b'"),
        ("a b 1\nb a 9\n", {"max_height": 2}, "two values between 'a' and 'b'"),
        ("a,b,1\n\nb,c,\n", {}, "line 3, column '3': the value is missing"),
        ("a,b,1\n,c,2\nc,d,3\n", {}, "line 2, column '1': the name is missing"),
        ("a,b,1x\nb,c,2\na,c,3\n", {}, "'1x' is not a number"),
        ("p,q,dist\na,b,1\nb,c,2,5\n", {}, "line 3 has more than the table's 3 columns"),
        ('p,q,dist\na,b,1\n"b,c,2\n', {"format": "pairs"}, "the quotes in line 3"),
        ("a b 97.5\nb c 88\n", {}, "may be similarities"),
        ("p,q,score\na,b,3\nb,c,1\n", {}, "may be similarities"),
        ("p,q,dist\na,a,100\na,b,90\n", {}, "may be similarities"),
        ("1 2 0.5\n2 3 0.1\n4 5 0.2\n7 8 0.1\n9 1 0.3\n", {}, 'format="pairs" or format="features"'),
        ("p,q,x,y\na,b,1,2\nb,c,3,4\n", {}, "takes columns="),
        ("a b 1\n", {"objects": ["a"]}, "'b' is in a pair, but not in the list"),
        ("a b 1\n", {"columns": "1,2,ani"}, "there is no column 'ani'"),
        ("a b 1\n", {"where": "3"}, "where must be"),
        ("a b 1\n", {"where": "3>x"}, "needs a number"),
        ("a b 1\n", {"format": "pairs", "metric": "cosine"}, "does not apply to a list of pairs"),
    ],
)
def test_a_bad_list_is_refused_with_its_place(tmp_path, content, options, message):
    assert message in refusal(tmp_path, content, **options)


@pytest.mark.parametrize("rule", ["min", "max", "mean"])
@pytest.mark.parametrize("similarity", [False, True])
@pytest.mark.parametrize("container", ["text", "parquet"])
def test_streaming_and_row_order_change_no_cluster(tmp_path, monkeypatch, rule, similarity, container):
    monkeypatch.setattr(text, "BLOCK_BYTES", 500)
    monkeypatch.setattr(parquet, "_BATCH_CELLS", 1)
    monkeypatch.setattr(pairs, "_PART_ROWS", 300)
    random, height = np.random.default_rng(2), 18 if similarity else 2
    u, v = (np.char.add("n", ends.astype(str)) for ends in random.integers(90, size=(2, 2500)))
    frame = pl.DataFrame({"a": u, "b": v, "weight": random.integers(21, size=len(u))})
    whole = tl.Graph(*frame, similarity=similarity, symmetrize=rule)
    frame = frame.sample(fraction=1, shuffle=True, seed=1)
    getattr(frame, "write_csv" if container == "text" else "write_parquet")(tmp_path / "file")
    near = tl.read(tmp_path / "file", similarity=similarity, symmetrize=rule, max_height=height)
    assert near.pair_count < whole.pair_count / 4
    for method in "single", "complete":
        one, other = (
            dict(zip(graph.names, tl.linkage(graph, method, max_height=height).cut(height), strict=True))
            for graph in (whole, near)
        )
        assert one == other


def test_a_float32_value_stays_within_its_own_height(tmp_path):
    frame = pl.DataFrame({"a": ["x", "y"], "b": ["y", "z"], "distance": np.float32([0.1, 0.2])})
    frame.write_parquet(tmp_path / "file")
    assert tl.linkage(tl.read(tmp_path / "file", max_height=0.1), "single").cut(0.1).tolist() == [0, 0, 1]


def test_an_error_in_a_late_block_has_its_line(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 100)
    rows = [["a", "b", "dist"], *([f"x{i}", f"x{i + 1}", "oops" if i == 1500 else i] for i in range(2000))]
    assert "line 1502, column 'dist': 'oops'" in refusal(tmp_path, text_of(rows))


@pytest.mark.parametrize("plain_batches", [0, 3, 99])
@pytest.mark.parametrize("collide", [False, True])
def test_names_are_numbered_by_first_appearance(monkeypatch, plain_batches, collide):
    plain = iter([True] * plain_batches + [False])
    monkeypatch.setattr(register, "_FEW", 0)
    monkeypatch.setattr(register, "stay_plain", lambda steps: next(plain))
    if collide:
        monkeypatch.setattr(interning, "hash_names", lambda text, starts, sizes, hashes: hashes.fill(7))
    random, names, expected = np.random.default_rng(3), register.Register(["5"]), {"5": 0}
    pool = np.array(
        ["".join(random.choice(list("5北\0\n"), size)) + "é" * (size % 3) for size in [*range(30)] * 30], object
    )
    for batch in random.choice(pool, (6, 200, 2)):
        known = len(expected)
        positions = names.positions(register.Cells.of(*(pl.Series(list(side)) for side in batch.T)))
        assert positions.tolist() == [expected.setdefault(name, len(expected)) for name in batch.ravel()]
        assert names.names(known) == list(expected)[known:]
    assert names.names() == list(expected)


@pytest.mark.parametrize("start", ["", "a long common start é"])
def test_names_sort_by_code_point(start):
    random, letters = np.random.default_rng(4), ["a", "b", "é", "北", "\0"]
    names = list(
        {start + "".join(letters[at] for at in random.integers(5, size=size)): 0 for size in [*range(14)] * 200}
    )
    assert [names[at] for at in register.sorted_positions(pl.Series(names))] == sorted(names)


@pytest.mark.parametrize("kind", [list, np.array, pl.Series, lambda names: pl.Series(names, dtype=pl.Categorical)])
def test_graphs_take_names_in_any_container(kind):
    graph = tl.Graph(kind(["b", "nan"]), kind(["c", "b"]), [1, 2])
    assert (graph.names, pairs_of(graph)) == (("b", "c", "nan"), {"b-c": 1, "b-nan": 2})


@pytest.mark.parametrize("ends", [["a", None], ["a", np.nan], pl.Series(["a", None])])
def test_a_graph_refuses_a_missing_name(ends):
    with pytest.raises(tl.InputError, match="pair 1 lacks the name"):
        tl.Graph(["x", "y"], ends, [1, 2])


def _in_a_forked_child(path):
    tl.forks._PATIENCE_SECONDS = 0.2
    assert tl.Graph(["a"], ["b"], [1]).names == ("a", "b")
    with pytest.raises(tl.InputError, match="spawn"):
        tl.read(path)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_does_not_hang(tmp_path):
    tl.read(path := written(tmp_path, "a b 1\n"))
    child = multiprocessing.get_context("fork").Process(target=_in_a_forked_child, args=[path], daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0


@pytest.mark.parametrize(
    ("first", "rest"), [("SNP distances 2024", "a b 1\nb c 2\n"), ("Results week 12", "s1 s2 1\ns2 s3 2\n")]
)
def test_a_title_that_looks_like_a_pair_is_refused_unless_a_header_settles_it(tmp_path, first, rest):
    assert "line 1 could be a title or a pair" in refusal(tmp_path, f"{first}\n{rest}")
    assert tl.read(written(tmp_path, f"a b value\n{first}\n{rest}")).pair_count == 3


@pytest.mark.parametrize(
    ("first", "count"), [("# pairs 2024", 2), ("x y 12", 3), ("a c 2024", 3), ("x y 2024.5", 3), ("x1 y1 2024", 3)]
)
def test_a_first_row_that_is_plainly_a_comment_or_a_pair(tmp_path, first, count):
    assert tl.read(written(tmp_path, f"{first}\na b 1\nb c 2\n")).pair_count == count
