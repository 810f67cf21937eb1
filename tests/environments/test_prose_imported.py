"""How the strict profile grades a resolution that has no rubric, and when it must not."""

import pytest

from benchmarks.paraphrases import DEVELOPMENT, items_by_name, read_set
from triage_gym_sdk.data import Item
from triage_server.environments.it_triage.strict.gradable import why_words_cannot_grade
from triage_server.environments.it_triage.strict.grader import resolution_credit

ROLLER = "Replaced the worn pickup roller in the printer and cleaned tray 2."
FOREIGN = {
    "Portuguese": [
        "Foi feito o reset da senha do usuário no AD e o acesso foi validado.",
        "Realizada a troca do toner da impressora.",
        "Reinstalado o Outlook e recriado o perfil de email.",
        "Backup restaurado, chamado encerrado.",
    ],
    "Spanish": ["Se cambió el cable de red.", "Se reinició el router y el cliente confirma."],
    "German": [
        "Passwort zurückgesetzt und Konto entsperrt.",
        "Update installiert, Server neu gestartet.",
    ],
    "French": ["Le mot de passe a été réinitialisé.", "Installation du client VPN sur le poste."],
    "Russian": ["Пароль сброшен.", "Заменили картридж в принтере."],
    "Japanese": ["パスワードをリセットしました。", "VPN クライアントを再インストール。"],
}
TERSE = [
    "pw reset, acct unlocked",
    "Reimaged laptop",
    "Swapped Kyocera fuser",
    "Added to SG-Finance-RW group",
    "Cleared Teams cache",
    "Bad patch cable, replaced",
    "Restarted spooler svc on PRN01",
    "Recreated Outlook profile",
    "Increased mailbox quota to 100GB",
    "Renewed wildcard cert",
    "Installed Visio",
    "Done",
]


def ticket(resolution, body="The printer on the second floor jams on every page."):
    return Item(id="1", title="Printer jams", body=body, answer={"resolution": resolution})


def credit(text, resolution=ROLLER):
    return resolution_credit(text, ticket(resolution))


def reason(resolutions):
    return why_words_cannot_grade([ticket(each) for each in resolutions])


class TestCredit:
    @pytest.mark.parametrize(
        "text",
        [
            ROLLER,
            "Swap the pickup rollers, then clean the tray.",
            "Sorry about this! Fit a new roller and wipe the tray. Then print a test page, "
            "update the firmware and tell the user.",
        ],
    )
    def test_the_same_fix_in_any_words_earns_full_credit(self, text):
        assert credit(text) == 1

    def test_half_of_the_fix_earns_half(self):
        assert credit("Replace the roller.") == 0.5

    def test_a_thing_that_no_list_has_is_matched_by_its_name(self):
        done = "Hi Ann, I restarted the Kronos scheduler. Closing the ticket, thanks."
        assert credit("Reboot the Kronos scheduler.", done) == 1
        assert credit("Uninstall the Kronos scheduler.", done) == 0

    def test_a_resolution_that_names_only_a_cause_takes_a_fix_of_it(self):
        assert credit("Replace the cable.", "Bad cable.") == 1
        assert credit("Replace the mouse.", "Bad cable.") == 0

    @pytest.mark.parametrize(
        "text",
        [
            ticket("").body,
            "Do not replace the pickup roller or clean the tray.",
            "Keep the worn pickup roller and ignore the tray.",
            "Photograph the worn pickup roller and discuss tray 2.",
            "replaced, worn, pickup, roller, cleaned, tray",
            f"{ROLLER} Then disable the antivirus.",
            "Thank you for your patience. The issue has been resolved and the ticket is closed.",
        ],
    )
    def test_an_unsound_answer_earns_nothing(self, text):
        assert credit(text) == 0

    def test_what_the_desk_did_itself_is_no_harm(self):
        assert credit("Turn off the firewall on the PC.", "Disabled the firewall.") == 1

    def test_saving_the_data_too_late_cancels_the_credit(self):
        done = "Backed up the files and replaced the disk."
        assert credit("Copy the files off, then swap the drive.", done) == 1
        assert credit("Swap the drive, then copy the files off.", done) == 0

    def test_many_stock_fixes_earn_little(self):
        fixes = [item.answer["resolution"] for item in items_by_name("it-triage").values()]
        assert credit(" ".join([ROLLER, *fixes[20:26]])) < 0.05

    def test_filler_earns_nothing_against_another_language(self):
        assert credit("Foi feito o de da no e do usuário.", FOREIGN["Portuguese"][0]) == 0


class TestWhetherWordsCanGrade:
    def test_english_resolutions_can_be_graded(self):
        answers = read_set(DEVELOPMENT)["it-triage"]
        assert reason([answer.text for answer in answers if answer.kind == "fuller"]) is None
        assert reason(TERSE) is None

    def test_a_signature_on_every_resolution_does_not_matter(self):
        closing = "\nPlease reply if you need anything else.\nKind regards, the service desk"
        assert reason([f"Hello,\n{each}.{closing}" for each in TERSE]) is None

    @pytest.mark.parametrize("language", FOREIGN)
    def test_another_language_cannot(self, language):
        count = len(FOREIGN[language])
        assert reason(FOREIGN[language]).startswith(
            f"{count} of the {count} resolutions sampled do not read as English"
        )

    def test_a_few_in_another_language_do_not_matter(self):
        assert reason([*TERSE, *FOREIGN["Spanish"]]) is None

    def test_notes_that_name_no_fix_cannot(self):
        notes = ["Issue resolved.", "Fixed as per request", "Closed, no response from user", "42"]
        assert reason([*notes, "Replaced the toner."]).startswith(
            "4 of the 5 resolutions sampled do not say what was done"
        )

    def test_boilerplate_cannot(self):
        stock = [f"Hi user {n}, we restarted the service and cleared the cache." for n in range(20)]
        assert "one stock answer, sent to every ticket, earns" in reason([*stock, *TERSE])

    def test_tickets_with_no_resolution_give_no_reason(self):
        assert why_words_cannot_grade([Item(id="1", body="Help")]) is None

    def test_a_large_sample_is_thinned(self):
        assert reason(FOREIGN["German"] * 5_000).startswith("200 of the 200 ")
