"""What an API's pages say of the tickets that they do not hold."""

from collections.abc import Mapping

from msgspec import Struct

from triage_server.services.datasets.importing.fields import folded, names

_TOTALS = names("total, count, total count, total results, total records, total size, total items")
_IS_LAST = names("isLast, isLastPage, end_of_stream, last_page")
_HAS_MORE = names("has_more, hasNextPage, has_more_rows")
_NEXT = names("next_page, next, nextPageToken, next_cursor, next_url, nextLink, after_url, after")


class Paging(Struct, frozen=True):
    total: int = 0
    has_next: bool = False
    """Some page points to another."""
    has_last: bool = False

    def __or__(self, other: "Paging") -> "Paging":
        return Paging(
            max(self.total, other.total),
            self.has_next or other.has_next,
            self.has_last or other.has_last,
        )

    def warnings(self, read: int) -> list[str]:
        advice = "Fetch every page, and import them together."
        if read < self.total:
            return [f"This is only {read:,} of the export's {self.total:,} tickets. {advice}"]
        if self.has_next and not self.has_last:
            return [f"The export has more pages than these {read:,} tickets. {advice}"]
        return []


def paging_of(envelope: Mapping[str, str]) -> Paging:
    """`envelope` is a page's cells, less its tickets."""
    said: dict[str, str] = {}
    for path in sorted(envelope, key=lambda path: path.count(".")):
        name = folded(path.rpartition(".")[2])
        said[name] = said.get(name) or envelope[path]
    totals = [int(said[n]) for n in _TOTALS if said.get(n, "").isdecimal() and len(said[n]) < 19]
    # A cursor may be given on the last page too, so a plain yes or no comes first.
    answers = [said[n] == "False" for n in _IS_LAST if said.get(n) in ("True", "False")]
    answers += [said[n] == "True" for n in _HAS_MORE if said.get(n) in ("True", "False")]
    has_next = answers[0] if answers else any(said.get(name) for name in _NEXT)
    return Paging(max(totals, default=0), has_next, not has_next)
