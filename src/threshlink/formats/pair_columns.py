"""Which columns of a list of pairs hold the two names and the value, and which program wrote it."""

import re
from typing import NamedTuple

from ..errors import InputError
from .cells import as_float
from .meaning import names_a_value
from .request import Request, listed
from .sheet import Sheet, simplified

_ENDS = [
    {"source", "target"},
    {"src", "dst"},
    {"from", "to"},
    {"query", "ref"},
    {"query", "reference"},
    {"query", "subject"},
    {"query", "target"},
    {"q", "s"},
    {"left", "right"},
    {"l", "r"},
    {"u", "v"},
    {"i", "j"},
]
#: The headings that the output of these programs lacks.
_HEADINGS = {
    "mash": ["reference", "query", "distance", "p_value", "shared_hashes"],
    "fastANI": ["query", "reference", "ani", "mapped", "fragments"],
}
_SKANI = ("ref file", "query file", "ani")


class PairColumns(NamedTuple):
    one: int
    other: int
    value: int
    program: str = ""
    #: The program's own rule for a pair with two values.
    symmetrize: str | None = None


def program_of(sheet: Sheet) -> str:
    """The program whose output this is, if that is certain."""
    if sheet.has_header:
        return "skani" if set(map(simplified, sheet.headings)).issuperset(_SKANI) else ""
    if {len(row) for row in sheet.head} != {5}:
        return ""
    if all(re.fullmatch(r"\d+/\d+", row[4]) for row in sheet.head):
        return "mash"
    fits = (
        60 <= as_float(ani) <= 100 and 0 <= as_float(mapped) <= as_float(all) for *_, ani, mapped, all in sheet.head
    )
    counts = all(cell.isdecimal() for row in sheet.head for cell in row[3:])
    return "fastANI" if counts and all(fits) and sheet.contents[:2] == ["text", "text"] else ""


def named_as_ends(sheet: Sheet, one: int, other: int) -> bool:
    """Whether two headings are like ``source`` and ``target``, or differ only as ``id1`` and ``id2`` do."""
    words = [set(re.findall(r"[^\W\d]+|\d+", simplified(sheet.headings[at]))) for at in (one, other)]
    differing = words[0] ^ words[1]
    return differing in _ENDS or differing in ({"1", "2"}, {"a", "b"})


def share_names(sheet: Sheet, one: int, other: int) -> bool:
    """Whether the first cells of two columns have a value in common."""
    return bool((set(sheet.samples[one]) & set(sheet.samples[other])) - {""})


def pair_columns(sheet: Sheet, request: Request) -> PairColumns:
    program = program_of(sheet)
    sheet.headings = _HEADINGS.get(program, sheet.headings)
    rule = "mean" if program == "fastANI" else None
    keys = request.columns or (_SKANI if program == "skani" else (1, 2, 3) if program else ())
    chosen = list(map(sheet.column, keys)) or _likely(sheet)
    if len(set(chosen)) != 3 or len(chosen) != 3:
        titles = listed([sheet.title(at) for at in range(len(sheet.headings))], 20)
        raise InputError(f"a list of pairs takes columns=... with two names and a value, out of {titles}")
    return PairColumns(chosen[0], chosen[1], chosen[2], program, rule)


def _likely(sheet: Sheet) -> list[int]:
    """The three columns, or fewer if there is a choice."""
    text, width = sheet.holding("text"), len(sheet.headings)
    if len(text) == 2:
        ends = text
    elif not sheet.has_header or width == 3:
        ends = [0, 1]
    else:
        columns = range(min(width, 30))
        twos = [[one, other] for other in columns for one in range(other) if named_as_ends(sheet, one, other)]
        twos = [two for two in twos if set(two) <= set(text)] or twos
        ends = twos[0] if twos else [0, 1]
    values = [at for at in range(width) if at not in ends and (sheet.contents[at] == "numbers" or width == 3)]
    if not sheet.has_header:
        return ends + [at for at in values if at == 2 or len(values) == 1]
    named = [at for at in values if names_a_value(sheet.headings[at])]
    return ends + (named or values)
