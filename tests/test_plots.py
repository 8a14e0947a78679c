import io
import pickle
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from explained import AWKWARD, FIVE_FILE, KINDS, five, tied
from matplotlib import font_manager
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from oracle import FIVE

import threshlink as tl
from threshlink.cli import main
from threshlink.view.canvas import as_typed
from threshlink.view.layout import lay_out, telling_positions


def axes():
    return Figure().add_subplot()


def drawn(ax, name):
    return next(artist for artist in ax.get_children() if artist.get_gid() == name)


def texts_in(figure):
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig(svg := io.BytesIO(), format="svg")
    return {"".join(text.itertext()) for text in ElementTree.fromstring(svg.getvalue()).iterfind(".//{*}text")}


def colour_of_each_object(ax, tree, band):
    colours = np.empty(tree.n, object)
    for block, colour in zip(drawn(ax, band).get_paths(), drawn(ax, band).get_facecolor(), strict=True):
        x = block.vertices[:, 0]
        colours[tree.order[round(x.min()) : round(x.max()) + 1]] = to_hex(colour)
    return colours


@pytest.mark.parametrize("method", ["single", "complete"])
@pytest.mark.parametrize("kind", KINDS)
def test_colours_agree_with_the_cut(kind, method):
    tree = tl.linkage(tied(kind, 18, 1, top=20)[0], method)
    for cut in {"height": tree.heights[4]}, {"k": 13}, {"k": 18}, {"k": 18 - len(tree.heights)}:
        ax, labels = tree.plot(ax=axes(), **cut), tree.cut(**cut)
        colours = colour_of_each_object(ax, tree, "clusters")
        assert ((colours[:, None] == colours) == (labels[:, None] == labels)).all()
        links, kept = drawn(ax, "links"), tree.merges_within(**cut)
        assert [link[1, 1] for link in links.get_segments()] == tree.heights.tolist()
        link_colours = list(map(to_hex, links.get_colors()))
        assert link_colours[:kept] == colours[tree.pairs[:kept, 0]].tolist()
        assert not set(link_colours[kept:]) & set(colours)
        assert ax.yaxis_inverted() == tree.similarity


@pytest.mark.parametrize("orientation", ["top", "bottom", "left", "right"])
def test_the_root_is_on_the_side_asked_for(orientation):
    ax = tl.linkage(five(), "complete").plot(k=3, orientation=orientation, ax=axes())
    upright = orientation in ("top", "bottom")
    assert [label.get_text() for label in (ax.xaxis if upright else ax.yaxis).get_ticklabels()] == [
        f"x{number}" for number in (2, 3, 5, 1, 4)
    ]
    leaf, root = ax.transData.transform(drawn(ax, "links").get_segments()[-1][:2])[:, int(upright)]
    assert (root > leaf) == (orientation in ("top", "right"))
    assert drawn(ax, "cut").get_data()[upright][0] == 4.5


@pytest.mark.parametrize("method", ["average", "weighted", "ward"])
def test_other_methods_plot(method):
    tree = tl.linkage(five(), method)
    assert len(drawn(tree.plot(k=2, ax=axes()), "links").get_segments()) == 4


@pytest.mark.parametrize("values", [[], [0.0], [np.inf], [3, 3, 3]])
def test_the_smallest_trees_draw(values, tmp_path):
    data = tl.Distances(np.array(values, float))
    tree = tl.linkage(data, "complete")
    assert len(tl.text_tree(tree, k=data.n).splitlines()) == data.n + 1
    assert tl.heatmap(data, tree, k=data.n, path=tmp_path / "heat.png").images
    assert tl.plot_steps(data, "single", path=tmp_path / "steps.png").axes


def test_a_reduced_layout_is_the_tree_of_its_leaves():
    tree = tl.linkage(np.random.default_rng(0).random((300, 2)), "single", max_height=0.07)
    layout = lay_out(tree, positions := telling_positions(tree, 60))
    assert len(layout.leaves) <= 60
    joins = np.full((tree.n, tree.n), np.inf)
    joins[np.triu_indices(tree.n, 1)] = tree.cophenetic()
    members = [[leaf] for leaf in tree.order[positions]]
    for (left, right), level in zip(layout.children, layout.level[len(positions) :], strict=True):
        assert (np.minimum(joins, joins.T)[np.ix_(members[left], members[right])] == level).all()
        members.append(members[left] + members[right])
    assert len(layout.roots) == len(set(tree.cut(height=0.07)[layout.leaves])) > 1


def test_a_deep_chain_collapses_to_what_can_be_seen():
    n = 50_000
    tree = pickle.loads(pickle.dumps(tl.linkage(tl.Graph(range(n - 1), range(1, n), np.arange(n - 1.0)), "single")))
    ax = tree.plot(k=3, ax=axes())
    links = drawn(ax, "links").get_segments()
    assert len(links) < 2000
    assert [link[1, 1] for link in links[-50:]] == tree.heights[-50:].tolist()
    assert "50,000 objects" in ax.get_xlabel()
    assert "more" in tl.text_tree(tree, rows=10)


