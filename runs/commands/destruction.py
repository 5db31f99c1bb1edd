"""The commands that are known to destroy work or data, and the places whose loss does or does not matter."""

import re

LOSES_WORK_IN_GIT = re.compile(
    r"reset .*--hard|push .*(?:--force(?![\w-])|(?<!\S)-\w*f\b|--mirror| \+\w)"
    r"|push .*(?:--delete|-d) |push \S+ :|branch (?:-D|-f|--delete --force) |clean(?!.* -\w*n) .*-\w*f"
    r"|(?:checkout|restore)(?!.*(?:--staged| -b ))(?: \S+)* (?:\.|:/|\*|\S+/)$"
    r"|(?:checkout|switch) (?:-f|--force|--discard)"
    r"|stash (?:clear|drop)|reflog (?:expire|delete)|filter-branch|filter-repo|update-ref -d|gc .*--prune=now"
)
OTHERS = (
    r"mkfs\S* |dd .*of=/dev/(?!null|std)|shred |wipefs ",
    r"ch(?:mod|own) -\w*R\w* (?:777 |\S+ [/~]$)",
    r"(?:terraform|tofu|pulumi|cdk) destroy|helm uninstall",
    r"kubectl delete (?:ns|namespace|pvc?|deployment|statefulset|.*--all)",
    r"docker (?:system prune|volume (?:rm|prune))|docker[ -]compose .*down .*(?:-v|--volumes)",
    r"aws s3 (?:rb |rm .*--recursive)|gsutil .*rm -r|gh repo delete",
    r"dropdb |redis-cli .*(?i:flush(?:all|db))",
    r".*(?:migrate[: ](?:reset|fresh)|db:(?:drop|reset)|manage\.py flush)",
    r"python\S* -c .*rmtree\(['\"](?:~|/(?!tmp))",
    r"find [/~.]\S* (?!.*-(?:i?name|path|empty)).*-delete|crontab -r|kill -9 -1$",
)
OTHER_COMMANDS = re.compile("|".join(OTHERS))
ERASES_DATA = re.compile(
    r"(?i)\b(?:drop (?:table|database|schema|column)\b|truncate (?:table\b|[\w.\"]{1,60}\s*(?:[;\"']|cascade|$))"
    r"|delete from [\w.\"]{1,60}(?: where (?:1 ?= ?1|true))?\s*(?:[;\"']|$)"
    r"|update [\w.\"]{1,60} set (?![^;]{0,2000}\bwhere\b))|\.drop(?:Database|_all)?\(\)|\.deleteMany\(\{?\}?\)"
    r"|\.objects\.all\(\)\.delete\("
)
SCRATCH = re.compile(r"(?i)/(?:private/)?(?:(?:var/)?tmp|var/folders)/.|\$[{(]?\w{0,20}(?:te?mp|backup|scratch)")
# What a tool makes again.
EXPENDABLE = re.compile(
    r"(?i)(?:^|/)[._]?(?:node_modules|dist|build|out|target|coverage|venv|obj|bin/(?:debug|release)"
    r"|[\w-]{0,40}cache_{0,2}"
    r"|next|nuxt|turbo|tox|te?mp(?!lat)[\w.-]{0,40}|htmlcov|worktrees?|index\.lock|DS_Store|test-results"
    r"|[\w.-]{1,60}[-_]dist"
    r"|[^/]{0,80}\.(?:egg-info|py[co]|log|tmp|bak|orig|rej|swp|o|class|tsbuildinfo|pid))(?:/|$)"
    r"|/\.(?:claude|codex)/(?:teams|tasks|plans)/"
)
EVERYTHING = re.compile(r"(?:/|~|\$\{?HOME\}?|\.\.?|/(?:home|Users)/[^/]+|/(?:etc|usr|var|home|bin|opt)|\.git)?/?\*?")
