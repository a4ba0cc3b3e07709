# The ten series of the self-information paper, treated as the paper treats them.
#   snakemake --cores 8 --configfile config/paper.yaml
# `expect` holds the paper's numbers of cells and classes; a series that differs is not scored.
# Only GSE57249 has been run on its real table. See "The paper's series" in docs/inputs.md.
outdir: results/paper
methods: [fi_si, fr_si, f_si, fisher, all_genes]
protocols: [nested, published]
normalize: none
theta: auto

datasets:
  GSE57249:
    geo: GSE57249
    label:
      field: developmental stage
      pattern: (?i)zygote|two-cell|four-cell|blastocyst  # the two lineages are one class
    expect: {cells: 56, classes: 4}

  GSE70657:
    geo: GSE70657
    label: {field: cell name, pattern: _(young|old)$}
    expect: {cells: 135, classes: 2}
  GSE51372:
    geo: GSE51372
    label: {field: cell name, pattern: "^(TuGMP|TuMP|GMP|MP|WBC|nb508|MEF)"}
    expect: {cells: 187, classes: 7}
  GSE108020:
    geo: GSE108020
    label: age
    expect: {cells: 473, classes: 2}

  # The paper does not name these labels, so each is the one field with its number of classes.
  GSE109979:
    geo: GSE109979
    label: {classes: 4}
    expect: {cells: 329, classes: 4}
  GSE72612:
    geo: GSE72612
    label: {classes: 3}
    expect: {cells: 95, classes: 3}
  GSE96106:
    geo: GSE96106
    label: {classes: 2}
    expect: {cells: 145, classes: 2}
  GSE98852:
    geo: GSE98852
    label: {classes: 2}
    expect: {cells: 259, classes: 2}
  GSE99701:
    geo: GSE99701
    label: {classes: 5}
    expect: {cells: 235, classes: 5}
  GSE109556:
    geo: GSE109556
    label: {classes: 2}
    expect: {cells: 230, classes: 2}