@pytest.mark.filterwarnings("ignore:Glyph")
def test_names_show_as_typed(tmp_path):
    names = [*AWKWARD[:4], "_low"]
    data, column = five(names), pd.Series(["$x^2$", "_b", "_b", None, "_b"], names, name="$col$")
    tree = tl.linkage(data, "complete")
    for figure in (
        tree.plot(color_by=column, path=tmp_path / "tree.png").figure,
        tl.heatmap(data, tree, color_by=column, path=tmp_path / "heat.png").figure,
    ):
        assert {*names, "$x^2$", "_b", "$col$", "no value"} <= texts_in(figure)
    panels = tl.plot_steps(data, "single", path=tmp_path / "steps.png")
    assert set(names) <= {text.partition("  ")[0] for text in texts_in(panels)}
    assert all(name in tl.text_tree(tree) for name in names)


def test_a_font_is_found_for_characters_that_the_default_lacks():
    # Matplotlib ships the STIX fonts, which have this letter; its default font does not.
    families = as_typed(["\N{MATHEMATICAL FRAKTUR CAPITAL A}"])["fontfamily"]
    assert len(families) == 2
    assert font_manager.get_font(font_manager.findfont(families[1])).get_char_index(0x1D504)


def test_leaves_are_coloured_by_name_or_in_order():
    tree = tl.linkage(five(), "complete")
    for column in ["a", "b", "a", "b", None], {"x4": "b", "x3": "a", "x2": "b", "x1": "a"}:
        colours = colour_of_each_object(tree.plot(color_by=column, ax=axes()), tree, "groups")
        assert colours[0] == colours[2] != colours[1] == colours[3] != colours[4]
    with pytest.raises(tl.InputError, match="2 values for 5 objects"):
        tree.plot(color_by=["a", "b"], ax=axes())


def test_a_series_goes_by_position_for_objects_without_names():
    tree = tl.linkage([[0], [1], [5]], "single")
    colours = colour_of_each_object(tree.plot(color_by=pd.Series(list("aab"), [2, 0, 1]), ax=axes()), tree, "groups")
    assert colours[0] == colours[1] != colours[2]


def test_many_numbers_are_coloured_by_range():
    tree = tl.linkage(np.arange(30.0)[:, None], "single")
    ax = tree.plot(color_by=list(map(str, range(30))), ax=axes())
    assert [text.get_text() for text in ax.get_legend().get_texts()][::5] == ["0 to 4", "25 to 29"]
    assert np.unique(colour_of_each_object(ax, tree, "groups"), return_counts=True)[1].tolist() == [5] * 6


def test_the_heat_map_is_in_leaf_order():
    tree = tl.linkage(five(), "complete")
    ax = tl.heatmap(five(), tree, height=5, ax=axes())
    assert ax.images[0].get_array().tolist() == FIVE[np.ix_(tree.order, tree.order)].tolist()
    assert [(frame.get_x(), frame.get_width()) for frame in ax.patches] == [(-0.5, 2), (2.5, 2)]


def test_the_panels_of_the_worked_example(tmp_path):
    panels = [ax for ax in tl.plot_steps(five(), path=tmp_path / "steps.png").axes if ax.get_title("left")]
    single, complete = ["G(0)", "G(1)", "G(2)", "G(3)  decided"], [*map("G({})".format, range(7)), "G(7)  decided"]
    assert [ax.get_title("left") for ax in panels] == single + complete
    assert [len(drawn(panels[9], part).get_segments()) for part in ("old", "new")] == [4, 1]
    assert panels[7].get_xlabel() == "needs x3-x5"
    assert len({ax.collections[-1].get_offsets().tobytes() for ax in panels}) == 1


def test_long_names_get_letters_in_the_panels(tmp_path):
    names = [f"genomes/Enterococcus_faecalis_strain_{number}.fasta" for number in range(1, 6)]
    *panels, tree = tl.plot_steps(five(names), "complete", path=tmp_path / "steps.svg").axes
    leaves = [label.get_text() for label in tree.get_xticklabels()]
    assert leaves[1].endswith("strain_3.fasta  B")
    assert [text.get_text() for text in panels[3].texts] == list("DABEC")
    assert panels[3].get_xlabel() == "needs B-C"


@pytest.mark.parametrize(("name", "start"), [("a.png", b"\x89PNG"), ("a.SVG", b"<?xml"), ("a.pdf", b"%PDF")])
def test_the_command_writes_each_format(name, start, tmp_path):
    main(["plot", FIVE_FILE, "--method", "complete", "--at", "5", "--size", "4x3", "-o", str(tmp_path / name)])
    assert (tmp_path / name).read_bytes().startswith(start)


def test_the_command_prints_a_saved_tree_with_metadata(tmp_path, capsys):
    tl.linkage(five(), "complete").save(saved := tmp_path / "tree.npz")
    (table := tmp_path / "wards.csv").write_text("id,ward,age\nx5,ICU,3\nx2,east,4\n")
    main(["plot", str(saved), "-k", "2", "--metadata", str(table), "--color-by", "ward"])
    assert capsys.readouterr().out.splitlines()[2].split()[:3] == ["x5", "ICU", "1"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [("-k 9", "from 1 to the 5"), ("--size big", "such as 8x5"), ("--color-by a", "--metadata"), ("-k 2 --at 1", "-k")],
)
def test_a_mistake_leaves_the_old_figure(flags, message, tmp_path, capsys):
    (old := tmp_path / "tree.png").write_text("old")
    with pytest.raises(SystemExit):
        main(["plot", FIVE_FILE, "--method", "single", "-o", str(old), *flags.split()])
    assert message in capsys.readouterr().err
    assert old.read_text() == "old"
