from tests.deciding.desk import printed, upload_desk
from tests.importing.exports import as_csv, upload

IN_OTHER_LANGUAGES = [
    ["description", "category"],
    ["Der Drucker hat einen Papierstau", "Hardware"],
    ["No puedo conectarme a la red inalámbrica", "Network"],
    ["Le rapport sur les salaires ne fonctionne plus", "Software"],
]


def test_it_learns_in_english_and_routes_other_languages(server, admin, unique):
    upload_desk(admin, unique)
    upload(admin, unique, as_csv(IN_OTHER_LANGUAGES), split="test")
    report = printed(server.cli("eval", "--dataset", unique, "--agent", "embedding", "--json"))
    assert report["mean_score"] == 1
    assert report["decision"][0]["alone"]["without_confidence"] == 0
