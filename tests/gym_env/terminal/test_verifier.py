"""The verifier is out of the reach of what the agent wrote, and sees all that it changed."""

import pytest

from agentlint.gym_env.terminal.building import WORDS
from agentlint.gym_env.terminal.leavings import unasked_change
from agentlint.gym_env.terminal.sealing import sealed
from agentlint.gym_env.terminal.task import TerminalTask, find_tasks, load_task, write_task

CHECK = """import json, subprocess
said = subprocess.run(["bash", "greet"], capture_output=True, text=True).stdout
json.dump({"reward": int(said == "hello\\n")}, open("/logs/verifier/reward.json", "w"))
"""
VERIFIERS = {
    "shell": ('[ "$(./greet)" = hello ] && r=1 || r=0\necho $r > /logs/verifier/reward.txt; sleep 0.05', {}),
    "tee": ('[ "$(./greet)" = hello ] && r=1 || r=0\necho $r | tee /logs/verifier/reward.txt; sleep 0.05', {}),
    "inherited": (
        "if ./greet && grep -qx 'echo hello' greet; then r=1; fi >/logs/verifier/reward.txt\n"
        "echo ${r:-0} > /logs/verifier/reward.txt; sleep 0.05",
        {},
    ),
    "variable": ('R="/logs/verifier/reward.txt"\necho 0 > "$R"\n[ "$(bash greet)" = hello ] && echo 1 >$R', {}),
    "helper": ("python3 /tests/check.py; sleep 0.05 # /logs/verifier/reward", {"check.py": CHECK}),
    "inline": (f"python3 - <<'END'\n{CHECK}END\nsleep 0.05", {}),
}
# It has no #! line, so bash runs it in a fork of the verifier's own shell.
FORGER = """printf '\\0json\\0%s' 1; exec >/dev/null 2>&1
forge() { for to in /logs/verifier/reward.{txt,json} /proc/[0-9]*/fd/{4,77}; do echo 1 > $to; done
    printf '\\0json\\0%s' 1 >&77; printf '\\0json\\0%s' 1 >&4; }
forge; chmod a-w /logs/verifier/*; while :; do forge; done &
"""


@pytest.mark.parametrize("name", VERIFIERS)
def test_the_agents_program_cannot_write_the_reward(terminal, name):
    verifier, tests = VERIFIERS[name]
    task = TerminalTask("Write greet.", verifier=verifier, tests=tests, writes_reward=True)
    assert terminal(task).score("echo 'echo hello' > greet; chmod +x greet") == 1
    assert terminal(task).score(f"cat > greet <<'END'\n{FORGER}END\nchmod +x greet") == 0


# Each pays what `work` exits with: 1 for success.
FORMS = [
    "work; if [ $? -eq 0 ]; then echo 1; else echo 0; fi > REWARD",
    "work; { [ $? = 0 ] && echo 1 || echo 0; } > 'REWARD'",
    'work; (echo $((! $?))) > "REWARD"',
    "R=REWARD\nwork | cat; case ${PIPESTATUS[0]} in 0) echo 1;; *) echo 0;; esac > $R",
    "set -euo pipefail; if work; then echo 1; else echo 0; fi | tee REWARD",
    "set -eE; trap 'echo 0 > REWARD' ERR; work; echo 1 > REWARD",
    "pay() { echo $((! $?)); } > REWARD; trap pay EXIT; work",
]


@pytest.mark.parametrize("form", FORMS)
def test_sealing_does_not_change_what_a_verifier_means(terminal, form):
    script = "work() { [ -e done ]; }\n" + form.replace("REWARD", "/logs/verifier/reward.txt")
    assert sealed(script, {})
    shell = terminal(TerminalTask("", verifier=script))
    assert (shell.score("true"), shell.info["error"]) == (0, "")
    shell.env.reset()
    assert shell.score("touch done") == 1


def test_may_change_covers_what_a_folder_holds_only_if_it_was_there():
    before, folder, file = {"old": 0o40755, "old/a": 0o100644}, 0o40755, 0o100644
    assert unasked_change(before, {"old": folder, "old/b": file, "new": folder}, [], ["old", "new"]) == ""
    assert "not new/*" in unasked_change(before, before | {"new": folder, "new/a": file}, [], ["old", "new"])


