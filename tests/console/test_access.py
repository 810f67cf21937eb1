import html
import re

import httpx
import pytest

from harness.stack import ADMIN_TOKEN
from tests.reports.runs import answer, get, play, play_by_keywords
from triage_server.installed.registry import ENVIRONMENTS


class Visitor(httpx.Client):
    """A browser without the browser: it keeps cookies, and fills in forms."""

    def __init__(self, server):
        super().__init__(base_url=server.url, timeout=60)

    def submit(self, path, **fields):
        token = re.findall(r'"form_token" value="(\w+)"', self.get("/console/sign-in").text)[0]
        return self.post(f"/console{path}", data={"form_token": token} | fields)


@pytest.fixture
def stranger(server):
    with Visitor(server) as visitor:
        yield visitor


@pytest.fixture
def signed_in(server):
    with Visitor(server) as visitor:
        visitor.submit("/sign-in", token=ADMIN_TOKEN)
        yield visitor


def test_the_root_sends_only_a_browser_to_the_console(http):
    assert http.get("/", headers={"Accept": "text/html"}).headers["location"] == "/console"
    assert http.get("/").json()["status"] == 404


@pytest.mark.parametrize(
    "path",
    [
        "/run",
        "/compare",
        "/episodes",
        "/episodes/x",
        "/export",
        "/datasets",
        "/dataset",
        "/dataset/policy",
        "/decision",
        "/decision/file",
        "/upload",
    ],
)
def test_a_page_with_answers_asks_a_stranger_to_sign_in(stranger, path):
    assert stranger.get(f"/console{path}").headers["location"].startswith("/console/sign-in?next=")


def test_the_front_page_shows_a_stranger_what_is_served_and_no_run(stranger, admin, unique):
    play(admin, unique)
    shown = stranger.get("/console").text
    assert "Play service-desk" in shown and unique not in shown


def test_a_stranger_can_neither_upload_nor_delete(stranger):
    assert stranger.submit("/upload").status_code == 401
    assert stranger.submit("/dataset/delete", name="any").status_code == 401
    assert stranger.submit("/dataset/policy", name="any").status_code == 401


def test_signing_in_gives_a_new_guarded_cookie_that_is_not_the_token(stranger):
    assert stranger.submit("/sign-in", token="wröng").status_code == 401
    before = stranger.cookies["triage_console"]
    stranger.headers["X-Forwarded-Proto"] = "https"
    cookie = stranger.submit("/sign-in", token=ADMIN_TOKEN).headers["set-cookie"]
    assert {"httponly", "samesite=lax", "secure", "path=/console"} <= set(
        cookie.lower().split("; ")
    )
    assert ADMIN_TOKEN not in cookie
    assert before not in cookie


def test_a_sign_in_holds_on_every_replica_until_it_ends(server, start_server, signed_in):
    cookie = {"Cookie": f"triage_console={signed_in.cookies['triage_console']}"}
    replica = start_server(database=server.database_url)
    other_token = start_server(database=server.database_url, TRIAGE_ADMIN_TOKEN="changed")
    assert httpx.get(f"{replica.url}/console/episodes", headers=cookie).status_code == 200
    assert httpx.get(f"{other_token.url}/console/episodes", headers=cookie).status_code == 303
    assert httpx.get(f"{replica.url}/api/v1/runs", headers=cookie).status_code == 401
    signed_in.submit("/sign-out")
    assert httpx.get(f"{replica.url}/console/episodes", headers=cookie).status_code == 303


def test_a_sign_in_expires(server, signed_in):
    server.sql("UPDATE console_sessions SET expires_at = now()")
    assert signed_in.get("/console/episodes").status_code == 303


@pytest.mark.parametrize(
    "path",
    [
        "/sign-in",
        "/sign-out",
        "/play",
        "/play/any",
        "/upload",
        "/dataset/delete",
        "/dataset/policy",
    ],
)
def test_a_form_needs_this_browsers_own_token(signed_in, stranger, path):
    foreign = re.findall(r'"form_token" value="(\w+)"', stranger.get("/console/play").text)[0]
    for given in ({}, {"form_token": foreign}):
        assert signed_in.post(f"/console{path}", data=given).status_code == 403


