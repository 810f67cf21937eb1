"""What an environment for Triage Gym is written against.

The names here are stable between releases. So are the toolboxes that docs/sdk.md lists.
"""

from triage_gym_sdk.baselines import Baselines
from triage_gym_sdk.briefing import Briefed, answer_form, guess_labels
from triage_gym_sdk.compatibility import Compatibility
from triage_gym_sdk.data import (
    BUILTIN,
    GENERATED,
    SPLITS,
    Data,
    Dataset,
    Generator,
    Item,
    Json,
    LabelSet,
    Slot,
)
from triage_gym_sdk.dice import Dice
from triage_gym_sdk.environment import Environment
from triage_gym_sdk.episode import (
    JUDGED,
    PUBLISHED,
    SHAPED,
    STRICT,
    Check,
    EndReason,
    Grade,
    Outcome,
    Progress,
    Setup,
    State,
    TicketState,
    Trace,
    tidy,
)
from triage_gym_sdk.errors import Invalid
from triage_gym_sdk.judging import Question, Verdicts, judged_credit
from triage_gym_sdk.presentation import Presentation, Tool, tools_from
from triage_gym_sdk.queue import QueueRules, current
from triage_gym_sdk.rules import Rules, Task
from triage_gym_sdk.schemas import Omissible, about, label, schema_of
from triage_gym_sdk.strict import Marks, mark_labels

__all__ = [
    "BUILTIN",
    "GENERATED",
    "JUDGED",
    "PUBLISHED",
    "SHAPED",
    "SPLITS",
    "STRICT",
    "Baselines",
    "Briefed",
    "Check",
    "Compatibility",
    "Data",
    "Dataset",
    "Dice",
    "EndReason",
    "Environment",
    "Generator",
    "Grade",
    "Invalid",
    "Item",
    "Json",
    "LabelSet",
    "Marks",
    "Omissible",
    "Outcome",
    "Presentation",
    "Progress",
    "Question",
    "QueueRules",
    "Rules",
    "Setup",
    "Slot",
    "State",
    "Task",
    "TicketState",
    "Tool",
    "Trace",
    "Verdicts",
    "about",
    "answer_form",
    "current",
    "guess_labels",
    "judged_credit",
    "label",
    "mark_labels",
    "schema_of",
    "tidy",
    "tools_from",
]
