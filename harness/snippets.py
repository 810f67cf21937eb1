"""The code in the docs, aimed at a test's server, so that tests run the very text users copy."""

import re
from pathlib import Path

_DOCS = Path(__file__).parent.parent / "docs"


def snippet(page: str, holding: str, url: str) -> str:
    """The one code block of the page that holds this text."""
    blocks = re.findall(r"^```\w+\n(.*?)^```", (_DOCS / page).read_text(), re.DOTALL | re.MULTILINE)
    (block,) = (block for block in blocks if holding in block)
    return block.replace("http://localhost:7860", url)
