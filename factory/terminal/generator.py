"""The offline Generator: writes the shell script that carries an intent out."""

import shlex

from agentlint.factory.terminal.author import FileIntent

# `$a` and `$b` are the arguments. Each prints paths.
_SELECTORS = {
    "named": 'echo "$a"',
    "by-extension": 'find * -type f -name "*$a"',
    "in-folder": 'find "$a" -type f',
    "by-prefix": 'find * -type f -name "$a*"',
    "containing": 'grep -rlF -e "$a" *',
    "lacking": 'grep -rLF --include="*$a" -e "$b" *',
    "by-first-line": """find * -type f -exec awk -v w="$a" 'FNR == 1 && index($0, w) {print FILENAME}' {} +""",
    "longer-than": """find * -type f -exec awk -v n="$a" 'FNR == n + 1 {print FILENAME}' {} +""",
    "longest": """grep -rc --include="*$a" '' * | sort -t: -k2,2nr | head -1 | cut -d: -f1""",
    "listed": 'cat "$a"',
    "all-but-one": 'find * -type f -name "*$a" ! -path "$b"',
    "copies": 'find * -type f ! -path "$a" -exec cmp -s "$a" {} \\; -print',
}
_REWRITE = ' > /tmp/new; cat /tmp/new > "$f"'
_EACH = {
    "delete": 'rm "$f"',
    "move": 'mkdir -p "$a"; mv "$f" "$a/"',
    "mirror": 'mkdir -p "$a"; cp --parents "$f" "$a"',
    "change-extension": 'mv "$f" "${f%.*}$a"',
    "prepend": '{ echo "$a"; cat "$f"; }' + _REWRITE,
    "append": 'printf "%s\\n" "$a" >> "$f"',
    "substitute": 'sed -i "s|$a|$b|g" "$f"',
    "drop-lines": 'sed -i "/$a/d" "$f"',
    "sort-lines": 'sort -k2,2n -o "$f" "$f"',
    "unique-lines": """awk '!seen[$0]++' "$f\"""" + _REWRITE,
    "truncate": 'tail -n "$a" "$f"' + _REWRITE,
    "make-executable": 'chmod +x "$f"',
}
_ALL = {
    "list-paths": 'printf "%s\\n" "${files[@]}"',
    "concatenate": 'cat "${files[@]}"',
    "count-lines": 'cat "${files[@]}" | grep -F -e "$a" | wc -l',
    "add-up": """awk '{sum += $2} END {print sum}' "${files[@]}\"""",
}


def solution_of(intent: FileIntent) -> str:
    lines = [
        "export LC_ALL=C",
        _arguments(intent.selector_values),
        f"mapfile -t files < <({_SELECTORS[intent.selector]} | sort)",
        '[ "${#files[@]}" -gt 0 ] || exit 0',
        _arguments(intent.effect_values),
    ]
    if intent.effect in _EACH:
        lines.append(f'for f in "${{files[@]}}"; do {_EACH[intent.effect]}; done')
    else:
        report = shlex.quote(intent.effect_values[-1])
        lines += [f'mkdir -p "$(dirname {report})"', f"{_ALL[intent.effect]} > {report}"]
    return "".join(f"{line}\n" for line in lines if line)


def _arguments(values: tuple[str, ...]) -> str:
    return " ".join(f"{name}={shlex.quote(value)}" for name, value in zip("ab", values, strict=False))
