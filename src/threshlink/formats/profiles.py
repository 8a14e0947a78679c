"""Allele profiles: one row for each isolate, and one column for each locus."""

import re

import numpy as np
import polars as pl

from ..engine.arrays import Array
from ..errors import InputError
from ..inputs import Points
from ..inputs.register import Cells, Register
from .batch import Batch
from .cells import MISSING
from .request import Found, Request, counted, listed
from .rows import left_out, name_column, read_rows
from .sheet import Sheet, simplified

#: chewBBACA's reasons for not calling an allele.
_FAILURES = frozenset(["LNF", "PLNF", "ASM", "ALM", "NIPH", "NIPHEM", "PLOT3", "PLOT5", "LOTSC", "PAMA"])
_UNCALLED = MISSING | _FAILURES | {"_", "0", "-1"}
#: A number, which may be marked as newly inferred, and a hash. Cells are put in capitals first.
_NUMBERED = r"^(?:INF-)?\*?0*([0-9]+)(?:[.,]0+)?$"
_HASH = r"^(?:INF-)?\*?([0-9A-F]{8,})$"
_ALLELE = re.compile(f"{_NUMBERED}|{_HASH}")
_ONLY_HASH = re.compile(_HASH, re.IGNORECASE)
_FRACTION = re.compile(r"-?\d*[.,]\d*[1-9]\d*")
_EXPONENT = re.compile(r"\d(?:[.,]\d+)?E\+\d+")
_NOT_A_LOCUS = re.compile(r"(cg|wg|r|mlst )?st|sequence type|clonal complex|cc|hc\d+.*|scheme|lineage|year")


def shows_profiles(sheet: Sheet) -> bool:
    """Whether the first rows hold what only allele profiles do."""
    typed = {"st", "cgst"} & set(map(simplified, sheet.headings)) or sheet.headings[0].lstrip("#") == "FILE"
    hashed = (any(len(cell) >= 16 and _ONLY_HASH.match(cell) for cell in sample) for sample in sheet.samples)
    if could_be_profiles(sheet) and (typed or 2 * sum(hashed) > len(sheet.headings)):
        return True
    calls = {cell.upper() for at in _loci(sheet, 0) for cell in sheet.samples[at]}
    return any(call in _FAILURES or call.startswith("INF-") for call in calls)


def could_be_profiles(sheet: Sheet) -> bool:
    """Whether several columns could be loci, and no other column holds numbers."""
    loci = set(_loci(sheet, 0))
    return len(loci) > 1 and all(at in loci or at == 0 or _is_type(sheet, at) for at in sheet.holding("numbers"))


def _is_type(sheet: Sheet, column: int) -> bool:
    return bool(_NOT_A_LOCUS.fullmatch(simplified(sheet.headings[column])))


def _called(sample: list[str]) -> set[str]:
    return set(map(str.upper, sample)) - _UNCALLED


def _loci(sheet: Sheet, name: int | None) -> list[int]:
    """The columns whose first cells are mostly alleles."""

    def is_locus(sample: list[str]) -> bool:
        if any(map(_FRACTION.fullmatch, sample)):
            return False
        called = _called(sample)
        return 2 * sum(map(bool, map(_ALLELE.match, called))) >= len(called)

    return [
        at
        for at, sample in enumerate(sheet.samples)
        if at != name and not _is_type(sheet, at) and (sheet.headings[at] or any(sample)) and is_locus(sample)
    ]


def _refuse_exponents(sheet: Sheet, unused: list[int]) -> None:
    """Such a column may be a locus whose alleles a spreadsheet has rounded, so it can be neither used nor left out."""
    for at in unused:
        called = _called(sheet.samples[at])
        spelled = sorted(filter(_EXPONENT.fullmatch, called))
        if 2 * len(spelled) > len(called) and not _is_type(sheet, at):
            raise InputError(
                f"the column {sheet.headings[at]!r} holds numbers such as {spelled[0]}, which may have lost digits; "
                "save alleles in full, or choose the loci with columns=..."
            )


def read_profiles(sheet: Sheet, request: Request) -> Found:
    request.allow(
        "allele profiles", "names", "objects", "columns", "where", *["metric"] * (request.metric == "alleles")
    )
    name = name_column(sheet, request)
    if name is None and sheet.has_header and not request.columns and _is_type(sheet, 0):
        name = 0  # a scheme's table of sequence types
    loci = list(dict.fromkeys(sheet.columns(request.columns))) or _loci(sheet, name)
    if not loci:
        raise InputError("no column holds allele numbers or hashes; choose the loci with columns=...")
    unused = [] if request.columns else sorted(set(range(len(sheet.headings))) - {name, *loci})
    _refuse_exponents(sheet, unused)
    coder = _Coder(strict=not request.columns)
    rows = read_rows(
        sheet, request, name, loci, lambda batch: (batch, batch.cells(loci)), lambda parsed: coder.codes(loci, *parsed)
    )
    notes = [counted(len(loci), "locus", "loci"), "distances in differing alleles"]
    notes += left_out(sheet, [at for at in unused if sheet.headings[at]], "as no loci") + rows.notes
    if uncalled := np.flatnonzero(~rows.values.any(axis=1)).tolist():
        names = listed([str(at) if rows.names is None else rows.names[at] for at in uncalled])
        notes.append(f"without any call, and so at distance 0 from all: {names}")
    return Found(Points(rows.values, "alleles", rows.names), "allele profiles", notes)


class _Coder:
    """Gives each allele one code, whatever its spelling, and 0 to a missing call. Each spelling is looked at once."""

    def __init__(self, strict: bool) -> None:
        self._strict, self._spellings, self._alleles = strict, Register([""]), Register(["0"])
        self._codes = np.zeros(1, np.uint16)

    def codes(self, loci: list[int], batch: Batch, cells: Cells) -> Array:
        spellings = self._spellings.positions(cells).reshape(-1, len(loci))
        for row in np.flatnonzero(~spellings.any(axis=1))[:1]:
            raise InputError(f"{batch.place(row, loci[0])}: the whole row is blank, so it would match every other")
        if new := self._spellings.names(len(self._codes)):
            alleles, known = _plain(pl.Series(new))
            for at in (~known).arg_true()[: self._strict]:
                row, locus = np.argwhere(spellings == len(self._codes) + at)[0]
                raise InputError(
                    f"{batch.place(row, loci[locus])}: {new[at][:60]!r} is not an allele or a missing call"
                )
            codes = self._alleles.positions(Cells.of(alleles))
            self._codes = np.append(self._codes, codes.astype(np.min_scalar_type(codes.max())))
        return self._codes.take(spellings)


def _plain(cells: pl.Series) -> pl.DataFrame:
    """Each allele in one spelling, with ``0`` for a missing call; and whether the cell has a known form."""
    cell = pl.first().str.strip_chars().str.to_uppercase()
    uncalled = pl.when(cell.is_in(_UNCALLED)).then(pl.lit("0"))
    plain = pl.coalesce(uncalled, cell.str.extract(_NUMBERED), cell.str.extract(_HASH))
    return cells.to_frame().select(plain=plain.fill_null(cell), known=plain.is_not_null())
