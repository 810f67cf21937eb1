"""Which column of a file of predictions holds what."""

from collections.abc import Collection, Sequence

from triage_gym_sdk.help_desk import CATEGORY, PRIORITY, TEAM
from triage_server.agents.tickets import CONFIDENCE, HAND_OVER
from triage_server.inputs.errors import Invalid
from triage_server.services.datasets.importing.fields import ALIASES, LABELS, folded, names

_ID = "ticket id,id,source id,number,ticket number,issue key,key,incident id"
_NAMES = {
    "id": names(_ID),
    "title": names("title,subject,short description,summary"),
    "description": names("description,text,body,ticket text,message,query,sentence"),
    PRIORITY: names("priority"),
    CATEGORY: names("category,intent"),
    TEAM: names("assigned team,team,assignment group,group,queue"),
    "resolution": names("resolution suggestion,resolution"),
    "hours": names("estimated resolution hours,hours"),
    CONFIDENCE: names("confidence,probability,prob,proba,score"),
    HAND_OVER: names("hand over,hand off,handed over,abstain"),
}
_PREDICTED = names("prediction,predictions,predicted,pred,y pred")
_ANY_LABEL = names("label,class,answer,output")


def meaning(column: str) -> set[str]:
    """For finding the header under a title."""
    name = folded(column)
    plain = {field for field, known in _NAMES.items() if name in (*known, *_predicted(known))}
    return plain or (
        {"label"} if name in (*_PREDICTED, *_ANY_LABEL, *_predicted(_ANY_LABEL)) else set()
    )


def _predicted(known: Sequence[str]) -> tuple[str, ...]:
    return tuple(
        each for name in known for mark in _PREDICTED for each in (mark + name, name + mark)
    )


def choose_columns(
    header: Sequence[str], label_fields: Collection[str], maps: Sequence[str]
) -> dict[str, int]:
    """Such files often hold the truth too, so a column that says it is predicted comes first."""
    listed = ", ".join(repr(column[:40]) for column in header[:30])
    spelt = [folded(column) for column in header]
    given = _given(maps, spelt, listed)
    unnamed = (*_PREDICTED, *_predicted(_ANY_LABEL))
    is_alone = len(label_fields) == 1
    chosen = {field: at for field, at in given.items() if at is not None}
    for field, known in _NAMES.items():
        if field in given or (field in LABELS and field not in label_fields):
            continue
        is_the_label = is_alone and field in LABELS
        wanted = (*_predicted(known), *(unnamed if is_the_label else ()), *known)
        free = (n for n in (*wanted, *(_ANY_LABEL if is_the_label else ())) if n in spelt)
        if name := next((n for n in free if spelt.index(n) not in chosen.values()), None):
            if spelt.count(name) > 1:
                raise Invalid(f"Two columns are named {header[spelt.index(name)]!r}. Rename one.")
            chosen[field] = spelt.index(name)
    _leave_out_the_truth(chosen, given, header, spelt)
    if chosen.keys().isdisjoint(("id", "title", "description")):
        raise Invalid(
            f"No column says which ticket a row is for. The columns: {listed}. "
            "Add --map id=COLUMN, or --map description=COLUMN."
        )
    if chosen.keys().isdisjoint((*LABELS, "resolution", "hours")):
        raise Invalid(
            f"No column holds a prediction. The columns: {listed}. "
            f"Add --map {next(iter(label_fields), 'resolution')}=COLUMN."
        )
    return chosen


def _leave_out_the_truth(
    chosen: dict[str, int], given: Collection[str], header: Sequence[str], spelt: list[str]
) -> None:
    """Beside `predicted_team`, a plain `priority` is the export's own, and would score 100%."""
    answers = [field for field in (*LABELS, "resolution", "hours") if field in chosen]
    plain = [f for f in answers if f not in given and spelt[chosen[f]] in _NAMES[f]]
    stray = [at for at, name in enumerate(spelt) if "pred" in name and at not in chosen.values()]
    if len(plain) < len(answers):
        for field in plain:
            del chosen[field]
    elif plain and stray:
        raise Invalid(
            f"Either {header[stray[0]]!r} or {header[chosen[plain[0]]]!r} may hold the prediction. "
            "Say which, with --map FIELD=COLUMN for each predicted field."
        )


def _given(maps: Sequence[str], spelt: list[str], listed: str) -> dict[str, int | None]:
    given: dict[str, int | None] = {}
    for each in maps:
        name, equals, column = each.partition("=")
        field = (ALIASES | {"text": "description"}).get(name.strip().lower(), name.strip().lower())
        if not equals or field not in _NAMES:
            raise Invalid(f"--map {each} is not FIELD=COLUMN. The fields: {', '.join(_NAMES)}.")
        if column.strip() and folded(column) not in spelt:
            raise Invalid(f"There is no column {column!r}. The columns: {listed}.")
        given[field] = spelt.index(folded(column)) if column.strip() else None
    return given
