"""Takes Jira's wiki markup, Markdown and BBCode out of a text, and leaves its words.

People type asterisks and brackets too, so a text is only taken for markup if it holds a mark that
nothing else would. Every repeat is bounded, which keeps the time linear.
"""

import re
from collections.abc import Callable

from msgspec import Struct

Replacement = str | Callable[[re.Match[str]], str]

_HELD = re.compile("\x00(\\d+)\x00")
_SPACES = re.compile(r"(?<=\S) {2,}")
_BLANK_LINES = re.compile(r"\n{3,}")


class Markup(Struct, frozen=True):
    tell: re.Pattern[str]
    verbatim: re.Pattern[str]
    """Code and the like. The last group that matches is kept as it is."""
    rules: tuple[tuple[re.Pattern[str], Replacement], ...]

    def strip(self, text: str) -> str:
        held: list[str] = []

        def hold(match: re.Match[str]) -> str:
            held.append(match[match.lastindex or 0].strip("\n"))
            return f"\x00{len(held) - 1}\x00"

        plain = self.verbatim.sub(hold, text)
        for pattern, replacement in self.rules:
            plain = pattern.sub(replacement, plain)
        if plain == text:
            return text
        lines = (line.rstrip() for line in _SPACES.sub(" ", plain).split("\n"))
        plain = _BLANK_LINES.sub("\n\n", "\n".join(lines))
        return _HELD.sub(lambda match: held[int(match[1])], plain).strip()


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.MULTILINE)


def _markup(tell: str, verbatim: str, *rules: tuple[str, Replacement]) -> Markup:
    compiled = tuple((_pattern(source), replacement) for source, replacement in rules)
    return Markup(_pattern(tell), _pattern(verbatim), compiled)


def _between(mark: str) -> tuple[str, str]:
    """Such as *bold*, but not 2*3*4, snake_case_names or --flags."""
    mark, edge = re.escape(mark), re.escape(mark[0])
    inside = rf"[^\s{edge}](?:[^\n{edge}]{{0,500}}[^\s{edge}])?"
    return rf"{mark}(?<![^\W_]{mark})(?<![{edge}\\/]{mark})({inside}){mark}(?![^\W_]|{edge})", r"\1"


def _table_row(row: re.Match[str]) -> str:
    return " ".join(filter(None, map(str.strip, row[0].split("|"))))


_PICTURE = (
    r"![^\s!|][^\n!|]{0,300}\.(?i:png|jpe?g|gif|bmp|svg|webp|heic|tiff?)(?:\|[^\n!]{0,300})?!"
)
_MACROS = "color|panel|quote|code|noformat|anchor|expand|info|note|tip|warning"
_URL = r"(?:https?://|mailto:|ftp://|file:)"

WIKI = _markup(
    rf"\{{(?:color:|panel[:}}]|quote\}}|code[:}}]|noformat\}})|\[~[\w:@.-]{{1,130}}\]|^h[1-6]\. "
    rf"|{_PICTURE}|\[[^\[\]|\n]{{1,300}}\|{_URL}|^\|\|[^|\n]{{1,200}}\|\|",
    r"\{(code|noformat)(?::[^{}\n]{0,200})?\}((?:(?!\{(?:code|noformat))[\s\S])*+)\{\1\}"
    r"|\{\{(?!\{)([^\n{}]{1,500})\}\}|(?<!\S)\\([*_+^~\[\]{}|!#-])|\\([\[\]{}|])"
    r"|(?<![\[|!])(https?://[^\s\[\]|{}*]+)",
    (rf"{_PICTURE}|![^\s!|][^\n!|]{{0,300}}\|(?:thumbnail|width=|height=)[^\n!]{{0,300}}!", ""),
    (r"\{adf(?::[^{}\n]{0,200})?\}(?:(?!\{adf)[\s\S])*+\{adf\}", ""),
    (r"\{panel:[^{}\n]{0,200}?title=([^{}|\n]{1,200})[^{}\n]{0,200}\}", "\\1\n"),
    (rf"\{{(?:{_MACROS})(?::[^{{}}\n]{{0,200}})?\}}|\{{[*_+^~-]?\}}", ""),
    (r"\[~accountid:[^\[\]\s]{1,130}\]", ""),
    (r"\[~([^\[\]\s]{1,130})\]", r"@\1"),
    (r"\[\^([^\[\]\n]{1,300})\]", r"\1"),
    (rf"\[([^\[\]|\n]{{0,500}})\|(?:{_URL}|[#^/]|www\.)[^\[\]\n]{{0,2000}}\]", r"\1"),
    (r"\[(?:mailto:|(?=https?://))([^\[\]\s]{1,2000})\]", r"\1"),
    (r"^ {0,8}(?:h[1-6]|bq)\. +|^-{4,}$", ""),
    (r"^ {0,8}[*#]{1,6} +", "- "),
    (r"^\|.*\| *$", _table_row),
    (r"(?<!\S)\\\\(?!\S) ?|\\\\$", "\n"),
    (r"(?<!\S)\((?:[/x!?iyn]|on|off|flag)\)(?!\S)", ""),
    *map(_between, ("*", "_", "+", "??", "-")),
)
MARKDOWN = _markup(
    rf"\]\({_URL}|!\[[^\[\]\n]{{0,300}}\]\(|^```|^#{{2,6}} \w|{_between('**')[0]}"
    r"|^\| ?:?-{3,}:? ?\|",
    r"^```[^\n`]{0,40}\n((?:(?!```)[\s\S])*+)```|`([^`\n]{1,500})`",
    (r"!\[[^\[\]\n]{0,300}\]\([^()\n]{0,2000}\)", ""),
    (r"\[([^\[\]\n]{1,500})\]\([^()\s]{1,2000}(?: \"[^\"\n]{0,200}\")?\)", r"\1"),
    (r"^#{1,6} +|^(?:-{3,}|\*{3,})$|^\|[ :|-]{3,}$\n?", ""),
    (r"^( {0,8})[*+] +", r"\1- "),
    (r"^\|.*\| *$", _table_row),
    *map(_between, ("***", "**", "*", "_", "~~")),
)
_BB_TAGS = "b|i|u|s|url|email|quote|color|size|font|list|center|code"
BBCODE = _markup(
    rf"(?i)\[/(?:{_BB_TAGS}|img)\]",
    r"(?i)\[code\]((?:(?!\[/?code\])[\s\S])*+)\[/code\]",
    (r"(?i)\[img[^\[\]\n]{0,100}\][^\[\]\n]{0,2000}\[/img\]", ""),
    (rf"(?i)\[/?(?:{_BB_TAGS})(?:=[^\[\]\n]{{0,2000}})?\]", ""),
    (r"\[\*\] ?", "- "),
)
# Every tell holds one of these, and looking for them is many times quicker.
_ANY_MARK = re.compile(r"[{\[!|`*#]|h\d\. ")


def without_light_markup(text: str, *, is_wiki: bool) -> str:
    if is_wiki or _ANY_MARK.search(text):
        for markup in (WIKI, MARKDOWN, BBCODE):
            if markup.tell.search(text):
                return markup.strip(text)
    return WIKI.strip(text) if is_wiki else text
