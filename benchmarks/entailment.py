"""Whether a local entailment model parts sound from unsound answers better than the word rules.

It needs torch and transformers: .venv/integrations/bin/python -m benchmarks.entailment
"""

import click
from transformers import pipeline

from triage_server.cli.output import print_table
from triage_server.installed.registry import ENVIRONMENTS
from triage_server.services.audit.answers import answers_for, mean_credits

# Each gets the rules' credit, and the model's chances of entailment and of contradiction.
GRADERS = {
    "word rules": lambda rules, entails, contradicts: rules,
    "the model alone": lambda rules, entails, contradicts: entails,
    "the rules, unless it sees a contradiction": (
        lambda rules, entails, contradicts: rules * (contradicts < 0.5)
    ),
    "the higher of the two": lambda rules, entails, contradicts: max(rules, entails),
}


@click.command()
@click.option("--model", default="cross-encoder/nli-deberta-v3-small")
def main(model: str) -> None:
    classify, rows = pipeline("text-classification", model, top_k=None), []
    for name, environment in ENVIRONMENTS.items():
        text, answers = environment.baselines.free_text, list(answers_for(environment))
        if not answers:
            continue
        figures = []
        for answer in answers:
            pair = {"text": answer.text, "text_pair": answer.item.answer[text.model_answer]}
            chances = {each["label"]: each["score"] for each in classify(pair)}
            rules = text.credit(answer.text, answer.item)
            figures.append((rules, chances["entailment"], chances["contradiction"]))
        for grader, credit in GRADERS.items():
            means = mean_credits(answers, [credit(*each) for each in figures])
            sound, unsound = means["sound"], means["unsound"]
            rows.append((name, grader, sound, unsound, sound - unsound))
    print_table(("environment", "grader", "sound", "unsound", "gap"), rows)


if __name__ == "__main__":
    main()
