"""What the command line says on standard error."""

import re
import sys

_KEYWORDS = "columns|format|max_height|memory|method|metric|names|objects|sheet|symmetrize|threads|ties|where"
#: The library's keywords in a message, and the flags that stand for them. The first leaves quoted names as they are.
_FLAGS = re.compile(
    rf"""(?<![\w/])(?:'[^']*'|(?P<switch>similarity|standardize)=(?P<on>True|False)|(?P<k>k)=(?=\d)
    |(?P<valued>{_KEYWORDS})=(?:\.\.\.|"(?P<value>[\w-]+)")?
    |(?P<bare>max_height|(?<=set\ )symmetrize|(?:{_KEYWORDS}|p)(?=\ must\ be)))""",
    re.VERBOSE,
)


def _as_flag(match: re.Match[str]) -> str:
    if match["switch"]:
        return f"--{match['switch']}" if match["on"] == "True" else f"--no-{match['switch']}"
    if match["k"]:
        return "-k "
    if keyword := match["valued"] or match["bare"]:
        gap = " " if match["value"] or match[0].endswith("=") else ""
        return f"--{keyword.replace('_', '-')}{gap}{match['value'] or ''}"
    return match[0]


def with_flags(message: str) -> str:
    """A message of the library, with its keywords as flags.

    >>> with_flags("'k=2' is too far: the work stopped at max_height=5; set similarity=True")
    "'k=2' is too far: the work stopped at --max-height 5; set --similarity"
    """
    return _FLAGS.sub(_as_flag, message)


def remark(text: str) -> None:
    """Tell the user something on standard error, which keeps standard output for the result."""
    print(f"threshlink: {text}", file=sys.stderr)
