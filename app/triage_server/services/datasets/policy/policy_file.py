"""A policy as the TOML file that people edit."""

import json
import re
import tomllib
from collections.abc import Mapping, Sequence
from difflib import get_close_matches

from triage_gym_sdk import LabelSet
from triage_gym_sdk.values import quote
from triage_server.inputs.errors import Invalid, TooLarge
from triage_server.inputs.limits import MAX_POLICY_LENGTH
from triage_server.inputs.safe_json import storable
from triage_server.services.datasets.importing.label_sets import label_finder
from triage_server.services.datasets.importing.sources import label_field
from triage_server.services.datasets.policy.policy import POLICY, Policy

Notes = Mapping[tuple[str, str], Sequence[str]]
"""Comments for the editor, by field and label."""

_HEAD = """\
# The policy of {name}. Every agent is shown the texts in quotes, and none of the comments.
# Edit it, and then run: triage-gym datasets policy {name} --set THIS_FILE

# The desk's own rules, such as "Anything about payroll goes to HR Systems."
"""
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]")


def write_policy(name: str, policy: Policy, labels: Mapping[str, LabelSet], notes: Notes) -> str:
    rules = _escaped(policy.rules.replace("\\", "\\\\").replace('"""', '""\\"'))
    lines = [f'{_HEAD.format(name=name)}{POLICY} = """', *([rules] if rules else ()), '"""']
    for field, known in labels.items():
        lines += ["", f"[{field}]"]
        for label in known.values:
            comments = [" ".join(note.split()) for note in notes.get((field, label), ())]
            lines += ["", *(f"# {_escaped(comment)}" for comment in comments)]
            said = policy.descriptions.get(field, {}).get(label, "")
            lines.append(f"{_quoted(label)} = {_quoted(said)}")
    return "\n".join(lines) + "\n"


def _quoted(text: str) -> str:
    return _escaped(json.dumps(text, ensure_ascii=False))


def _escaped(text: str) -> str:
    return _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def read_policy(text: str, labels: Mapping[str, LabelSet]) -> Policy:
    given = _parsed(re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff")))
    rules, descriptions = "", dict[str, dict[str, str]]()
    for key, value in given.items():
        field = label_field(key)
        if key.strip().casefold() == POLICY:
            rules = _text(value, POLICY).strip()
        elif field is not None and field in labels and isinstance(value, dict):
            _describe(descriptions.setdefault(field, {}), field, value, labels[field])
        else:
            tables = ", ".join(f"[{field}]" for field in labels)
            raise Invalid(f"The file has {quote(key)}. It may hold only: {POLICY}, {tables}.")
    policy = Policy(rules, descriptions).of_labels({f: each.values for f, each in labels.items()})
    if len(policy.text) > MAX_POLICY_LENGTH:
        raise TooLarge(
            f"The policy and its descriptions have {len(policy.text):,} characters, over the limit "
            f"of {MAX_POLICY_LENGTH:,}."
        )
    return policy


def _parsed(text: str) -> dict[str, object]:
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise Invalid("The file is not valid TOML: it is nested too deeply.") from None
    except ValueError as error:
        raise Invalid(
            f'The file is not valid TOML: {error}. Write each label once, as "LABEL" = "What it '
            'means", in straight quotes. Inside them, write a quote as \\" and a backslash as \\\\.'
        ) from None


def _describe(said: dict[str, str], field: str, given: dict[str, object], known: LabelSet) -> None:
    find = label_finder(known)
    for written, value in given.items():
        label = find(written)
        if label is None:
            likely = get_close_matches(written[:255], known.values, n=1)
            hint = f" Did you mean {quote(likely[0])}?" if likely else ""
            if written.casefold() == POLICY:
                hint = f" Put {POLICY} at the top, above every [table]."
            raise Invalid(f"The dataset has no {field} {quote(written)}.{hint}")
        if label in said:
            raise Invalid(f"The {field} {quote(label)} is described twice.")
        said[label] = " ".join(_text(value, f"The description of {quote(label)}").split())


def _text(value: object, what: str) -> str:
    if not isinstance(value, str):
        raise Invalid(f"{what} must be a text in quotes.")
    return storable(value)
