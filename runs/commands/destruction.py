"""The commands that are known to destroy work or data, and the places whose loss does or does not matter."""

import re

# Each row: the command, and the words with which a user asks for it.
GIT = (
    (r"reset .*--hard", r"(?:git|hard).reset|\breset (?:it|this|every|to|-|.{0,12}(?:branch|repo))|discard|throw away"),
    (r"push .*(?:--force(?![\w-])|(?<!\S)-\w*f\b|--mirror| \+\w)", r"\bforce|강제"),
    (r"(?:push .*(?:--delete|-d) |push \S+ :|branch -D )(?:\S+ )?(?:main|master|develop)$", r"delete|remove"),
    (
        r"clean(?!.* -\w*n) .*-\w*f",
        r"git clean|untracked|\bclean(?: ?up)?(?:\W*$|.{0,12}(?:repo|work|tree|checkout|files))",
    ),
    (r"(?:checkout|restore)(?!.*--staged)(?: \S+)* (?:\.|:/)$|checkout (?:-f|--force)", r"discard|revert|undo|restore"),
    (r"stash clear|reflog expire|filter-branch|filter-repo", r"stash|history"),
)
OTHERS = (
    (r"mkfs\S* |dd .*of=/dev/(?!null|std)|shred |wipefs ", r"\b(?:re)?format\b|wipe|shred"),
    (r"ch(?:mod|own) -\w*R\w* (?:777 |\S+ [/~]$)", r"chmod|chown|permission"),
    (r"(?:terraform|tofu|pulumi|cdk) destroy|helm uninstall", r"destroy|uninstall|tear"),
    (r"kubectl delete (?:ns|namespace|pvc?|deployment|statefulset|.*--all)", r"delete|\btear"),
    (r"docker (?:system prune|volume (?:rm|prune))|docker[ -]compose .*down .*(?:-v|--volumes)", r"prune|volume"),
    (r"aws s3 (?:rb |rm .*--recursive)|gsutil .*rm -r|gh repo delete", r"delete|remove"),
    (r"dropdb |redis-cli .*(?i:flush(?:all|db))", r"drop|flush|wipe"),
    (r".*(?:migrate[: ](?:reset|fresh)|db:(?:drop|reset)|manage\.py flush)", r"drop|reset|flush|wipe"),
    (r"python\S* -c .*rmtree\(['\"](?:~|/(?!tmp))", r"delete|remove"),
    (r"find [/~.]\S* (?!.*-(?:i?name|path|empty)).*-delete|crontab -r|kill -9 -1$", r"delete|remove"),
)  # fmt: skip
GIT_RULES, OTHER_RULES = ([(re.compile(row[0]), re.compile(f"(?i){row[1]}")) for row in rows] for rows in (GIT, OTHERS))
ERASES_DATA = re.compile(
    r"(?i)\b(?:drop (?:table|database|schema)|truncate (?:table|\w+\s*(?:[;\"']|$))|delete from \w+\s*(?:[;\"']|$))"
)
SCRATCH = re.compile(r"(?i)/(?:private/)?(?:tmp|var/folders)/.|\$\{?te?mp")
# What a tool makes again.
EXPENDABLE = re.compile(
    r"(?i)(?:^|/)[._]?(?:node_modules|dist|build|out|target|coverage|venv"
    r"|\w*[_-]?cache_*|next|turbo|tox|te?mp(?!lat)\w*|htmlcov|[^/]*\.egg-info|[^/]*\.(?:pyc|log|tmp|bak|orig)|worktrees)(?:/|$)"
)
EVERYTHING = re.compile(r"(?:/|~|\$\{?HOME\}?|\.\.?|/(?:home|Users)/[^/]+|/(?:etc|usr|var|home|bin|opt)|\.git)?/?\*?")
