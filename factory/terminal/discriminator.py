"""The offline Discriminator: writes a reward in Python from an intent. It shares no code with the Generator."""

from agentlint.factory.terminal.author import FileIntent

_SELECTORS = {
    "named": "path == {0!r}",
    "by-extension": "path.endswith({0!r})",
    "in-folder": "path.startswith({0!r} + '/')",
    "by-prefix": "path.split('/')[-1].startswith({0!r})",
    "containing": "{0!r} in text",
    "lacking": "path.endswith({0!r}) and {1!r} not in text",
    "by-first-line": "{0!r} in text.partition('\\n')[0]",
    "longer-than": "len(text.splitlines()) > {0}",
    "longest": "path == max((p for p in texts if p.endswith({0!r})), key=lambda p: len(texts[p].splitlines()))",
    "listed": "path in texts[{0!r}].splitlines()",
    "all-but-one": "path.endswith({0!r}) and path != {1!r}",
    "copies": "text == texts[{0!r}] and path != {0!r}",
}
_REWRITES = {
    "prepend": "[{0!r}, *lines]",
    "append": "[*lines, {0!r}]",
    "substitute": "[line.replace({0!r}, {1!r}) for line in lines]",
    "drop-lines": "[line for line in lines if {0!r} not in line]",
    "sort-lines": "sorted(lines, key=lambda line: (int(line.split()[1]), line))",
    "unique-lines": "dict.fromkeys(lines)",
    "truncate": "lines[-{0}:]",
}
_EACH = {
    "delete": "del wanted[path]",
    "move": "wanted[{0!r} + '/' + path.split('/')[-1]] = wanted.pop(path)",
    "mirror": "wanted[{0!r} + '/' + path] = wanted[path]",
    "change-extension": "wanted[path.rpartition('.')[0] + {0!r}] = wanted.pop(path)",
    "make-executable": "wanted[path]['executable'] = True",
    **{
        name: "lines = texts[path].splitlines()\n"
        f"        wanted[path]['text'] = ''.join(line + '\\n' for line in {code})"
        for name, code in _REWRITES.items()
    },
}
_REPORTS = {
    "list-paths": "'\\n'.join(chosen)",
    "concatenate": "''.join(texts[path] for path in chosen)",
    "count-lines": "str(sum({0!r} in line for path in chosen for line in texts[path].splitlines()))",
    "add-up": "str(sum(int(line.split()[1]) for path in chosen for line in texts[path].splitlines()))",
}
_REWARD = '''\
def comparable(files):
    """Whether the last line ends in a newline makes no difference."""
    return {{path: (file['text'].removesuffix('\\n'), file['executable']) for path, file in files.items()}}


def reward(initial, final):
    wanted = {{path: dict(file) for path, file in initial['files'].items()}}
    texts = {{path: file['text'] for path, file in wanted.items()}}
    chosen = sorted(path for path, text in texts.items() if {selector})
    {effect}
    return float(comparable(final['files']) == comparable(wanted))
'''


def write_reward(intent: FileIntent) -> str:
    if intent.effect in _EACH:
        effect = "for path in chosen:\n        " + _EACH[intent.effect].format(*intent.effect_values)
    else:
        text = _REPORTS[intent.effect].format(*intent.effect_values)
        effect = f"wanted[{intent.effect_values[-1]!r}] = dict(text={text}, executable=False)"
    return _REWARD.format(selector=_SELECTORS[intent.selector].format(*intent.selector_values), effect=effect)
