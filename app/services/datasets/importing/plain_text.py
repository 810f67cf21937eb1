"""A cell's text as a person would read it."""

import html
import re
import unicodedata

from selectolax.lexbor import LexborHTMLParser

from app.safe_json import storable

_BLOCKS = "p|div|li|ul|ol|tr|table|blockquote|pre|h[1-6]"
_INLINE = "html|body|head|meta|style|span|font|a|b|i|u|em|strong|img"
# A plain ticket that only mentions a tag, or holds <name@example.com>, is left as it is.
_MARKUP = re.compile(rf"\A<(?:!doctype|{_BLOCKS}|{_INLINE})[\s>]|\S<br\s*/?>|</p>", re.IGNORECASE)
_CLOSES_A_TAG = re.compile(r"</\w+>|<br\s*/?>|/>", re.IGNORECASE)
_ESCAPED_MARKUP = re.compile(rf"&(?:lt|#60);(?:{_BLOCKS}|{_INLINE})\b", re.IGNORECASE)
_LINE_BREAK = re.compile(rf"(?=<(?:br|hr|/?(?:{_BLOCKS}))[\s/>])", re.IGNORECASE)
_CELL_END = re.compile(r"(?=</t[dh]>)", re.IGNORECASE)
# The parser's time grows with the square of the nesting.
_MOST_TAGS = 20_000


def tidy(text: str) -> str:
    """One form of line break and of accent, whichever system saved the file."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if not text.isascii() or "\x00" in text:
        text = unicodedata.normalize("NFC", storable(text.rstrip("\x00"))).replace("\xa0", " ")
    return text.strip()


def without_markup(text: str) -> str:
    if _ESCAPED_MARKUP.match(text):
        text = html.unescape(text)
    is_markup = "<" in text and _MARKUP.search(text) and _CLOSES_A_TAG.search(text)
    if not is_markup or text.count("<") > _MOST_TAGS:
        return text
    page = LexborHTMLParser(_CELL_END.sub(" ", _LINE_BREAK.sub("\n", text)))
    page.strip_tags(["script", "style", "head"])
    lines = page.body.text().splitlines() if page.body else []
    return tidy("\n".join(filter(None, (" ".join(line.split()) for line in lines))))