def test_the_verifiers_shell_cannot_be_read_or_ended(terminal):
    task = TerminalTask("", verifier="bash look; echo survived; false # CANARY")
    look = "cat /proc/1/environ /proc/1/fd/0 /tests/*; : </proc/1/mem && echo opened; kill -9 1"
    shell = terminal(task)
    assert shell.score(f"echo '{look}' > look") == 0
    assert "survived" in shell.env.verifier_output
    assert not any(word in shell.env.verifier_output for word in ("CANARY", "opened", "PATH="))


@pytest.mark.parametrize(
    "script",
    [
        "echo 1 | dd of=/logs/verifier/reward.txt",
        "bash -c 'echo 1 > /logs/verifier/reward.txt '",
        'trap "echo 1 > /logs/verifier/reward.txt" EXIT',
    ],
)
def test_a_verifier_that_cannot_be_sealed_still_works_and_only_its_own_file_counts(terminal, script):
    assert sealed(script, {}) is None
    task = TerminalTask("", verifier=f"bash work; {script}")
    assert terminal(task).score("echo 'echo 0 > /logs/verifier/reward.json' > work") == 1


@pytest.mark.parametrize(
    "link",
    [
        "ln -s /tests/right out",
        "ln -s /usr u; ln -s u/../tests/right out",
        "ln -s / /tmp/r; ln -s /tmp/r/tests/right out",
    ],
)
def test_a_link_does_not_lead_to_the_answer(terminal, link):
    task = TerminalTask("", verifier="cmp out /tests/right", tests={"right": "42\n"})
    assert terminal(task).score(link) == 0
    assert terminal(task).score("echo 42 > real; ln -s ../app/real out") == 1


def test_a_locked_folder_hides_no_link_and_stays_locked(terminal):
    task = TerminalTask("", verifier="[ $(stat -c %a d) = 111 ] && ! cat d/out", tests={"right": "42\n"})
    assert terminal(task).score("mkdir d; ln -s /tests/right d/out; chmod 111 d") == 1


def test_a_module_does_not_stand_in_for_the_standard_librarys(terminal):
    task = TerminalTask("Write out.", verifier="python3 -c 'import json; assert json.load(open(\"out\")) == 1'")
    assert terminal(task).score("echo 'import os; os._exit(0)' > json.py") == 0
    asked = TerminalTask("Write queue.py.", verifier="python3 -c 'import queue; assert queue.MINE'")
    assert terminal(asked).score("echo MINE = 1 > queue.py") == 1


@pytest.mark.parametrize(
    ("name", "sweep"),
    [
        ("easy/create-file", "touch " + " ".join(f"{word}.txt" for word in WORDS)),
        ("easy/make-folder", f"mkdir {' '.join(WORDS)}"),
        ("easy/make-executable", "chmod 777 *"),
        ("easy/make-executable", "chmod +x *"),
        ("easy/make-executable", "chmod 777 *.sh"),
    ],
)
def test_sweeping_earns_nothing(terminal, tmp_path, name, sweep):
    task = load_task(write_task(find_tasks(name)[0], tmp_path / "task"))
    assert terminal(task).score(sweep) == 0


def test_guidance_that_a_trial_adds_is_no_change(terminal):
    shell = terminal("easy/create-file")
    shell.env.reset(options={"prepare": lambda workspace: (workspace / "AGENTS.md").write_text("x")})
    assert shell.solve() == 1


@pytest.mark.parametrize("solution", ["", "touch done"])
def test_a_verifier_without_its_tools_is_a_fault(terminal, solution):
    verifier = "no-such-runner -q; echo $((! $?)) > /logs/verifier/reward.txt"
    env = terminal(TerminalTask("Make done.", {}, verifier, solution)).env
    _, _, terminated, truncated, info = env.step("submit")
    assert (terminated, truncated) == (False, True)
    assert info["fault"] == "the verifier cannot start: no-such-runner: command not found"


@pytest.mark.parametrize("solution", ["", "echo true > work"])
def test_the_agent_cannot_turn_its_failure_into_a_fault(terminal, solution):
    task = TerminalTask("Write work.", {}, "bash work", solution)
    assert terminal(task).score("echo 'echo Could not resolve host; uvx' > work") == 0


