# graphmill: fetch → prepare → split → fit → evaluate → tabulate and plot → report.

from snakemake.utils import min_version

min_version("9.27")


report: "workflow/captions/workflow.rst"


include: "workflow/rules/common.smk"
include: "workflow/rules/resources.smk"


configfile: get_config_file()


# An invalid config stops here, before any job starts.
PAPERS = Papers(WORKFLOW_DIRECTORY / "papers")
STUDIES = {"results": load_study(), "results/paper": PAPERS.study}


include: "workflow/rules/hooks.smk"
include: "workflow/rules/prepare.smk"
include: "workflow/rules/structure.smk"
include: "workflow/rules/periods.smk"
include: "workflow/rules/embedding.smk"
include: "workflow/rules/links.smk"
include: "workflow/rules/nodes.smk"
include: "workflow/rules/knowledge.smk"
include: "workflow/rules/answers.smk"
include: "workflow/rules/report.smk"


rule all:
    default_target: True
    input:
        "results/report.html",
        "results/findings.json",


rule paper:
    input:
        "results/paper/report.html",
        "results/paper/findings.json",
