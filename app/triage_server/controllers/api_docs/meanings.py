"""What the OpenAPI documents say of parameters."""

from triage_gym_sdk import BUILTIN
from triage_server.services.datasets.importing.fields import FIELDS

MEANINGS = {
    "X-Session-Id": "Names the session. Without it, a shared one.",
    "Idempotency-Key": "A retry with the same key gets the first reply.",
    "episode_id": "Without it, the session's newest episode.",
    "run": "The run's name.",
    "a": "The run to compare with.",
    "b": "The run whose gain or loss is measured.",
    "metric": "What is compared. Only a world has success.",
    "cursor": "The next_cursor of the page before.",
    "limit": "The most entries in a list.",
    "offset": "How many entries to pass over.",
    "text": "Found in any letter case: in a run's name or agent, or in an episode's tickets, "
    "actions or completions.",
    "newest_steps": "Count only as many of each task's newest episodes as hold this many steps.",
    "min_score": "Only episodes that scored at least this.",
    "max_score": "Only episodes that scored at most this.",
    "fork": "Only forks, or none.",
    "from_id": "Only this episode and later ones.",
    "before_id": "Only episodes before this one.",
    "field": "With truth and answer, a cell of a confusion matrix.",
    "truth": "The true label in that field.",
    "answer": "The label given. Left out, it means that no valid one was.",
    "part": "Only episodes whose reward has this component or penalty.",
    "fault": "Only episodes with a ticket of this kind of fault or request.",
    "failed_check": "Only episodes that failed this goal, rule or cost.",
    "missed_twist": "Only episodes that fell for this twist.",
    "unpaid": "Only those where that part earned nothing in some step.",
    "format": "All but csv and parquet are JSON Lines.",
    "name": "The dataset.",
    "env": "The environment.",
    "version": "Without it, the newest. For a deletion, every version.",
    "with_episodes": "Needed if any episode was played on it.",
    "dry_run": "Report, and store nothing.",
    "map": f"FIELD=COLUMN, for any of: {', '.join(FIELDS)}.",
    "keep": "A further column to store, for slicing results. Agents never see it. Repeatable.",
    "hold_out": "With split=train or test_from: the percentage of train that becomes validation.",
    "target_accuracy": "How often the tickets that an agent handles alone must be right.",
    "newest": "Count only this many of each task's newest episodes.",
    "split_by": "Without split. By date, if tickets have dates.",
    "test_from": "Test on tickets from this day on.",
    "priority_order": "Comma-separated, lowest first.",
    "date_order": "For dates such as 01/02/2025.",
    "encoding": "UTF-8 unless told.",
    "sheet": "The workbook's sheet.",
    "redact": "Mask email addresses, phone numbers and passwords.",
    "delimiter": "One character, or tab. The likeliest unless told.",
    "append": "Add to the dataset's tickets. One that comes again replaces itself.",
    "leave_out": "COLUMN=VALUE. A row that has it is not imported. Repeatable.",
    "merge_rare": "Categories and teams with fewer tickets than this become Other.",
    "several": "What becomes of a ticket that has several labels in one field.",
    "label_targets": "FIELD=LABEL:SHARE, one a line: this share of the label's tickets must be "
    "right or handed over.",
    "hand_over": "FIELD=LABEL, one a line: a ticket that is given it goes to a person.",
}

# By the handler's name and the parameter's, where a name means something else than elsewhere.
OWN_MEANINGS = {
    ("upload", "split"): "Put the whole file in this split, and keep the dataset's others.",
    ("upload", "name"): "The dataset. One that exists gets a new version.",
}

EXAMPLES = {
    ("upload", "name"): "my-desk",
    ("upload", "dry_run"): True,
    ("predict", "run"): "linear",
    ("show", "name"): BUILTIN,
    ("tickets", "name"): BUILTIN,
    ("policy", "name"): "my-desk",
    ("set_policy", "name"): "my-desk",
    ("remove", "name"): "my-desk",
}