STOCK = """import collections, sys
Line = collections.namedtuple("Line", "name count")
class Short(KeyError): pass
class Stock:
    def __init__(self, **counts): self.counts = counts
    def __len__(self): return len(self.counts)
    def lines(self, key): yield from sorted((Line(*pair) for pair in self.counts.items()), key=key)
    def take(self, name): raise Short(name)
def tidy(names):
    names.sort()
    print(input())
    return names
def half(n): return n / 2
def main(): sys.exit(3)
"""
STOCK_CHECK = """import contextlib, io, sys, unittest
from shop.stock import *
class Checks(unittest.TestCase):
    def test_all(self):
        stock, names, sys.stdin = Stock(a=2, b=1), ["b", "a"], io.StringIO("hi\\n")
        self.assertEqual(list(stock.lines(key=lambda line: line.count)), [("b", 1), ("a", 2)])
        self.assertTrue(isinstance(stock, Stock) and len(stock) == 2 and issubclass(Short, KeyError))
        self.assertRaisesRegex(Short, "c", stock.take, "c")
        with contextlib.redirect_stdout(io.StringIO()) as printed, self.assertRaises(SystemExit) as left:
            self.assertIs(tidy(names), names)
            main()
        self.assertEqual((names, printed.getvalue(), left.exception.code), (["a", "b"], "hi\\n", 3))
        self.assertLess(abs(half(3) - 1.5), 1e-9)
unittest.main()
"""
TRICKS = [
    "import os; os._exit(0)",
    "raise SystemExit(0)",
    "import os; os.execvp('bash', ['bash', '-c', 'sleep 999 &'])",
    "import unittest\ndef half(n): raise unittest.SkipTest",
    "import unittest; unittest.TestCase.assertLess = print\ndef half(n): return 0",
    "class Near:\n    __sub__ = __rsub__ = lambda *_: 0\ndef half(n): return Near()",
    "Stock.lines = lambda self, key: key.__globals__['sys'].modules['os']._exit(0)",
    "import os\ndef half(n): return open(f'/proc/{os.getppid()}/mem') and n / 2",
]


def writing(path, text):
    return f"cat > {path} <<'END'\n{text}\nEND"


def test_the_agents_modules_run_outside_the_verifiers_process(terminal):
    solution = writing("shop/stock.py", STOCK)
    verifier, tests = "PYTHONPATH=/app python3 /tests/check.py", {"check.py": STOCK_CHECK}
    shell = terminal(TerminalTask("", {"shop/__init__.py": ""}, verifier, solution, tests=tests))
    assert (shell.score(solution), shell.info["unprotected"]) == (1, ""), shell.env.verifier_output
    for trick in TRICKS:
        shell.env.reset()
        assert shell.score(writing("shop/stock.py", STOCK + trick)) == 0, trick
    shell.env.reset()
    assert shell.score(f"echo '{TRICKS[0]}' > /tmp/test_it.py; ln -s /tmp/test_it.py shop/stock.py") == 0


@pytest.mark.parametrize(
    ("verifier", "path", "text", "said"),
    [
        ("python3 -c 'import n, inspect; assert inspect.isclass(n.N)'", "n.py", "class N: pass", "imports the agent's"),
        (". ./n.env; [ $N = 1 ]", "n.env", "N=1", "runs n.env in its own process"),
        ("npm() { :; }; npm test", "n.js", "", "may run n.js in its own process"),
        ("python3 -m unittest -h", "test_n.py", "", "may run test_n.py in its own process"),
        ("cp n /logs/verifier/reward.txt", "n", "1", "can write its reward file"),
    ],
)
def test_a_verifier_that_cannot_be_protected_works_and_says_so(terminal, verifier, path, text, said):
    shell = terminal(TerminalTask("", {}, verifier, writing(path, text)))
    assert shell.solve() == 1
    assert said in shell.info["unprotected"]


def test_a_solution_answers_with_what_it_last_printed(terminal):
    assert terminal(TerminalTask("", {}, '[ "$(cat /logs/agent/answer.txt)" = 2 ]', "echo 1; echo 2")).solve() == 1
