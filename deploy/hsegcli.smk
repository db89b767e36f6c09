# A Snakemake rule, from a pair of indexed BAM files to a sample's results. To give it your own paths:
#
#     include: "hsegcli.smk"
#
#     use rule hsegcli_call as copy_number with:
#         input:
#             tumor="bams/{sample}.bam", normal="bams/{sample}.blood.bam", vcf="dbsnp.vcf.gz"


rule hsegcli_call:
    input:
        tumor="{sample}.tumor.bam",
        normal="{sample}.normal.bam",
        vcf=config.get("snps", "snps.vcf.gz"),
    output:
        summary="hsegcli/{sample}.summary.json",  # the one file that a sample refused by QC has too
    params:
        extra=config.get("hsegcli_options", ""),
        folder=subpath(output.summary, parent=True),
    wildcard_constraints:
        sample=r"\w[\w.-]*",  # hsegcli changes other characters in the names of files
    threads: 4
    shell:
        "hsegcli call --tumor {input.tumor:q} --normal {input.normal:q} --vcf {input.vcf:q}"
        " --sample {wildcards.sample:q} --threads {threads} -o {params.folder:q} --allow-refusal {params.extra}"
