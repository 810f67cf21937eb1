"""A cell's text as a person would read it."""

import html
import re
import unicodedata
from html.entities import html5

from selectolax.lexbor import LexborHTMLParser

from triage_server.inputs.safe_json import storable

_BLOCKS = "p|div|li|ul|ol|tr|table|blockquote|pre|h[1-6]"
_INLINE = "html|body|head|meta|style|span|font|a|b|i|u|em|strong|img"
# A plain ticket that only mentions a tag, or holds <name@example.com>, is left as it is.
_MARKUP = re.compile(rf"\A<(?:!doctype|{_BLOCKS}|{_INLINE})[\s>]|\S<br\s*/?>|</p>", re.IGNORECASE)
# In a text that is otherwise plain, only these go: any other tag may be what the ticket is about.
_STYLED = re.compile(
    r"<(b|i|u|em|strong)>([^<>]{1,2000})</\1>"
    r"|<(a(?= href=)|font(?= color=)|span(?= style=)) [^<>]{1,2000}>([^<>]{0,2000})</\3>",
    re.IGNORECASE,
)
_MOST_STYLES = 3
# ServiceNow's way to put HTML in a plain field.
_HTML_IN_CODE_TAGS = re.compile(r"\[code\]\s*(<(?:(?!\[/?code\]).)*+)\[/code\]", re.DOTALL)
_ENTITY = re.compile(r"&(?:nbsp|amp|quot|apos|lt|gt|#\d{2,5}|#x[\da-fA-F]{2,4}|[A-Za-z]{4,6});")
_INLINE_PICTURE = re.compile(r" ?\[cid:[^\[\]\s]{1,200}\]")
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
    if "[c" in text:
        text = _INLINE_PICTURE.sub("", text).strip()
        text = _HTML_IN_CODE_TAGS.sub(lambda code: _page_text(code[1]), text)
    if _ESCAPED_MARKUP.match(text):
        text = html.unescape(text)
    if "<" in text:
        if _MARKUP.search(text) and _CLOSES_A_TAG.search(text):
            return _page_text(text)
        for _ in range(_MOST_STYLES):
            text = _STYLED.sub(r"\2\4", text)
    return tidy(_ENTITY.sub(_character, text)) if "&" in text and "<" not in text else text


def _character(match: re.Match[str]) -> str:
    """`html.unescape` would also read the start of `&notice;` as an entity."""
    entity = match[0]
    return html.unescape(entity) if entity[1] == "#" else html5.get(entity[1:], entity)


def _page_text(text: str) -> str:
    if text.count("<") > _MOST_TAGS:
        return text
    page = LexborHTMLParser(_CELL_END.sub(" ", _LINE_BREAK.sub("\n", text)))
    page.strip_tags(["script", "style", "head"])
    lines = page.body.text().splitlines() if page.body else []
    return tidy("\n".join(filter(None, (" ".join(line.split()) for line in lines))))
