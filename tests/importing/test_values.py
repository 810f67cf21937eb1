import pytest

from tests.importing.exports import as_csv, read
from triage_server.inputs.errors import Invalid
from triage_server.services.datasets.importing.answers import hours_answer, trouble_with_hours
from triage_server.services.datasets.importing.dates import read_hours
from triage_server.services.datasets.importing.plain_text import without_markup
from triage_server.services.datasets.importing.priorities import in_given_order, in_known_order
from triage_server.services.datasets.importing.redaction import redact
from triage_server.services.datasets.importing.vendors import FRESHDESK, GLPI, SERVICENOW


@pytest.mark.parametrize(
    ("lowest_first", "vendor"),
    [
        ("5 - Planning,4 - Low,3 - Moderate,2 - High,1 - Critical", None),
        ("1 low,2 normal,3 high", None),
        ("P10,P2,P1,P0", None),
        ("Sev 3,Sev 1", None),
        ("Lowest,Low,Medium,High,Highest", None),
        ("low,normal,high,urgent", None),
        ("Trivial,Minor,Major,Critical,Blocker", None),
        ("Very low,Medium,Very high,Major", GLPI),
        ("Basse,Moyenne,Très haute,Majeure", GLPI),
        ("Muy baja,Baja,Mediana,Alta,Muy alta,Mayor", GLPI),
        ("Molto bassa,Bassa,Media,Alta,Molto alta,Maggiore", GLPI),
        ("Muito baixa,Média,Muito alta,Crítica", GLPI),
        ("Niedrigste,Niedrig,Mittel,Hoch,Höchste", None),
        ("gering,normal,hoch,dringend", None),
        ("La plus basse,Faible,Moyenne,Élevée,La plus élevée", None),
        ("Mineur,Majeur,Critique,Bloquant", None),
        ("Prioridad baja,Prioridad media,Prioridad alta,Urgente", None),
        ("Baixo,Médio,Alto,Crítico", None),
        ("4 - Bassa,3 - Moderata,1 - Critica", None),
        ("1 sehr niedrig,3 normal,5 sehr hoch", None),
        ("3,2,1", SERVICENOW),
        ("1,2,4", FRESHDESK),
    ],
)
def test_priorities_are_put_in_order(lowest_first, vendor):
    order = lowest_first.split(",")
    assert in_known_order(sorted(order), vendor) == order
    assert in_known_order(order[::-1], vendor) == order


@pytest.mark.parametrize(
    "labels", ["1,2,3", "Gold,Silver", "Low,Urgent,Critical", "High,Major", "1 Low,2 High,3 Medium"]
)
def test_an_order_that_cannot_be_known_is_asked_for(labels):
    with pytest.raises(Invalid, match="--priority-order"):
        in_known_order(labels.split(","), None)


def test_a_given_order_keeps_spelling_and_empty_levels():
    assert in_given_order(["Gold", "Tin"], ["tin", "Silver", "gold"]) == ["Tin", "Silver", "Gold"]
    with pytest.raises(Invalid, match="leaves out 'Tin'"):
        in_given_order(["Gold", "Tin"], ["Gold"])


def read_dates(folder, *dates, **options):
    rows = [["title", "category", "submitted_at"], *(["t", "a", date] for date in dates)]
    reading, tickets = read(folder, as_csv(rows), **options)
    return [ticket.submitted_at for ticket in tickets], reading.warnings


@pytest.mark.parametrize(
    "written",
    [
        "2025-03-14T16:30:00+01:00",
        "2025/03/14 15:30",
        "14.03.2025 15:30:00",
        "3/14/25 3:30 PM",
        "14/Mar/25 3:30 PM",
        "March 14, 2025 3:30 pm",
        "Fri, 14 Mar 2025 10:30:00 -0500",
        "2025-03-14 15:30:00 UTC",
        "14/mar/25 3:30 p. m.",
        "14/Mär/25 3:30 nachm.",
        "14. Mrz 25 15:30",
        "Freitag, 14. März 2025 um 15:30 Uhr",
        "14/mars/25 3:30 PM",
        "ven. 14 mars 2025 à 15h30",
        "14 de marzo de 2025, 15:30",
        "sexta-feira, 14 de março de 2025 às 15:30",
        "14 marzo 2025 alle ore 15.30",
        "marzo 14, 2025 15:30",
        "14 mrt. 2025 15:30",
        "14/03/2025 3:30 p.\u202fm.",
        "14.03.2025 15:30:00 (Europe/Berlin)",
        "45730.6458333",
        "1741966200000",
    ],
)
def test_dates_are_read_as_they_are_written(tmp_path, written):
    assert read_dates(tmp_path, written) == (["2025-03-14T15:30:00"], [])


