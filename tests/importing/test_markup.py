import pytest

from tests.importing.exports import as_csv, read


def body(folder, text, header=("title", "category", "description")):
    return read(folder, as_csv([header, ["t", "IT-1", text, "a"][: len(header)]]))[1][0].body


def in_jira(folder, text):
    return body(folder, text, ("Summary", "Issue key", "Description", "Issue Type"))


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("{color:red}*Down*{color} [~accountid:5b1:0a-f] again !a b.png|width=20!", "Down again"),
        (
            "h2. Steps\n# Open _it_\n## Wait\n* -never- +now+",
            "Steps\n- Open it\n- Wait\n- never now",
        ),
        ("{code:sql}\nselect *a* from [b|http://c]\n{code}", "select *a* from [b|http://c]"),
        ("{noformat}_x_{noformat} or {{a_b *c*}}", "_x_ or a_b *c*"),
        ("See [the wiki|https://example.com/a_b_], [~ann]", "See the wiki, @ann"),
        ("[https://example.com/_a_] [^log.txt] [mailto:a@example.com]", None),
        ("{panel:title=Impact|bgColor=#fff}All{panel}\n{quote}No{quote}", "Impact\nAll\nNo"),
        ("||Host||State||\n|db1|*down* (x)|", "Host State\ndb1 down"),
        ("bq. *_Help_* {*}now{*}\n----\n\\[sic\\] \\*", "Help now\n\n[sic] *"),
    ],
)
def test_jiras_wiki_markup_becomes_text(tmp_path, written, plain):
    assert in_jira(tmp_path, written) == (plain or "https://example.com/_a_ log.txt a@example.com")


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("h3. Need\n{noformat}a mouse{noformat}", "Need\na mouse"),
        (
            "## Fault\n**No** [link](https://example.com) ![](a.png)\n* `a_b`",
            "Fault\nNo link\n- a_b",
        ),
        ("```sh\nrm **/*.tmp\n```", "rm **/*.tmp"),
        ("[b]No[/b] [url=https://example.com]link[/url][img]a.png[/img]", "No link"),
        ("Try [code]<a href='x'>this</a>[/code] now", "Try this now"),
        ("It is <b>down</b>, says <ann@example.com>", "It is down, says <ann@example.com>"),
        ('<script>x</script> <a href="/">gets <b>past</b></a>', "<script>x</script> gets past"),
        ("Tom &amp; Zo&euml;&nbsp;can&#39;t &notice;", "Tom & Zoë can't &notice;"),
        ("Regards [cid:image001.png@01D9.5A]", "Regards"),
    ],
)
def test_other_markup_becomes_text_in_any_export(tmp_path, written, plain):
    assert body(tmp_path, written) == plain


@pytest.mark.parametrize(
    "text",
    [
        "2*3*4 is not 2 * 12, nor is my_file_name.txt or __init__.py",
        "Run ls -la --all - it fails! Really! See \\\\server\\share\\_old_ and C:\\*.tmp",
        '[ERROR] {"code": 7}  a|b  ~/x~ C++ and C++ (or not)',
        "https://example.com/a?b=-c-&copy=_d_ from 9-5, -3 to -1",
    ],
)
def test_what_only_looks_like_markup_stays_as_typed(tmp_path, text):
    assert body(tmp_path, text) == in_jira(tmp_path, text) == text
