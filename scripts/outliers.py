from phylowf.workflow.job import job
from phylowf.likelihood.outliers import outlier_table
from phylowf.tables import write_table
from phylowf.workflow.inputs import Inputs
from phylowf.workflow.shape import shape_of
from phylowf.workflow.stages.likelihood import obstacle

with job(snakemake) as output:
    inputs = Inputs(snakemake)
    alignment = None if obstacle(shape_of(inputs.whole)) else inputs.alignment
    write_table(output.outliers, outlier_table(alignment, inputs.layout))
