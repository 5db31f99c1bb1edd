from agentlint.lint.rule import rule
from agentlint.plugin.guidance import Edit, Finding


@rule
def old_host(file, guidance):
    """The name of a build server that is gone."""
    for number, line in enumerate(file.lines, 1):
        if "ci-old" in line:
            fix = Edit(number, number, line.replace("ci-old", "ci"))
            yield Finding(number, number, "ci-old is gone.", "Write ci.", fix=fix)
