"""Tools that read the handbook."""

from triage_gym_sdk import Json
from triage_gym_sdk.values import quote
from triage_gym_sdk.world import Db, Refusal, Rule, rules_in, tool
from triage_server.environments.service_desk.records import company
from triage_server.environments.service_desk.tools.lookups import Query, mentions

_MOST_IN_FULL = 3


class Article(Rule, frozen=True, kw_only=True):
    title: str
    updated: int
    arrives: int = 0


def _articles(db: Db) -> list[Article]:
    posted = (r for r in rules_in(db) if isinstance(r, Article) and r.arrives <= db.clock)
    return sorted(posted, key=lambda article: article.id)


def _in_full(db: Db, article: Article) -> Json:
    updated = company(db).day(article.updated)
    return {"id": article.id, "title": article.title, "updated": updated, "text": article.text(db)}


@tool("handbook")
def search_handbook(db: Db, query: Query = "") -> Json:
    """Find articles of this company's handbook. With no query, list them all."""
    found = _articles(db)
    if query.strip():
        matching = [each for each in found if mentions(f"{each.title} {each.text(db)}", query)]
        if 0 < len(matching) <= _MOST_IN_FULL:
            return {"articles": [_in_full(db, each) for each in matching]}
        found = matching or found
    return {"articles": [f"{each.id}: {each.title}" for each in found]}


def article_named(db: Db, given: str) -> Article:
    for article in _articles(db):
        if article.id.casefold() == given.strip().casefold():
            return article
    raise Refusal(f"There is no article {quote(given)}. search_handbook lists them.", "unknown_id")


@tool("handbook")
def read_article(db: Db, article_id: Query) -> Json:
    """Read one article of the handbook."""
    return _in_full(db, article_named(db, article_id))
