"""Running the workflow from tests."""

import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import yaml
from examples import counts

ROOT = Path(__file__).resolve().parents[1]
SNAKEMAKE = [sys.executable, "-m", "snakemake", "--snakefile", str(ROOT / "Snakefile")]
QUICK = {
    "geo_url": "http://127.0.0.1:9",
    "methods": ["panel", "fi_si"],
    "n_top_genes": 4,
    "n_folds": 3,
    "classifiers": ["knn"],
}


def write_config(folder, config):
    (folder / "config.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    return ["--configfile", "config.yaml"]


def small_project(folder, **settings):
    """One small data set, and the arguments that name its config."""
    folder.mkdir(exist_ok=True)
    counts().write_h5ad(folder / "cells.h5ad")
    datasets = {"cells": {"path": "cells.h5ad", "label": "label"}}
    return write_config(folder, QUICK | {"datasets": datasets} | settings)


def call(command, folder, *, fails=False, **options):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, **options)
    output = done.stdout + done.stderr
    assert bool(done.returncode) == fails, output[-6000:]
    return output


def snakemake(folder, *arguments, **options):
    return call([*SNAKEMAKE, "--cores", "2", *arguments], folder, **options)


def jobs_due(folder, *arguments):
    """Each rule that a run would start, with its number of jobs."""
    output = snakemake(folder, "--dry-run", *arguments)
    return {
        rule: int(n) for rule, n in re.findall(r"^(\w+) +(\d+)$", output, re.M) if rule != "total"
    }


def table(folder, name, dataset="cells"):
    return pd.read_csv(folder / "results" / dataset / f"{name}.tsv", sep="\t")
