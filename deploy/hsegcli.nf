// A Nextflow module, from a pair of indexed BAM files to a sample's results. Further options go in `ext.args`.
process HSEGCLI_CALL {
    tag "${meta.id}"
    cpus 4

    input:
    tuple val(meta), path(tumor, stageAs: 'tumor/*'), path(tumor_index, stageAs: 'tumor/*'), path(normal, stageAs: 'normal/*'), path(normal_index, stageAs: 'normal/*')
    path snps

    output:
    tuple val(meta), path('results/*.summary.json'), emit: summary
    tuple val(meta), path('results/*.segments.tsv'), emit: segments, optional: true  // none if sample QC refuses the pair
    tuple val(meta), path('results/*'), emit: files

    script:
    def args = task.ext.args ?: ''
    def sample = meta.id.toString().replace("'", "'\\''")
    """
    hsegcli call --tumor ${tumor} --normal ${normal} --vcf ${snps} --sample '${sample}' \\
        --threads ${task.cpus} -o results --allow-refusal ${args}
    """
}
