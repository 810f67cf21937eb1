"""An API's object or list that a script saved in one cell, as JSON, Python or PowerShell does."""

import ast
import re
import warnings

import msgspec

from triage_server.inputs.errors import TriageError
from triage_server.services.datasets.importing.readers.json_cells import text_of

_OBJECT = re.compile(r"""(?:\[\s*)?(?:\{\s*["']|@?\{\w+=)""")
_LIST = re.compile(r"""\[\s*(?:["'].*["']\s*)?\]""", re.DOTALL)
_PAIR = re.compile(r"(\w+)=([^;,}]*)")
_LONGEST = 20_000


def name_in(cell: str) -> str | None:
    """A list's names stand a line each. None for an object that has no name, or is cut off."""
    if not (cell.startswith(("{", "[", "@")) and (_OBJECT.match(cell) or _LIST.fullmatch(cell))):
        return cell
    for read in (msgspec.json.decode, ast.literal_eval, _pairs):
        try:
            with warnings.catch_warnings(action="ignore"):
                value = read(cell[:_LONGEST])
            return text_of(value) or (None if _OBJECT.match(cell) else "")
        except (ValueError, SyntaxError, TypeError, RecursionError, TriageError):
            continue
    return None


def _pairs(cell: str) -> dict[str, str]:
    return dict(_PAIR.findall(cell))
