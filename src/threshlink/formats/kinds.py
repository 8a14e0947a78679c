"""Tell the kind of a table from its first rows and from the options. Where two kinds fit, the user must choose."""

import re
from typing import get_args

import numpy as np

from ..engine.arrays import Array
from .cells import as_float, is_word
from .dialect import is_staircase
from .matrix import loosely
from .meaning import names_a_value
from .pair_columns import named_as_ends, program_of, share_names
from .phylip import looks_like_phylip
from .profiles import could_be_profiles, shows_profiles
from .request import FOR_FEATURES, FOR_PAIRS, Format, Request, ambiguous
from .sheet import Sheet

#: Fewer columns of whole numbers are taken for features. The smallest typing schemes have this many loci.
_FEWEST_LOCI = 5
_LOCUS = re.compile(r"loc(us|i)|allele|gene", re.IGNORECASE)


def kind_of(sheet: Sheet, request: Request) -> str:
    """One of the choices of ``format``."""
    if looks_like_phylip(sheet):
        return "phylip"
    if _has_matrix_names(sheet) or _is_triangle(sheet):
        return "matrix"
    if _is_pairs(sheet, request):
        return "pairs"
    if _has_matrix_values(sheet, request):
        return "matrix"
    if request.given(*FOR_PAIRS):
        raise ambiguous(*get_args(Format))
    return "profiles" if _is_profiles(sheet, request) else "features"


def like_a_matrix(square: Array) -> bool:
    """Whether numbers are symmetric, or have the diagonal of distances or similarities. NaN is a blank."""
    diagonal = square.diagonal()
    if any(np.allclose(np.nan_to_num(diagonal, nan=value), value, 1e-3, 1e-6) for value in (0, 1, 100)):
        return True
    return bool((np.isclose(square, square.T, 1e-4, 0) | np.isnan(square) | np.isnan(square.T)).all())


def _has_matrix_names(sheet: Sheet) -> bool:
    """Whether the rows have the names of the columns, in their first cells or their last."""
    header, *body = sheet.head
    if len(body) > len(header) + 1 or 2 * sum(is_word(cell) for row in body for cell in row[1:2]) >= len(body):
        return False
    names = [row[0] for row in body]
    if not any(map(is_word, names)) and not all(is_word(row[-1]) for row in body):
        # Rows and columns that are merely numbered, as pandas saves them, are no evidence.
        numbered = set(names) <= set(map(str, range(len(header) + 1)))
        return len(set(names) & set(header)) == len(names) > 1 and not numbered and _is_square(sheet)
    headings = set(header) if names[0] in header else set(map(loosely, header))
    return any(
        2 * len({name for name in side if name in headings or loosely(name) in headings}) > len(body)
        for side in (names, [row[-1] for row in body if is_word(row[-1])])
    )


def _is_square(sheet: Sheet) -> bool:
    width = max(map(len, sheet.head))
    return len(sheet.head) <= width + 1 and abs(sheet.count_rows(width + 1) - width) <= 1


def _is_triangle(sheet: Sheet) -> bool:
    def fits(rows: list[list[str]]) -> bool:
        lengths = list(map(len, rows))
        rising = is_staircase(lengths) and lengths[0] <= 2
        falling = is_staircase(lengths, -1) and (lengths[-1] <= 2 or len(lengths) > 5)
        return (rising or falling) and not any(is_word(cell) for row in rows[:20] for cell in row[1:20])

    return fits(sheet.head) or fits(sheet.head[1:])


def _has_matrix_values(sheet: Sheet, request: Request) -> bool:
    """Whether the numbers make a matrix, with or without a row and a column of names."""
    text = set(sheet.holding("text")) - {0}
    columns = [at for at in range(max(map(len, sheet.head))) if at not in text]
    if len(sheet.head) > (width := len(columns)) + 1 or (text and width < 3):
        return False
    corner = np.array([[as_float("".join(row[at : at + 1])) for at in columns[:40]] for row in sheet.head[:40]])
    tops = [1] if any(map(is_word, sheet.head[0][1:])) else [0, 1]
    lefts = [1] if sheet.contents[0] == "text" else [0, 1]
    height, square = sheet.count_rows(width + 1), False
    for top, left in ((top, left) for top in tops for left in lefts):
        size = min(len(corner) - top, corner.shape[1] - left)
        block = corner[top : top + size, left : left + size]
        if height - top == width - left and size:
            # A row or a column of numbers is no more likely to be names than features.
            plain = (top, left) == (tops[0], lefts[0])
            if (size > 2 or plain) and like_a_matrix(block) and (size > 1 or not block.any()):
                return True
            square = square or (plain and not (top and left))
        elif size > 3 and not block.diagonal().any() and (block == block.T).all() and (block > 0).mean() > 0.5:
            return True  # a matrix that was cut short, as its reader will say
    if square and not request.given(*FOR_FEATURES, *FOR_PAIRS, "columns"):
        raise ambiguous("matrix", "features")
    return square and bool(request.given(*FOR_PAIRS))


def _is_pairs(sheet: Sheet, request: Request) -> bool:
    if program_of(sheet):
        return True
    columns = sheet.columns(request.columns) or range(len(sheet.headings))
    if len(columns) < 3 or len(request.columns) not in (0, 3):
        return False
    text = [at for at in columns if sheet.contents[at] == "text"]
    values = [at for at in columns if at not in text]
    ends = text[:2] if len(text) > 1 else list(columns[:2])
    headed = named_as_ends(sheet, *ends)
    valued = any(names_a_value(sheet.headings[at]) for at in columns if at not in ends)
    if len(text) < 2:
        return not text and len(columns) <= 6 and _is_numbered_pairs(sheet, request, ends, headed, valued, len(columns))
    if not values or (not request.columns and 2 * len(text) > len(columns) > 3 and shows_profiles(sheet)):
        return False
    if request.given(*FOR_FEATURES):
        return False
    if request.columns or request.given(*FOR_PAIRS, "objects"):
        return True
    if len(columns) > 3 and shows_profiles(sheet):
        return False
    if headed or share_names(sheet, *ends) or (valued and len(values) == 1):
        return True
    if not sheet.has_header and len(columns) == 3:
        return True
    if len(values) == 1 or valued or not sheet.has_header:
        raise ambiguous("pairs", "features")
    return False


def _is_numbered_pairs(sheet: Sheet, request: Request, ends: list[int], headed: bool, valued: bool, width: int) -> bool:
    """Objects that are known by numbers look like two features."""
    if request.given(*FOR_FEATURES) or not all(cell.isdecimal() for at in ends for cell in sheet.samples[at]):
        return False
    if width == len(sheet.head) - sheet.has_header and not (headed and valued) and _has_matrix_values(sheet, request):
        return False
    if (headed and valued) or request.given(*FOR_PAIRS, "objects"):
        return True
    if width == 3 and (headed or valued or not sheet.has_header) and sheet.count_rows(4) > 0:
        if not _has_matrix_values(sheet, request):
            raise ambiguous("pairs", "features")
    return False


def _is_profiles(sheet: Sheet, request: Request) -> bool:
    if request.given("metric", "p", "standardize"):
        return request.metric == "alleles"
    if len(sheet.head) == sheet.has_header:
        return False
    if shows_profiles(sheet):
        return True
    if could_be_profiles(sheet) and (len(sheet.headings) > _FEWEST_LOCI or any(map(_LOCUS.search, sheet.headings[1:]))):
        raise ambiguous("profiles", "features")
    return False
