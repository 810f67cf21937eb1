"""Chooses each staged ticket's split."""

from triage_gym_sdk.data import SPLITS
from triage_server.repositories.staging import Staging
from triage_server.services.datasets.importing.options import ImportOptions
from triage_server.services.datasets.importing.recipe import Method, Recipe


async def divide(
    staging: Staging, options: ImportOptions, recipe: Recipe
) -> tuple[Method | None, list[str]]:
    """Returns the method, unless the file goes whole into one split, and any warnings."""
    splits, newest, warnings = staging.splits, staging.newest, []
    by_date = options.splits_by_date or (
        not options.split and recipe.method != "hash" and await splits.suit_a_date_split()
    )
    if by_date and (undated := await splits.by_date(options.test_from)):
        warnings.append(f"{undated:,} tickets have no date to split by, so they go to train.")
    if options.append and not (by_date or options.split):
        await splits.by_hash()
    if options.hold_out:
        await splits.hold_out(options.hold_out)
    if newest and (options.hold_out or not options.split):
        since = min(recipe.split_since, newest.version)
        moved = await splits.recognise(since, options.filled or SPLITS, by_text=not by_date)
        if recipe.split_since <= newest.version:
            await splits.keep_the_known(in_date_order=by_date and not options.test_from)
        elif moved:
            warnings.append(
                f"The new rule moves {moved:,} tickets to another split. An agent that learnt "
                "from an earlier version can't be judged on this one."
            )
    return None if options.split else "date" if by_date else "hash", warnings
