"""Which genes a merged matrix keeps, when its files list different ones."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from anndata.utils import make_index_unique

from ..errors import InputError, listing
from .choice import Doubt


@dataclass(eq=False)
class GeneList:
    """One list of genes, as places in the union, and the samples whose files have it."""

    codes: np.ndarray
    samples: list[str] = field(default_factory=list)
    has_silent_gene: bool = False


class GeneUnion:
    """Every gene seen so far, in order of first appearance."""

    def __init__(self) -> None:
        self.places: dict[str, int] = {}
        self.symbols: dict[str, object] = {}
        self.repeated: dict[str, None] = {}
        self.lists: dict[bytes, GeneList] = {}
        self._last: tuple[pd.DataFrame, GeneList] | None = None

    def add(self, var: pd.DataFrame) -> GeneList:
        if self._last is None or self._last[0] is not var:
            self._last = var, self._register(var)
        return self._last[1]

    def _register(self, var: pd.DataFrame) -> GeneList:
        # A row without a name is no gene, and goes the way of summary rows.
        names = var.index.where(var.index != "", "__unnamed")
        if not names.is_unique:
            self.repeated |= dict.fromkeys(names[names.duplicated()])
            names = make_index_unique(names)
        places = self.places
        codes = np.array([places.setdefault(name, len(places)) for name in names], np.int32)
        if "gene_symbols" in var:
            self.symbols.update(zip(names, var["gene_symbols"], strict=True))
        return self.lists.setdefault(codes.tobytes(), GeneList(codes))

    def choose(self, is_gene: np.ndarray, rule: str) -> tuple[np.ndarray, dict[str, int]]:
        """The genes to keep, and how many genes of the union each sample lacks."""
        lists = list(self.lists.values())
        n_files = sum(len(each.samples) for each in lists)
        listed_in = np.zeros(len(is_gene), int)
        for each in lists:
            listed_in[each.codes] += len(each.samples)
        shared = is_gene & (listed_in == n_files)
        sizes = {each: int(is_gene[each.codes].sum()) for each in lists}
        lacking = {s: int(is_gene.sum()) - sizes[each] for each in lists for s in each.samples}
        if rule == "union":
            return is_gene, lacking
        if not shared.any():
            names = np.array(list(self.places), dtype=object)
            examples = "; ".join(
                f"{each.samples[0]} has {listing(names[each.codes[:3]])}" for each in lists[:4]
            )
            raise InputError(
                f"No gene is shared by all files: {examples}. Leave out files of another "
                "species or kind with `files` or `samples`. If files list only the genes they "
                "detected, set `genes: union`."
            )
        if rule == "auto" and len(lists) > 1:
            self._check_loss(is_gene, listed_in, sizes)
        return shared, lacking

    def _check_loss(
        self, is_gene: np.ndarray, listed_in: np.ndarray, sizes: dict[GeneList, int]
    ) -> None:
        per_file = np.repeat(list(sizes.values()), [len(each.samples) for each in sizes])
        n_files, n_genes = len(per_file), is_gene.sum()
        lost = is_gene & (listed_in < n_files)
        n_shared = n_genes - lost.sum()
        lines = [
            f"genes: union  # all {n_genes:,} genes, 0 where a file lacks one",
            f"genes: shared  # only the {n_shared:,} in every file",
        ]
        common = is_gene & (2 * listed_in >= n_files)
        cost = {s: common.sum() - common[each.codes].sum() for each in sizes for s in each.samples}
        culprits = [sample for sample in cost if 2 * cost[sample] > common.sum()]
        if culprits and 2 * len(culprits) <= n_files:
            costs = ", ".join(f"{s} lacks {cost[s]:,}" for s in culprits[:10])
            raise Doubt(
                f"A few samples would cost most of the {common.sum():,} usual genes: {costs}.",
                [f"samples: {[f'!{sample}' for sample in culprits]}", *lines],
            )
        detected_only = not any(each.has_silent_gene for each in sizes)
        if (detected_only and (per_file < n_genes).mean() > 0.5) or (
            2 * n_shared < np.median(per_file)
        ):
            names = np.array(list(self.places), dtype=object)[lost]
            worst = sorted(cost, key=lambda sample: -cost[sample])
            cause = "seem to list only the genes they detected" if detected_only else "differ"
            raise Doubt(
                f"The files {cause} ({listing(worst, 5)}), so keeping shared genes would lose "
                f"{len(names):,}, which may be the markers: "
                f"{listing((self.symbols.get(name, name) for name in names), 8)}.",
                lines,
            )
