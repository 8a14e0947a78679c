"""``threshlink cluster``."""

import sys
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated

import polars as pl
from cyclopts import Group, Parameter

from ..decisions.carry import STATE_COLUMN, Numbered
from ..decisions.changes import cluster_changes
from ..decisions.cuts import cuts_of, tie_remarks
from ..decisions.metadata import as_frame
from ..decisions.tables import cluster_table, merge_table
from ..dendrogram import Dendrogram
from ..errors import InputError
from ..formats.writing import NEWICK, SAVED_TREE, extension, table_writer, write_tsv
from .options import LINKING, READING, Counts, File, Heights, Linking, Reading, remark
from .outputs import Fill, check_targets, saved_by, write_all

_STANDARD_OUTPUT = "-"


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
        Write which clusters are new, grew, merged, split, shrank or vanished since --previous.
    metadata
        A table whose columns are joined on by name.
    """

    address: Annotated[bool, Parameter(show_default=False)] = False
    previous: str | None = None
    changes: str | None = None
    metadata: str | None = None

    def check(self, has_cuts: bool) -> None:
        for flag in "address", "previous", "metadata":
            if getattr(self, flag) and not has_cuts:
                raise InputError(f"--{flag} needs a cut: give --at or -k")
        for flag, needed in (("changes", "previous"),):
            if getattr(self, flag) and not getattr(self, needed):
                raise InputError(f"--{flag} needs --{needed}".replace("_", "-"))

    def tables(self) -> list[tuple[str, str]]:
        """The flag and the file of each further table."""
        return [(f"--{flag}", path) for flag in ("changes",) if (path := getattr(self, flag)) is not None]


_DECIDING = Deciding()


def _holds_tree(path: str) -> bool:
    return extension(path) in (*NEWICK, SAVED_TREE)


def _tree_file(tree: Dendrogram, path: str) -> Fill:
    if extension(path) == SAVED_TREE:
        return saved_by(tree.save, path)
    return lambda file: file.write(tree.newick().encode() + b"\n")


def _loosest(heights: tuple[float, ...], similarity: bool | None) -> float | None:
    """The cut that links most, unless that depends on a kind of value that is not yet known."""
    if not heights or (similarity is None and len(set(heights)) > 1):
        return None
    return min(heights) if similarity else max(heights)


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
    if not table_files and (at or k or not tree_files):
        table_files = [_STANDARD_OUTPUT]
    writers = {path: table_writer(path, ", or .nwk or .npz for the tree") for path in table_files}
    writers |= {path: table_writer(path) for _, path in deciding.tables()}
    targets = [("-o", path) for path in [*table_files, *tree_files]] + deciding.tables()
    check_targets(targets, {"FILE": file, "--objects": reading.objects, "--metadata": deciding.metadata})
    check_targets([target for target in targets if target[1] not in table_files], {"--previous": deciding.previous})
    previous = None if deciding.previous is None else Numbered.of(deciding.previous)
    metadata = None if deciding.metadata is None else as_frame(deciding.metadata, "metadata")

    stops = (linking.max_height,) if linking.max_height is not None else () if k or tree_files else at
    local = linking.method in ("single", "complete") and linking.ties != "scipy"
    data = reading.read_or_load(file, _loosest(stops, reading.similarity) if local else None)
    tree = replace(linking, max_height=_loosest(stops, data.similarity)).link(data)

    tables: dict[str, pl.DataFrame] = {}
    if at or k:
        table = cluster_table(tree, at, k, address=deciding.address, previous=previous, metadata=metadata)
        for text in tie_remarks(tree, cuts_of(tree, at, k)):
            remark(text)
        if STATE_COLUMN in table.columns:
            remark(f"the last column, {STATE_COLUMN}, keeps retired numbers from coming back; leave it in the table")
        if deciding.changes is not None:
            tables[deciding.changes] = cluster_changes(previous, table)
        tables |= dict.fromkeys(table_files, table)
    elif table_files:
        tables |= dict.fromkeys(table_files, merge_table(tree))

    printed = tables.pop(_STANDARD_OUTPUT, None)
    files: dict[str, Fill] = {path: partial(writers[path], table) for path, table in tables.items()}
    write_all(files | {path: _tree_file(tree, path) for path in tree_files})
    if printed is not None:
        write_tsv(printed, sys.stdout.buffer)
