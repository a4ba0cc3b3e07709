"""The headline: the first method, logistic regression, nested, beside chance."""

from dataclasses import dataclass

import pandas as pd

from genesieve.pl.wording import counted, features_of
from genesieve.report.results import Dataset, Part

CONFUSED_BELOW = 0.9  # of recall
_GENES_IN_A_LINE = 12


@dataclass(frozen=True)
class Answer:
    score: pd.Series
    all_genes: pd.Series | None  # unless it did not run, or is the headline itself
    symbols: list[str]
    confused: pd.DataFrame  # worst first

    @classmethod
    def of(cls, part: Part) -> "Answer":
        yardstick = part.held_out("scores", "all_genes")
        classes = part.held_out("classes", part.method)
        confused = classes[classes["scored"] & (classes["recall"] < CONFUSED_BELOW)]
        genes = part.gene_tables.get(part.method)
        return cls(
            part.held_out("scores", part.method).iloc[0],
            None if yardstick.empty or part.method == "all_genes" else yardstick.iloc[0],
            [] if genes is None else list(genes["symbol"]),
            confused.sort_values("recall", kind="stable"),
        )

    @property
    def features(self) -> str:
        text = features_of(self.score["method"], self.score["n_genes"])
        return f"all {text}" if self.score["method"] == "all_genes" else text

    @property
    def above_chance(self) -> bool:
        return self._beats_chance("accuracy")

    @property
    def balanced_above_chance(self) -> bool:
        return self._beats_chance("balanced_accuracy")

    def _beats_chance(self, metric: str) -> bool:
        # The slack keeps rounding from passing a classifier that only names the largest class.
        return self.score[f"{metric}_low"] > self.score[f"chance_{metric}"] + 1e-9


def interval(score: pd.Series, metric: str = "accuracy") -> str:
    return f"{score[f'{metric}_low']:.1%} to {score[f'{metric}_high']:.1%}"


def headline(dataset: Dataset) -> list[str]:
    """One or two lines for the terminal."""
    answers = [Answer.of(part) for part in dataset.parts]
    first, part = answers[0], dataset.parts[0]
    if part.name:
        each = [
            f"{part.name}: {_result(answer)}"
            for part, answer in zip(dataset.parts, answers, strict=True)
        ]
        within = f"within {counted(len(each), 'value')} of {dataset.settings['within']!r}"
        return [f"{dataset.name}: {part.method}, {within}.", "  " + " ".join(each)]
    lines = [f"{dataset.name}: {part.method}, {_result(first)}"]
    if first.symbols:
        rest = len(first.symbols) - _GENES_IN_A_LINE
        more = f" and {rest:,} more" * (rest > 0)
        lines.append(f"  {', '.join(first.symbols[:_GENES_IN_A_LINE])}{more}")
    return lines


def _result(answer: Answer) -> str:
    score = answer.score
    yardstick = (
        "" if answer.all_genes is None else f"; all genes {answer.all_genes['accuracy']:.1%}"
    )
    return (
        f"{answer.features}, {score['accuracy']:.1%} accuracy ({interval(score)}) with "
        f"{score['held_out']} held out{yardstick}; chance {score['chance_accuracy']:.1%}."
    ) + " This is no better than chance." * (not answer.above_chance)