@pytest.mark.parametrize("goal", ["//example.com", "/console/../x", "/console?a\r\nb: c"])
def test_signing_in_leads_only_to_a_page_of_the_console(stranger, goal):
    reply = stranger.submit("/sign-in", token=ADMIN_TOKEN, next=goal)
    assert reply.headers["location"] == "/console"


def test_signing_in_returns_to_the_page_that_asked(stranger):
    page = "/console/run?run=a%2Fb+%C3%A9"
    goal = httpx.URL(stranger.get(page).headers["location"]).params["next"]
    assert stranger.submit("/sign-in", token=ADMIN_TOKEN, next=goal).headers["location"] == page


def test_the_api_key_opens_play_and_nothing_else(start_server):
    with Visitor(start_server(TRIAGE_API_KEY="players-key")) as visitor:
        assert visitor.get("/console/play").status_code == 303
        assert visitor.submit("/play", env="it-triage").status_code == 401
        assert (
            visitor.submit("/sign-in", token="players-key").headers["location"] == "/console/play"
        )
        assert visitor.submit("/play", env="it-triage").status_code == 303
        assert visitor.get("/console/episodes").status_code == 303


def test_play_never_shows_the_truth_or_the_names_of_imports(stranger, admin, unique):
    export = "title,category,resolution\nNo sound,audio,Reseat the hidden-cable\n"
    admin.post("/api/v1/datasets", params={"name": unique}, content=export).raise_for_status()
    assert unique not in stranger.get("/console/play").text
    path = stranger.submit("/play", env="it-triage", dataset=unique, task="HARD").headers[
        "location"
    ]
    before = stranger.get(path).text
    stranger.submit(path.removeprefix("/console"), step=1)
    after = stranger.get(path).text
    assert "No sound" in before
    assert "Final score" in after
    assert "hidden-cable" not in before + after


def test_a_form_that_is_sent_twice_or_is_unreadable_takes_no_step(stranger, admin):
    episode = play(admin, None, task="HARD")
    unreadable = {"action.estimated_resolution_hours": "soon"}
    refusal = stranger.submit(f"/play/{episode}", step=1, **unreadable)
    assert "estimated_resolution_hours must be" in refusal.text
    _, again = [stranger.submit(f"/play/{episode}", step=1) for _ in range(2)]
    assert "already answered" in stranger.get(again.headers["location"]).text
    assert get(admin, f"episodes/{episode}")["step_count"] == 1


def test_an_error_is_a_page_under_the_same_policy(signed_in):
    reply = signed_in.get("/console/run?run=<i>")
    assert (reply.status_code, "There is no run &#39;&lt;i&gt;&#39;" in reply.text) == (404, True)
    assert reply.headers["content-security-policy"].startswith("default-src 'none'")
    assert "no such page" in signed_in.get("/console/nowhere").text
    assert "unsafe" not in reply.headers["content-security-policy"]


@pytest.mark.parametrize("name", ENVIRONMENTS)
def test_every_mark_of_a_runs_charts_leads_to_episodes(signed_in, admin, unique, name):
    episode = play_by_keywords(admin, ENVIRONMENTS[name], unique)[0]["episode_id"]
    report = signed_in.get("/console/run", params={"run": unique}).text
    links = set(re.findall(r'href="(/console/episodes\?[^"]+)"', report))
    assert all(any(mark in link for link in links) for mark in ("truth=", "part=", "from_id="))
    for link in links:
        assert episode in signed_in.get(html.unescape(link)).text, link
    for path in (f"episodes/{episode}", f"play/{episode}", f"dataset?env={name}&name=generated"):
        assert signed_in.get(f"/console/{path}").status_code == 200


def test_runs_with_nothing_to_score_still_have_pages(signed_in, admin, unique):
    empty, open_, scored = (f"{unique}-{each}" for each in ("empty", "open", "scored"))
    admin.post("/api/v1/runs", json={"name": empty, "agent": "mine"})
    play(admin, open_)
    answer(admin, scored, "TKT-001", "HIGH")
    for run in (empty, open_):
        assert "No finished episode yet" in signed_in.get(f"/console/run?run={run}").text
        assert "Not comparable" in signed_in.get(f"/console/compare?a={run}&b={scored}").text
    assert "Too few tickets" in signed_in.get(f"/console/compare?a={scored}&b={scored}").text
    assert signed_in.get(f"/console?text={unique}").text.count("/console/run?") == 3