@pytest.mark.parametrize(
    "months",
    [
        "ene feb mar abr may jun jul ago sep oct nov dic",
        "ene. feb. mar. abr. may. jun. jul. ago. sept. oct. nov. dic.",
        "Jan Feb Mär Apr Mai Jun Jul Aug Sep Okt Nov Dez",
        "janv. févr. mars avr. mai juin juil. août sept. oct. nov. déc.",
        "jan fev mar abr mai jun jul ago set out nov dez",
        "gen feb mar apr mag giu lug ago set ott nov dic",
    ],
)
def test_every_month_is_read_in_five_languages(tmp_path, months):
    dates, warnings = read_dates(tmp_path, *(f"02/{name}/26 9:10 AM" for name in months.split()))
    assert (dates, warnings) == ([f"2026-{n:02}-02T09:10:00" for n in range(1, 13)], [])


def test_an_ambiguous_date_is_settled_by_another_or_by_the_flag(tmp_path):
    with pytest.raises(Invalid, match=r"Row 2 .*'01/02/2025'.*--date-order dmy"):
        read_dates(tmp_path, "01/02/2025")
    assert read_dates(tmp_path, "01/02/2025", "25/02/2025")[0][0].startswith("2025-02-01")
    assert read_dates(tmp_path, "01/02/2025", date_order="mdy")[0][0].startswith("2025-01-02")
    with pytest.raises(Invalid, match=r"Row 3 .*not in the order dmy"):
        read_dates(tmp_path, "25/02/2025", "02/25/2025")


def test_what_is_not_a_date_is_left_out_with_a_warning(tmp_path):
    dates, (warning,) = read_dates(tmp_path, "March", "31/02/2025", "Mon 01/02/2025", "2 jui 2025")
    assert dates == ["", "", "", ""]
    assert "4 of the rows" in warning and "row 2: 'March'" in warning


@pytest.mark.parametrize(
    ("text", "hours"),
    [("3,5", 3.5), ("27:30:00", 27.5), ("1,234.5", 1234.5), ("1,234", None), ("inf", None)],
)
def test_hours(text, hours):
    assert read_hours(text) == hours


@pytest.mark.parametrize(("hours", "expected"), [(0.1, [1, 2]), (6, [4, 9]), (5000, [480, 720])])
def test_the_range_of_hours_can_be_hit(hours, expected):
    assert hours_answer(hours)["hours_range"] == expected


@pytest.mark.parametrize(
    ("ranges", "wins"),
    [
        ({(1, 2): 121, (4, 9): 27}, "1 would be right for 121 of the 148"),
        ({(48, 108): 6, (70, 158): 5, (1, 2): 9}, "70 would be right for 11 of the 20"),
        ({(1, 2): 10, (4, 9): 10}, None),
        ({(1, 2): 9}, None),
    ],
)
def test_hours_that_one_answer_would_win_are_noticed(ranges, wins):
    trouble = trouble_with_hours(ranges)
    assert wins in trouble if wins else trouble is None


def test_html_becomes_text():
    page = "<div><style>p {}</style><p>A &amp; <b>B</b></p>two<br>three<script>x()</script></div>"
    assert without_markup(page) == "A & B\ntwo\nthree"


@pytest.mark.parametrize(
    "text", ["Ann <ann@example.com> says a<b", "The <div> tag &amp; <br> fail"]
)
def test_plain_text_stays_as_typed(text):
    assert without_markup(text) == text


@pytest.mark.parametrize(
    "number",
    ["+44 (0)20 7946 0958", "(415) 555-0132", "415.555.0132", "06 12 34 56 78", "+14155550132"],
)
def test_redaction_masks_addresses_and_numbers(number):
    masked = redact(f"Ask o'neil+it@mail.example.org, or call {number}.")
    assert masked == "Ask [email], or call [phone]."


def test_redaction_leaves_other_numbers():
    text = (
        "INC0010023 on 10.100.200.250, 2025-03-14 09:30, 04.03.2025 09:30, 0x80070005, v10.0.19045"
    )
    assert redact(text) == text
