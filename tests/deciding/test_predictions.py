import pytest

from triage_gym_sdk import LabelSet
from triage_server.inputs.errors import Invalid
from triage_server.services.evaluation.predictions.reading import PredictionFiles, read_predictions

CATEGORY = {"category": LabelSet(("Network", "Hardware"))}
BOTH = CATEGORY | {"priority": LabelSet(("Low", "High"))}
CLEAN = {"17": {"category": "Network", "confidence": 0.9}, "18": {"hand_over": True}}


@pytest.fixture
def read(tmp_path):
    def reading(content, name="answers.csv", labels=CATEGORY, **options):
        (tmp_path / name).write_text(content, encoding="utf-8", newline="")
        return read_predictions(PredictionFiles(paths=[tmp_path / name], **options), labels)

    return reading


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "id,category,confidence\n17,Network,0.9\n18,,\n"),
        ("a.csv", "\ufeffMy model\r\n\r\nID;Prediction;Score\r\n17;network;0,9\r\n\r\n18;N/A;\r\n"),
        ("a.csv", ",id,category,y_pred,proba\n0,17.0,Hardware,Network,90%\n1,18.0,Hardware,nan,\n"),
        ("a.jsonl", '{"id": 17, "label": "Network", "score": 0.9}\n{"id": 18, "abstain": true}\n'),
    ],
)
def test_a_file_reads_alike_however_it_was_saved(read, name, content):
    assert read(content, name).by_id == CLEAN


def test_the_truth_beside_a_prediction_is_never_scored(read):
    found = read("id,priority,category,predicted_category\n1,Low,Network,Hardware\n", labels=BOTH)
    assert found.by_id == {"1": {"category": "Hardware"}}
    with pytest.raises(Invalid, match="Either 'bert_pred' or 'category'"):
        read("id,category,bert_pred\n1,Network,Hardware\n")
    mapped = read("id,category,bert_pred\n1,Network,Hardware\n", maps=["category=bert_pred"])
    assert mapped.by_id == found.by_id


def test_a_label_may_be_spelt_in_any_way_that_an_import_takes_for_the_same(read):
    labels = {"category": LabelSet(("Café - Küche",))}
    found = read("id,prediction\n1,cafe\u0301  \u2013 Küche.\n", labels=labels)
    assert found.by_id == {"1": {"category": "Café - Küche"}}


def test_a_row_with_no_id_is_found_by_its_text(read):
    found = read('text,prediction\n"VPN  is\ndown ",Network\n')
    assert found.by_text == {"VPN is down": {"category": "Network"}}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("id,prediction\n", "no rows"),
        ("row,prediction\n1,Network\n", "--map id=COLUMN"),
        ("id,guess\n1,Network\n", "--map category=COLUMN"),
        ("id,prediction\n1,0\n2,1\n", "Write labels as the dataset does"),
        ("id,prediction\n1,Network\n1,Hardware\n", 'Row 3 gives "1" another answer'),
        ("id,prediction,confidence\n1,Network,90\n", 'Row 2 has the confidence "90"'),
        ("id,prediction,confidence\n1,Network,0.9\n2,Network,0,9\n", "more cells"),
    ],
)
def test_a_doubtful_file_is_refused_with_the_cause(read, content, cause):
    with pytest.raises(Invalid, match=cause):
        read(content)
