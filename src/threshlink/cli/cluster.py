"""``threshlink cluster``."""

import os
import sys
import zipfile
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated

import polars as pl
from cyclopts import Group, Parameter

from ..decisions.carry import STATE_COLUMN, Numbered
from ..decisions.changes import cluster_changes
from ..decisions.correlation import cophenetic_correlation
from ..decisions.cuts import Cut, cuts_of, tie_remarks
from ..decisions.levels import level_table
from ..decisions.metadata import as_frame, pick_column
from ..decisions.summary import cluster_summary
from ..decisions.tables import cluster_table, merge_table
from ..dendrogram import Dendrogram
from ..engine.runtime import Runtime
from ..errors import InputError, require
from ..formats.writing import NEWICK, SAVED_TREE, extension, table_writer, write_tsv
from ..inputs import Data
from ..view.canvas import figure_format
from ..view.levels import plot_levels
from .messages import remark
from .options import LINKING, READING, Counts, File, Heights, Linking, Reading
from .outputs import Fill, check_targets, saved_by, write_all
from .workers import SPREADING, Spreading

Switch = Annotated[bool, Parameter(show_default=False)]

_STANDARD_OUTPUT = "-"
_NEEDS = [("changes", "previous"), ("best_by", "metadata"), ("best_by", "summary"), ("lowest", "best_by")]


def _flag(option: str) -> str:
    return "--" + option.replace("_", "-")


@Parameter(name="*", group=Group("From clusters to decisions", sort_key=7))
@dataclass(frozen=True, kw_only=True)
class Deciding:
    """What to add to the table, and which tables to write beside it.

    Parameters
    ----------
    address
        Add a column with the clusters at all the cuts, from coarse to fine, such as 1.4.7.
    previous
        An earlier table with the same cuts, whose cluster numbers carry over. It may be the output file.
    changes
        Write to this file which clusters are new, grew, merged, split, shrank or vanished since --previous.
    metadata
        A table whose columns are joined on by name.
    summary
        Write to this file each cluster's size, diameter, longest link, nearest other cluster and representative.
    best_by
        Take as representative the member with the highest value in this column of --metadata.
    lowest
        Take the lowest value of --best-by instead.
    levels
        Write to this file the number of clusters, the singletons and the largest cluster at every height.
    levels_plot
        Draw those counts, with the widest stable ranges marked, in this .png, .svg or .pdf file.
    cophenetic
        Report the cophenetic correlation, which reads every pair once more.
    """

    address: Switch = False
    previous: str | None = None
    changes: str | None = None
    metadata: str | None = None
    summary: str | None = None
    best_by: str | None = None
    lowest: Switch = False
    levels: str | None = None
    levels_plot: str | None = None
    cophenetic: Switch = False

    def check(self, has_cuts: bool) -> None:
        for option in "address", "previous", "metadata", "summary":
            if getattr(self, option) and not has_cuts:
                raise InputError(f"{_flag(option)} needs a cut: give --at or -k")
        for option, needed in _NEEDS:
            if getattr(self, option) and not getattr(self, needed):
                raise InputError(f"{_flag(option)} needs {_flag(needed)}")

    def files(self, *options: str) -> list[tuple[str, str]]:
        """The flag and the file of those of the options that are given."""
        return [(_flag(option), path) for option in options if (path := getattr(self, option)) is not None]


_DECIDING = Deciding()


def _holds_tree(path: str) -> bool:
    return extension(path) in (*NEWICK, SAVED_TREE)


def _tree_file(tree: Dendrogram, path: str) -> Fill:
    if extension(path) == SAVED_TREE:
        return saved_by(tree.save, path)
    return lambda file: file.write(tree.newick().encode() + b"\n")


def _build(
    file: str, reading: Reading, linking: Linking, spreading: Spreading, enough: tuple[float, ...], keep_pairs: bool
) -> tuple[Data | Dendrogram, Dendrogram]:
    """The data and its tree, up to --max-height, or else as far as the heights that are ``enough``, if any."""
    stops = enough if linking.max_height is None else (linking.max_height,)
    if keep_pairs:
        data: Data | Dendrogram = reading.read(file, linking)
    else:
        only_close_pairs = linking.method in ("single", "complete") and linking.ties != "scipy"
        data = reading.read_or_load(file, linking, stops if only_close_pairs else ())
    if isinstance(data, Dendrogram) and linking.max_height is not None:
        raise InputError("a saved tree is already built, so max_height cannot stop it; cut it with --at")
    with spreading.client() as client:
        return data, replace(linking, max_height=max(stops, key=data.scale.level, default=None)).link(data, client)


