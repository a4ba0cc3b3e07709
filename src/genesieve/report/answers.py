"""The headline: the first method, logistic regression, nested, beside chance."""

from dataclasses import dataclass

import pandas as pd

from genesieve.pl.wording import counted, features_of
from genesieve.report.results import Dataset, Part

CONFUSED_BELOW = 0.9  # of recall
_GENES_IN_A_LINE = 12
_MUCH_LONGER = 1.1


@dataclass(frozen=True)
class Answer:
    score: pd.Series
    all_genes: pd.Series | None  # unless it did not run, or is the headline itself
    symbols: list[str]
    confused: pd.DataFrame  # worst first
    cut: pd.Series | None  # with the folds' lists no longer than this one, if they were longer

    @classmethod
    def of(cls, part: Part) -> "Answer":
        yardstick = part.held_out("scores", "all_genes")
        classes = part.held_out("classes", part.method)
        confused = classes[classes["scored"] & (classes["recall"] < CONFUSED_BELOW)]
        genes, score = (
            part.gene_tables.get(part.method),
            part.held_out("scores", part.method).iloc[0],
        )
        cut = None
        if score["n_genes_in_folds"] > _MUCH_LONGER * score["n_genes"]:
            curve = part.evaluation["curve"]
            own = curve[(curve["method"] == part.method) & (curve["n_genes"] <= score["n_genes"])]
            cut = own.iloc[-1]
        return cls(
            score,
            None if yardstick.empty or part.method == "all_genes" else yardstick.iloc[0],
            [] if genes is None else list(genes["symbol"]),
            confused.sort_values("recall", kind="stable"),
            cut,
        )

    @property
    def features(self) -> str:
        text = features_of(self.score["method"], self.score["n_genes"])
        return f"all {text}" if self.score["method"] == "all_genes" else text

    @property
    def size_in_folds(self) -> str:
        """The score is that of the folds' own lists, so their length must be told."""
        mean = round(self.score["n_genes_in_folds"], 1)
        text = f"Each fold chose its own genes, {mean:,g} on average."
        if self.cut is None:
            return text
        first = counted(self.cut["n_genes"], "gene")
        return f"{text} Cut to {first}, those lists scored {self.cut['accuracy']:.1%}."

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
    longer = "" if answer.cut is None else f" ({score['n_genes_in_folds']:,.0f} in the folds)"
    return (
        f"{answer.features}{longer}, {score['accuracy']:.1%} accuracy ({interval(score)}) with "
        f"{score['held_out']} held out{yardstick}; chance {score['chance_accuracy']:.1%}."
    ) + " This is no better than chance." * (not answer.above_chance)
