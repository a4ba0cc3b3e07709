"""Joining parts into one AnnData, with a record of all that was left out."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from anndata.utils import make_index_unique
from scipy import sparse

from ..errors import InputError, listing
from . import vocabulary as vocab
from .choice import Doubt, NoExpression
from .fields import fold, storable
from .genes import GeneUnion
from .part import Part, narrow
from .settings import Settings

logger = logging.getLogger(__name__)


def merge(parts: Iterable[Part], settings: Settings, left_out: dict[str, str]) -> AnnData:
    """Stack the cells of `parts`. `left_out` is read last, as reading may add to it."""
    union, kept = GeneUnion(), []
    for part in parts:
        if len(part.obs):
            _move_to_union(part, union)
            kept.append(part)
        else:
            left_out[part.file] = "not in `samples`"
    if not kept:
        reasons = "; ".join(f"{name} ({why})" for name, why in list(left_out.items())[:8])
        raise NoExpression(f"No cells are left to read. Left out: {reasons}.")
    _check_alike(kept, settings)
    names = pd.Index(list(union.places), dtype=object)
    obs = _stack_obs(kept)
    matrix = _stack_values(kept, len(names))
    is_summary = np.array([bool(vocab.SUMMARY_ROW.fullmatch(name)) for name in names])
    is_fact = np.array([bool(vocab.CELL_FACT.fullmatch(fold(name))) for name in names])
    for place in np.flatnonzero(is_fact & ~is_summary):
        obs[storable(names[place])] = matrix[:, place].toarray().ravel()
    keep, lacking = union.choose(~is_summary & ~is_fact, settings.genes)
    var = pd.DataFrame(index=names[keep])
    if union.symbols:
        symbols = (union.symbols.get(name) for name in var.index)
        var["gene_symbols"] = [
            symbol if isinstance(symbol, str) and symbol not in ("", "NA") else name
            for symbol, name in zip(symbols, var.index, strict=True)
        ]
    adata = AnnData(matrix if keep.all() else matrix[:, keep], obs=obs, var=var)
    record: dict[str, Any] = {
        "files": list(dict.fromkeys(part.file for part in kept)),
        "left_out": {"file": list(left_out), "reason": list(left_out.values())},
        "genes_lacking": {"sample": list(lacking), "genes": list(lacking.values())},
        "summary_rows": list(names[is_summary]),
        "repeated_genes": list(union.repeated),
        "missing_values": int(np.isnan(adata.X.data).sum()),
    }
    adata, filling = _settle_missing(adata, settings.missing)
    adata.X.eliminate_zeros()
    adata.X.sort_indices()
    adata.X.data = narrow(adata.X.data)
    record["notes"] = _notes(adata, record, kept, settings) + filling
    adata.uns["reading"] = record
    for note in record["notes"]:
        logger.info(note)
    return adata


def _move_to_union(part: Part, union: GeneUnion) -> None:
    """Renumber a part's genes at once, so that thousands of lists are never held."""
    genes = union.add(part.var)
    genes.samples.append(part.sample)
    if not genes.has_silent_gene:
        detected = np.zeros(len(genes.codes), bool)
        detected[part.X.indices] = True
        silent = part.var.index[np.flatnonzero(~detected)[:20]]
        genes.has_silent_gene = not all(map(vocab.SUMMARY_ROW.fullmatch, silent))
    pieces = part.X.data, genes.codes[part.X.indices], part.X.indptr
    part.X = sparse.csr_matrix(pieces, shape=(len(part.obs), len(union.places)))
    part.var = _NO_GENES


_NO_GENES = pd.DataFrame()


def _stack_values(parts: list[Part], n_genes: int) -> sparse.csr_matrix:
    matrices = []
    for part in parts:
        part.X.resize(len(part.obs), n_genes)
        matrices.append(part.X)
        del part.X
    return matrices[0] if len(matrices) == 1 else sparse.vstack(matrices, format="csr")


def _check_alike(parts: list[Part], settings: Settings) -> None:
    """Stop where joining would count cells twice or mix measures."""
    measures = {part.measure: part.file for part in parts if part.measure}
    if len(measures) > 1:
        found = ", ".join(f"{measure!r} in {file}" for measure, file in measures.items())
        raise Doubt(f"The files differ: {found}.", (f"count_column: {name}" for name in measures))
    columns = tuple(parts[0].obs.index[:9])
    unnumbered = 1 < len(columns) < 9 and not re.search(
        r"\d|[ACGT]{6}", " ".join(map(str, columns))
    )
    in_doubt = settings.cells_in == "auto" and len(parts) > 2
    if in_doubt and unnumbered and all(tuple(part.obs.index) == columns for part in parts):
        raise Doubt(
            "Every file has the same columns, which look like measures of one sample.",
            [*(f"count_column: {name}" for name in columns), "cells_in: columns  # each is a cell"],
        )
    seen: dict[tuple[str, float], Part] = {}
    for part in (part for part in parts if not part.accession and len(part.obs) > 1 and parts[1:]):
        totals = np.asarray(part.X.sum(axis=1)).ravel()
        cells = [cell for cell in zip(part.obs.index, totals, strict=True) if cell[1]]
        for other, count in Counter(seen[cell] for cell in cells if cell in seen).items():
            if 2 * count > min(len(cells), len(other.obs)):
                raise same_cells(other, part)
        seen |= dict.fromkeys(cells, part)


