"""How far word matching goes: a TF-IDF linear model, trained on `train`, under the strict reward.

    pip install scikit-learn && python benchmarks/tfidf_baseline.py

It predicts labels only. "Unseen train" is other tickets of the problems that it was trained on.
"""

from statistics import fmean

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC

from triage_gym_sdk.data import Item, Slot
from triage_gym_sdk.episode import STRICT, Setup
from triage_server.installed.registry import ENVIRONMENTS
from triage_server.installed.seed_files import read_shipped

TRAINED_ON = 20_000
SCORED_ON = 3_000


def sample(source, split: str, start: int, count: int) -> list[Item]:
    tiers = list(source.dataset.sizes[split])
    return [source.item(Slot(split, tiers[at % len(tiers)], start + at)) for at in range(count)]


def texts(items: list[Item]) -> list[str]:
    return [f"{item.title}\n{item.body}" for item in items]


def task_score(environment, dataset, task: str, items: list[Item], guesses: list[dict]) -> float:
    version = environment.rules.profiles[STRICT]
    setup = Setup(
        task=task, seed=0, dataset=dataset, split="test", profile=STRICT, reward_version=version
    )
    pairs = zip(items, guesses, strict=True)
    return fmean(environment.play(setup, [item], [guess]).score for item, guess in pairs)


def main() -> None:
    for environment in ENVIRONMENTS.values():
        source = read_shipped(environment, "generated")
        fields = list(source.dataset.labels)
        train = sample(source, "train", 0, TRAINED_ON)
        vectorizer = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, min_df=2)
        features = vectorizer.fit_transform(texts(train))
        models = {
            field: LinearSVC(random_state=0).fit(features, [item.labels[field] for item in train])
            for field in fields
        }
        print(environment.name)
        for name, items in (
            ("unseen train", sample(source, "train", TRAINED_ON, SCORED_ON)),
            ("test", sample(source, "test", 0, SCORED_ON)),
        ):
            seen = vectorizer.transform(texts(items))
            columns = [models[field].predict(seen).tolist() for field in fields]
            guesses = [dict(zip(fields, row, strict=True)) for row in zip(*columns, strict=True)]
            results = {
                field: fmean(
                    g[field] == i.labels[field] for g, i in zip(guesses, items, strict=True)
                )
                for field in fields
            }
            if environment.name == "it-triage":
                for task in environment.rules.tasks:
                    score = task_score(environment, source.dataset, task.name, items, guesses)
                    results[task.name] = score
            print(
                f"  {name:14}" + "  ".join(f"{key} {value:.3f}" for key, value in results.items())
            )


if __name__ == "__main__":
    main()
