# The offline example: 700 blood cells that come with scanpy. README.md here lists every setting.
datasets:
  pbmc68k_reduced:
    example: pbmc68k_reduced
    use_raw: true
    label: bulk_labels