def same_cells(first: Part, second: Part) -> Doubt:
    return Doubt(
        f"{first.file} and {second.file} hold the same cells.",
        (f'files: ["!{part.file}"]  # to leave this one out' for part in (first, second)),
    )


def _stack_obs(parts: list[Part]) -> pd.DataFrame:
    sizes = [len(part.obs) for part in parts]
    names = pd.Index([str(name) for part in parts for name in part.obs.index], dtype=object)
    tables = [part.obs.loc[:, ~part.obs.columns.duplicated()] for part in parts if part.obs.size]
    obs = pd.DataFrame(index=range(len(names)))
    if tables:
        rows = np.flatnonzero(np.repeat([part.obs.size > 0 for part in parts], sizes))
        obs = pd.concat(tables, ignore_index=True).set_axis(rows).reindex(obs.index)
    for column, defaults in (
        ("sample", [p.sample for p in parts]),
        ("file", [p.file for p in parts]),
    ):
        default = pd.Series(np.repeat(np.array(defaults, dtype=object), sizes))
        obs[column] = obs[column].astype(object).fillna(default) if column in obs else default
    if not names.is_unique and len(parts) > 1:
        if "barcode" not in obs:
            obs["barcode"] = names
        names = pd.Index(obs["sample"].astype(str) + "_" + names)
    if not names.is_unique:
        repeated = listing(names[names.duplicated()].unique(), 5)
        parts[0].notes.append(f"Repeated cell names got a suffix: {repeated}.")
    return storable_obs(obs.set_axis(make_index_unique(names.rename(None))))


def storable_obs(obs: pd.DataFrame) -> pd.DataFrame:
    """The table with names and types that `write_h5ad` accepts."""
    obs = obs.set_axis(
        make_index_unique(pd.Index(map(storable, obs.columns), dtype=object)), axis=1
    )
    for column in obs.columns[obs.dtypes == "object"]:
        values = obs[column].map(str, na_action="ignore")
        obs[column] = pd.Categorical(values, pd.Index(values.dropna().unique(), dtype=object))
    return obs


def _settle_missing(adata: AnnData, rule: str) -> tuple[AnnData, list[str]]:
    matrix = adata.X
    bad = np.flatnonzero(~np.isfinite(matrix.data))
    if not len(bad):
        return adata, []
    infinite = bad[np.isinf(matrix.data[bad])]
    first = infinite[0] if len(infinite) else bad[0]
    cell = np.searchsorted(matrix.indptr, first, side="right") - 1
    place = (
        f"gene {adata.var_names[matrix.indices[first]]!r} of {adata.obs_names[cell]!r} "
        f"in {adata.obs['file'].iloc[cell]}"
    )
    if len(infinite):
        raise InputError(f"The value for {place} is infinite. Correct it in the file.")
    gaps = np.bincount(matrix.indices[bad], minlength=adata.n_vars)
    if rule == "auto" or (rule == "drop" and gaps.all()):
        raise Doubt(
            f"Values are missing (blank, NA or NaN): {len(bad):,} in all, the first for {place}.",
            ["missing: zero", *([] if gaps.all() else ["missing: drop  # leave those genes out"])],
        )
    if rule == "drop":
        note = f"{(gaps > 0).sum():,} genes with missing values were left out."
        return adata[:, gaps == 0].copy(), [note]
    matrix.data[bad] = 0
    adata.var["n_missing"] = gaps
    return adata, [
        f"{len(bad):,} missing values in {(gaps > 0).sum():,} genes were set to 0; "
        "`missing: drop` leaves those genes out."
    ]


def _notes(adata: AnnData, record: dict, parts: list[Part], settings: Settings) -> list[str]:
    files = record["files"]
    notes = [f"Read {adata.n_obs:,} cells and {adata.n_vars:,} genes from {listing(files, 3)}."]
    by_reason = defaultdict(list)
    for file, reason in zip(*record["left_out"].values(), strict=True):
        by_reason[reason].append(file)
    notes += [f"Left out ({reason}): {listing(names, 3)}." for reason, names in by_reason.items()]
    said = defaultdict(list)
    for part in parts:
        for note in part.notes:
            said[note].append(part.file)
    for note, names in list(said.items())[:20]:
        notes.append(note if len(names) == len(parts) else f"In {listing(names, 2)}: {note}")
    costs = sorted(zip(*record["genes_lacking"].values(), strict=True), key=lambda c: -c[1])
    if costs[0][1]:
        done = (
            "Absent genes count as 0" if settings.genes == "union" else "Only shared genes are kept"
        )
        worst = ", ".join(f"{sample} lacks {count:,}" for sample, count in costs[:5] if count)
        notes.append(f"The files list different genes. {done}: {worst}.")
    for names, sentence in (
        (record["summary_rows"], "Summary rows are not genes"),
        (record["repeated_genes"], "Repeated gene names are kept apart as NAME, NAME-1 and so on"),
        (
            [name for name in adata.var_names if vocab.SPREADSHEET_DATE.fullmatch(name)],
            "A spreadsheet seems to have turned these gene names into dates",
        ),
    ):
        if names:
            notes.append(f"{sentence}: {listing(names, 5)}.")
    if empty := int((np.diff(adata.X.indptr) == 0).sum()):
        notes.append(f"{empty:,} cells have no values above 0; the matrix may be unfiltered.")
    return notes
