"""What the names of rows and columns mean. Headers are matched after `fields.fold`."""

import re

GENE_HEADER = re.compile(
    r"#?(ensembl|ens|entrez|ncbi|hgnc|mgi|external|official|associated)?"
    r"(gene|feature|probe|probeset|tracking|ensembl|entrez|refseq|symbol|transcript|target)s?"
    r"(id|identifier|name|symbol|shortname|stableid)?s?"
)
PLAIN_HEADER = re.compile(r"#?(|id|idref|names?|rownames?|index|x|unnamed0|no|#)")
CELL_HEADER = re.compile(r"#?(cell|sample|barcode|cellbarcode|well|patient)s?(id|name|index)?s?")
SYMBOL_HEADER = re.compile(
    r"(hgnc|mgi|external|official|associated)?(gene|feature)?(sym|symbols?)"
    r"|(external|associated)?(gene|feature)(short)?names?|ilmngene"
)
# Facts about a cell that are stored beside its genes.
CELL_FACT = re.compile(
    r"(assigned|seurat)?clusters?(id|number|no)?|cell(type|class)|labels?|class|group|batch|donor"
    r"|patient|tumou?r|condition|(pseudo)?time(point)?|age|sex|stage|treatment|diagnosis|outcome"
    r"|n(umi|genes?|counts?|countrna|featurerna)|totalcounts"
    r"|(percent|pct)(mt|mito?)|(tsne|umap)[12xy]|leiden|louvain"
)
# The same in a row's name of several words, or with a legend: "malignant (1=no, 2=yes)".
CELL_PHRASE = re.compile(rf"^(?=.* ).*\b(cells?|samples?|{CELL_FACT.pattern})\b|\(.*=", re.I)
# Facts about a gene that are stored beside its values.
GENE_FACT = re.compile(
    r"(gene|transcript|tx|exon|exonic|cds|eff|effective|merged)?"
    r"(chr|chrom|chromosome|seqnames?|start|end|stop|strand|len|length|width|size|(bio)?type)"
    r"(name|position|pos|\(?k?bp\)?)?"
    r"|(gene)?(percent|pct|%)?gc(content|percent|%)?|locus|coverage|description|classcode"
    r"|(nearestref|tss|hgnc|mgi|omim)id|version"
    r"|notes?|comments?|fpkm(conf(lo|hi)|status)|isopct|taxid|unigene|(cell|sample)id"
)
# Columns computed from the values. Matched in `filenames.words`, joined by spaces.
STATISTIC = re.compile(
    r"\b(log2? ?(fc|fold ?change)|fold ?change|lfc ?se|p ?val(ue)?|padj|q ?val(ue)?|fdr|stat$"
    r"|base ?mean|ave expr|d?psi|probability|conf (lo|hi)$)\b"
    r"|^(row |grand )?(total|sum|mean|average|avg|median|sd|stdev|variance)s?( counts?| reads)?$"
)
# These are statistics only beside a p-value; elsewhere they name samples or units.
TEST_STATISTIC = re.compile(r"logcpm|lr|f|t|b")
# These are not cells if most columns are something else.
DERIVED = re.compile(r"\b(mean|average|avg|median)\b|^(exon|transcript) count$")
# Rows that counters and spreadsheets add. Each is matched whole, as written.
SUMMARY_ROW = re.compile(
    r"_*(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)|__\S+"
    r"|N_(unmapped|multimapping|noFeature|ambiguous)|Unassigned_\w+"
    r"|(grand[ _])?totals?([ _](counts?|reads))?:?|sum|mean|average",
    re.I,
)
ENSEMBL_GENE = re.compile(r"ENS[A-Z]*G\d{6,}|FBgn\d+|WBGene\d+|AT[1-5]G\d{5}")
ENSEMBL_TRANSCRIPT = re.compile(r"ENS[A-Z]*T\d{6,}")
# Families large enough to show in any list of genes, and the markers of a short one.
GENE_NAME = re.compile(
    rf"({ENSEMBL_GENE.pattern})\S*|gene[ _-]?\d+|\w+_at|[NX][MR]_[\d.]+|\w+Rik|Gm\d{{3,}}|MT-\w+"
    r"|(RP[LS]|ZNF|ZFP|TMEM|KRT|CCL|CXCL|CD|IL|SOX|LINC|CCDC|S100A|WDR|RAB|USP)\d+[A-Z]?"
    r"|(SLC|COL|ATP|MS)\d+[A-Z]\d+|ACTB|GAPDH|B2M|MALAT1|TP53|LYZ|NKG7|GNLY|PTPRC|EPCAM|VIM|A1BG",
    re.I,
)
BARCODE = re.compile(r"[ACGT]{10,}")
CELL_NAME = re.compile(rf".*{BARCODE.pattern}.*|(GSM|[SE]RR)\d+.*|(?i:cell|sample)[ _.-]?\d+")
SPREADSHEET_DATE = re.compile(r"\d{1,2}-(Mar|Sep|Dec|Oct|Nov|Feb|Apr)|20\d\d-\d\d-\d\d.*", re.I)
