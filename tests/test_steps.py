from itertools import combinations, islice

import numpy as np
import pytest
from explained import FIVE_FILE, KINDS, five, tied

import threshlink as tl
from threshlink.cli import main
from threshlink.explain import batches


def test_the_worked_example_under_single_linkage():
    steps = list(tl.steps(five(), "single"))
    assert [step.level for step in steps] == list(range(11))
    assert {step.level: step.merges for step in steps if step.merges} == {
        1: [(("x2",), ("x3",))],
        2: [(("x1",), ("x4",))],
        3: [(("x2", "x3"), ("x5",))],
        4: [(("x1", "x4"), ("x2", "x3", "x5"))],
    }
    assert [step.level for step in steps if step.decided] == [3]
    assert "inside a cluster" in str(steps[5])


def test_the_worked_example_under_complete_linkage():
    steps = list(tl.steps(five(), "complete"))
    assert [step.level for step in steps if step.merges] == [1, 2, 7, 10]
    assert [step.level for step in steps if step.decided] == [7]
    assert steps[5].graph == [("x2", "x3"), ("x1", "x4"), ("x2", "x5"), ("x4", "x5"), ("x2", "x4")]
    assert [steps[level].waiting[0].missing for level in (3, 4)] == [(("x3", "x5"),), (("x1", "x5"),)]
    assert steps[5].cliques == [(("x2", "x4", "x5"), (("x1", "x4"), ("x2", "x3")))]
    assert steps[6].cliques == [(("x1", "x2", "x4"), (("x2", "x3"),))]
    assert steps[7].cliques[0].members == ("x1", "x2", "x4", "x5")
    assert steps[7].clusters == [("x1", "x4", "x5"), ("x2", "x3")]


@pytest.mark.parametrize("method", ["single", "complete"])
@pytest.mark.parametrize("kind", KINDS)
def test_every_step_is_a_cut_of_the_tree(kind, method, monkeypatch):
    monkeypatch.setattr(batches, "_FIRST_BATCH", 4)
    for seed in range(16):
        ties = ["name", "position"][seed % 2]
        data, square = tied(kind, 1 + seed, seed, top=3 + 2 * seed)
        tree, steps = tl.linkage(data, method, ties=ties), list(tl.steps(data, method, ties=ties))
        for step in steps:
            labels = tree.cut(height=step.level)
            assert step.labels.tolist() == labels.tolist()
            assert [set(cluster) for cluster in step.clusters] == [
                set(np.array(data.names)[labels == label]) for label in range(step.count)
            ]
            expected = np.argwhere(np.triu(square == data.scale.flip(step.level), 1)) if step.rank else []
            assert {frozenset(edge) for edge in step.edges} == {frozenset(map(data.name, pair)) for pair in expected}
        assert sum(len(step.edges) for step in steps) == np.triu(np.isfinite(square), 1).sum()
        assert sum(len(step.merges) for step in steps) == len(tree.heights)


@pytest.mark.parametrize("kind", KINDS)
def test_the_reasons_are_true(kind):
    data, square = tied(kind, 14, 3, top=25)
    for step in list(tl.steps(data, "complete")):

        def is_edge(pair, step=step):
            return square[data.position(pair[0]), data.position(pair[1])] <= data.scale.flip(step.level)

        for waiting in step.waiting:
            assert set(waiting.clusters) <= set(step.clusters)
            assert waiting.missing
            assert not any(map(is_edge, waiting.missing))
        for members, breaks in step.cliques:
            assert all(map(is_edge, combinations(members, 2)))
            cut = tuple(c for c in step.clusters if 0 < len(set(c) & set(members)) < len(c))
            assert breaks == cut != ()


@pytest.mark.parametrize("method", ["single", "complete"])
def test_the_steps_follow_scipys_order_of_ties(method):
    data, _ = tied("distances", 20, 0)
    tree = tl.linkage(data, method, ties="scipy")
    for step in tl.steps(data, method, ties="scipy"):
        assert step.labels.tolist() == tree.cut(height=step.level).tolist()
        assert all(waiting.missing for waiting in step.waiting)


def test_the_first_steps_need_few_of_the_edges(monkeypatch):
    sizes = []

    def counting(*arguments, **options):
        graph = tl.threshold_graph(*arguments, **options)
        sizes.append(graph.pair_count)
        return graph

    monkeypatch.setattr(batches, "threshold_graph", counting)
    steps = list(islice(tl.steps(np.random.default_rng(0).random((1500, 3)), "complete"), 200))
    assert steps[-1].rank == 199
    assert 199 <= sum(sizes) < 20_000


def test_the_search_for_cliques_is_bounded():
    # All but ninety of the pairs are edges, which makes 3**30 maximal cliques.
    trio = np.arange(90) // 3
    square = np.where(trio[:, None] == trio, 2.0, 1.0) * ~np.eye(90, dtype=bool)
    assert len(list(tl.steps(tl.Distances(square), "complete"))[1].cliques) == 5


def test_a_level_with_more_edges_than_memory_is_refused():
    with pytest.raises(tl.MemoryBudgetError, match="44,850 edges"):
        list(tl.steps(tl.Distances(np.ones(300 * 299 // 2)), "single", memory="10MB"))


def test_max_height_ends_the_steps():
    assert [step.level for step in tl.steps(five(), "complete", max_height=2.5)] == [0, 1, 2]


def test_other_methods_are_refused_at_once():
    with pytest.raises(tl.InputError, match="single and complete"):
        tl.steps(five(), "ward")


def test_the_command_stops_where_the_outcome_is_decided(capsys):
    main(["steps", FIVE_FILE, "--method", "complete"])
    text = capsys.readouterr().out
    assert "5 edges: x2-x3, x1-x4, x2-x5, x4-x5, x2-x4" in text
    assert "{x2, x4, x5} is a clique but not a cluster" in text
    assert text.index("G(7)") < text.index("decided") < text.index("2 levels with no merge") < text.index("G(10)")
    main(["steps", FIVE_FILE, "--method", "single", "--all"])
    assert capsys.readouterr().out.count("G(") == 11


def test_the_command_shows_ranks_and_forests(tmp_path, capsys):
    (file := tmp_path / "three.csv").write_text(",a,b,c\na,0,0.5,70\nb,0.5,0,80\nc,70,80,0\n")
    main(["steps", str(file), "--method", "complete", "--ranks", "--all"])
    assert "G(2): add a-c" in capsys.readouterr().out
    main(["steps", str(file), "--method", "complete", "--max-height", "75"])
    assert capsys.readouterr().out.endswith("No more merges: 2 clusters are left at 75.\n")
