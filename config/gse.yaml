# snakemake --cores 8 --configfile config/gse.yaml
methods: [panel, f_si, fr_si, fi_si, gsf_sigo, gsf_sigi, fisher, all_genes]
datasets:
  GSE57249:  # early mouse embryos, Biase 2014
    geo: GSE57249
    label: developmental stage
  GSE67835:  # human brain, Darmanis 2015
    geo: GSE67835
    label: cell type
    group: experiment_sample_name
