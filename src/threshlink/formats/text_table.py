"""A table with a header, as text."""

from typing import TYPE_CHECKING

from ..atomic import StrPath

if TYPE_CHECKING:
    import polars as pl


def read_text_table(path: StrPath) -> "pl.DataFrame":
    """A table with a header (CSV, TSV, xlsx or Parquet, perhaps gzipped), with every cell as text and blanks null."""
    import polars as pl

    with open(path, "rb") as file:
        first = file.readline()
    return pl.read_csv(
        str(path), separator=max("\t,;", key=lambda mark: first.count(mark.encode())), infer_schema=False
    )