def _remark_on(table: pl.DataFrame, tree: Dendrogram, cuts: list[Cut]) -> None:
    for text in tie_remarks(tree, cuts):
        remark(text)
    if STATE_COLUMN in table.columns:
        remark(f"the last column, {STATE_COLUMN}, keeps retired numbers from coming back; leave it in the table")


def cluster(
    file: File,
    /,
    *,
    at: Heights = (),
    k: Counts = (),
    output: Annotated[tuple[str, ...], Parameter(name=["--output", "-o"], show_default=False)] = (),
    deciding: Deciding = _DECIDING,
    linking: Linking = LINKING,
    reading: Reading = READING,
    spreading: Spreading = SPREADING,
) -> None:
    """Write the cluster of each object at each cut, or with no cut the table of merges.

    Parameters
    ----------
    output
        Write here instead of to standard output: the table as .tsv, .csv, .parquet, .json or .xlsx, or the tree as
        .nwk (Newick) or .npz (to be cut again as FILE). May be repeated.
    """
    deciding.check(bool(at or k))
    tree_files = [path for path in output if _holds_tree(path)]
    table_files = [path for path in output if not _holds_tree(path)]
    side_tables = deciding.files("changes", "summary", "levels")
    side_files = [*(("-o", path) for path in tree_files), *side_tables, *deciding.files("levels_plot")]
    if not table_files and (at or k or not side_files) and _STANDARD_OUTPUT not in dict(side_tables).values():
        table_files = [_STANDARD_OUTPUT]

    # Whatever can be refused is refused before the work.
    Runtime(linking.threads, linking.memory)
    if os.path.isfile(file) and SAVED_TREE not in file.lower() and not zipfile.is_zipfile(file):
        linking.need_method()
    writers = {path: table_writer(path, ", or .nwk or .npz for the tree") for path in table_files}
    writers |= {path: table_writer(path) for _, path in side_tables}
    if deciding.levels_plot is not None:
        figure_format(deciding.levels_plot)
        require("matplotlib", "plot")
    sources = {"FILE": file, "--objects": reading.objects, "--metadata": deciding.metadata}
    check_targets([*(("-o", path) for path in table_files), *side_files], sources)
    check_targets(side_files, {"--previous": deciding.previous})
    previous = None if deciding.previous is None else Numbered.of(deciding.previous)
    if previous is not None:
        previous.check_cuts([*(Cut(height, None, 0).column for height in at), *(Cut(None, n, 0).column for n in k)])
    metadata = None if deciding.metadata is None else as_frame(deciding.metadata, "metadata")
    if metadata is not None and deciding.best_by is not None:
        pick_column(metadata, deciding.best_by)

    whole = any([k, tree_files, deciding.levels, deciding.levels_plot, deciding.cophenetic])
    whole |= bool(deciding.summary) and linking.method == "single"  # a summary would go on to build the rest
    data, tree = _build(
        file, reading, linking, spreading, () if whole else at, bool(deciding.summary or deciding.cophenetic)
    )

    tables: dict[str, pl.DataFrame] = {}
    if at or k:
        table = cluster_table(tree, at, k, address=deciding.address, previous=previous, metadata=metadata)
        _remark_on(table, tree, cuts_of(tree, at, k))
        tables |= dict.fromkeys(table_files, table)
        if deciding.changes is not None:
            tables[deciding.changes] = cluster_changes(previous, table)
        if deciding.summary is not None:
            tables[deciding.summary] = cluster_summary(
                data,
                tree,
                at,
                k,
                previous=previous,
                best_by=None if deciding.best_by is None else pick_column(table, deciding.best_by),
                lowest=deciding.lowest,
                threads=linking.threads,
                memory=linking.memory,
                progress=linking.progress,
            )
    elif table_files:
        tables |= dict.fromkeys(table_files, merge_table(tree))
    if deciding.levels is not None:
        tables[deciding.levels] = level_table(tree)
    if deciding.cophenetic:
        correlation = cophenetic_correlation(data, tree, threads=linking.threads, progress=linking.progress)
        remark(f"the cophenetic correlation is {correlation:.4f}")

    printed = tables.pop(_STANDARD_OUTPUT, None)
    files: dict[str, Fill] = {path: partial(writers[path], table) for path, table in tables.items()}
    files |= {path: _tree_file(tree, path) for path in tree_files}
    if deciding.levels_plot is not None:
        files[deciding.levels_plot] = saved_by(partial(plot_levels, tree), deciding.levels_plot)
    write_all(files)
    if printed is not None:
        write_tsv(printed, sys.stdout.buffer)
