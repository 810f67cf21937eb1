"""Plants faults in Banking77, imports it, and counts how many of them the report finds.

    python -m benchmarks.planted_faults FOLDER

The folder holds Banking77's train.csv and test.csv.
"""

import csv
import json
import random
import time
from collections import Counter
from pathlib import Path

import click

from harness.stack import Server, scratch_postgres
from triage_server.cli.output import print_table

PLANTED = 100
RARE = 5
Ticket = dict[str, str]


def read(path: Path) -> list[Ticket]:
    with path.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    # Ids in the file's order would give the labels away, and the import would replace them.
    random.Random(0).shuffle(rows)
    return [{"id": f"{path.stem}-{n:05}", **row} for n, row in enumerate(rows)]


def retyped(text: str, dice: random.Random) -> str:
    at, words = dice.randrange(len(text)), text.split()
    del words[dice.randrange(len(words))]
    slips = (text[:at] + text[at + 1 :], " ".join(words), f"RE: {text}", f"Hi, {text} Thanks")
    return dice.choice(slips)


def imported(server: Server, folder: Path, name: str, **splits: list[Ticket]) -> dict:
    for split, tickets in splits.items():
        with (folder / "split.csv").open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, ("id", "text", "category"))
            writer.writeheader()
            writer.writerows(tickets)
        began = time.perf_counter()
        done = server.cli("import", file.name, "--name", name, "--split", split, "--json")
        done.check_returncode()
    click.echo(f"{name}: the last import took {time.perf_counter() - began:.1f} s")
    return json.loads(done.stdout)["quality"]


@click.command()
@click.argument("source", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(source: Path) -> None:
    train, test, dice = read(source / "train.csv"), read(source / "test.csv"), random.Random(1)
    labels = sorted({ticket["category"] for ticket in train})
    chosen = train[:PLANTED]
    ids = {ticket["id"] for ticket in chosen}
    relabelled = [
        ticket | {"category": dice.choice([each for each in labels if each != ticket["category"]])}
        for ticket in chosen
    ]
    copies = [ticket | {"id": f"copy-{ticket['id']}"} for ticket in relabelled]
    near = [t | {"id": f"near-{t['id']}", "text": retyped(t["text"], dice)} for t in chosen]
    rare, seen, thinned = set(dice.sample(labels, RARE)), Counter(), []
    for ticket in train:
        seen[ticket["category"]] += 1
        if ticket["category"] not in rare or seen[ticket["category"]] <= 3:
            thinned.append(ticket)

    with scratch_postgres() as postgres, Server(postgres.new_database()) as server:

        def report(name: str, train: list[Ticket], test: list[Ticket]) -> dict:
            return imported(server, postgres.folder, name, train=train, test=test)

        clean = report("untouched", train, test)
        added = report("added", train + copies, test + near)
        swapped = report("relabelled", relabelled + train[PLANTED:], test)
        scarce = report("thinned", thinned, test[:100])

    def conflicts(quality: dict) -> int:
        return quality["conflicts"].get("category", {}).get("texts", 0)

    def gain(count) -> int:
        return count(added) - count(clean)

    listed = [each["ticket"]["id"] for each in swapped["mislabelled"]["category"]["likeliest"]]
    found_rare = set(scarce["rare_labels"]["category"])
    click.echo("\n".join(["Untouched:", *clean["findings"]]))
    print_table(
        ("fault", "planted", "found"),
        [
            ("conflicting labels", PLANTED, gain(conflicts)),
            ("near-duplicates", PLANTED, gain(lambda q: q["near_duplicates"]["test"]["tickets"])),
            (f"wrong labels, among the {len(listed)} listed", PLANTED, len(ids & set(listed))),
            ("wrong labels, among the first 20", PLANTED, len(ids & set(listed[:20]))),
            (f"rare labels, among the {len(found_rare)} listed", RARE, len(rare & found_rare)),
            ("small splits", 1, len(scarce["small_splits"]) - len(clean["small_splits"])),
        ],
    )


if __name__ == "__main__":
    main()
