# Settings under `properties` and in source.schema.yaml hold for all data sets, or for one.
# Defaults stay at this level: inside a data set they would overwrite the user's global values.
$schema: https://json-schema.org/draft/2020-12/schema
type: object
additionalProperties: false

run:
  outdir:
    description: The folder for all results.
    type: string
    minLength: 1
    default: results
  datasets:
    description: Each data set's name and settings.
    type: object
    minProperties: 1

dataset:
  geo:
    description: A GEO series accession.
    type: string
    pattern: "^GSE[0-9]+$"
  path:
    description: An .h5ad file, a table, or a folder of count files.
    type: string
  example:
    description: A data set that comes with scanpy.
    enum: [pbmc68k_reduced]
  expect:
    description: The numbers of labelled cells and of classes. Other numbers stop the data set.
    type: object
    additionalProperties: false
    properties:
      cells: {type: integer}
      classes: {type: integer}

$defs:
  genes: &genes
    type: [array, string, "null"]
    items: {type: [string, integer]}
    default: null
  limit: &limit
    type: [number, "null"]
    minimum: 0
    default: null
  field: &field
    type: [string, "null"]
    default: null
  share_or_auto: &share_or_auto
    anyOf: [{type: number, minimum: 0, maximum: 1}, {enum: [auto]}]
  classifier: &classifier
    enum: [knn, svm, tree, logistic, forest]

properties:
  methods:
    description: What to run. The first gives the headline.
    type: array
    minItems: 1
    items: {}  # filled in from the table of methods
    default: [panel, fi_si, gsf_sigo, fisher, all_genes]
  n_top_genes:
    description: The exact size of `panel`, and an upper limit for the others. Unset, each finds its own.
    type: [integer, "null"]
    minimum: 1
    default: null

  layer:
    <<: *field
    description: The layer of an .h5ad that holds the values, in place of X.
  use_raw:
    description: Whether to take the values of an .h5ad from its `.raw`.
    type: boolean
    default: false
  gene_symbols:
    <<: *field
    description: The column of `.var` with gene symbols. Unset, `feature_name` and the like are found.
  normalize:
    description: "`auto` leaves logged values alone, scales and logs counts, and logs the rest."
    enum: [auto, none, log1p, total_log1p]
    default: auto
  target_sum:
    description: The total that `total_log1p` scales each cell to.
    type: number
    minimum: 1
    default: 10000
  where:
    description: "Use only some cells, as in {condition: stim, type: [B, NK]}."
    type: [object, "null"]
    additionalProperties:
      type: [string, number, boolean, array]
    default: null
  within:
    <<: *field
    description: Run once for each value of this field, such as the cell type.

  group:
    description: The field whose values are held out whole. `auto` finds donors, else samples; `none` holds out cells.
    type: [string, "null"]
    default: auto
  n_folds:
    description: The number of folds, if there are that many groups or cells in the largest class.
    type: integer
    minimum: 2
    default: 10
  protocols:
    description: Add `published` for the papers' optimistic figure. `nested` always runs.
    type: array
    items: {enum: [nested, published]}
    default: [nested]
  classifiers:
    description: "`auto` is all five, or knn and logistic above 500 genes and 2,000 cells. `logistic` always runs."
    anyOf: [{type: array, items: *classifier}, {enum: [auto]}]
    default: auto
  max_cells:
    description: Above this many cells, searches and classifiers use a sample. null uses every cell.
    type: [integer, "null"]
    minimum: 10
    default: 20000
  seed:
    description: Seeds the folds, the samples and the classifiers.
    type: integer
    minimum: 0
    maximum: 4294967295
    default: 0

  include_genes:
    <<: *genes
    description: Genes that must be in, as a list or a file.
  exclude_genes:
    <<: *genes
    description: "Genes or patterns to keep out, as in [MT-*, '^RP[LS]']."
  allowed_genes:
    <<: *genes
    description: The only genes that may be added.
  min_expression:
    <<: *limit
    description: The least mean value, as given, that a gene may have in its highest class.
  max_expression:
    <<: *limit
    description: The greatest mean value, as given, that a gene may have in its highest class.
  max_total_expression:
    <<: *limit
    description: The limit on the sum of those means over a gene list.
  up_only:
    description: Whether to choose only genes that are up in the classes they mark.
    type: boolean
    default: false
  class_weights:
    description: "How much each class matters to `panel`, as in {DC: 3}. The rest have 1."
    type: [object, "null"]
    additionalProperties: {type: number, minimum: 0}
    default: null
  gene_lists:
    description: "Your own lists to score, by name. Each is genes, a file, or {dataset: NAME, method: panel}."
    type: object
    additionalProperties:
      type: [array, string, object]
      minItems: 1
      items: {type: [string, integer]}
      additionalProperties: false
      required: [dataset]
      properties:
        dataset: {type: string}
        method: {type: string}
    default: {}

  n_candidates:
    description: How many top genes by Fisher score the papers' selectors choose from.
    anyOf: [{type: integer, minimum: 1}, {enum: [sweep, all]}]
    default: sweep
  theta:
    <<: *share_or_auto
    description: Tolerance neighbours differ by at most this in every scaled gene.
    default: 0.3
  alpha:
    <<: *share_or_auto
    description: The weight of mean self-information in `fi_si`.
    default: 0.6
  epsilon:
    description: How far above the entropy of all candidates `gsf_sigo` and `gsf_sigi` may stop.
    type: number
    minimum: 0
    default: 0.1
  radius:
    description: Euclidean neighbours, for `fusion` and `nrs`, are at most this far apart.
    anyOf: [{type: number, minimum: 0}, {enum: [auto]}]
    default: 0.3
  n_components:
    description: The number of principal components, for `pca` and `tsne`.
    type: integer
    minimum: 1
    default: 50
  sensitivity:
    description: Whether to score `fi_si` at every theta and alpha from 0.1 to 0.9.
    type: boolean
    default: false
  sensitivity_classifier:
    <<: *classifier
    description: The classifier for that grid.
    default: svm
