import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from agentlint.gym_env.sandboxes.program import quoted


@pytest.mark.parametrize("sandbox", ["bubblewrap", "none"])
def test_the_folder_variables_functions_and_status_last(terminal, sandbox):
    shell = terminal(sandbox=sandbox)
    shell.run("mkdir 'a b' && cd 'a b'; declare x=1; greet() { echo hi $1; }; (exit 7)")
    assert shell.info["exit_code"] == 7
    assert shell.run('echo $? $x "$PWD"; greet 서울!') == f"7 1 {shell.env.directory}/a b\nhi 서울!\n"


def test_any_text_survives_the_trip(terminal):
    shell = terminal()

    @settings(max_examples=60, suppress_health_check=list(HealthCheck))
    @given(st.text(st.characters(codec="utf-8", exclude_characters="\0\x1b")))
    def check(text):
        assert shell.run(f"printf %s {quoted(text)}") == text

    check()
    shell.run(f"cat > big <<'END'\n{'x' * 100_000}\nEND")
    assert shell.run("wc -c < big") == "100001\n"


@pytest.mark.parametrize(
    "command",
    ["cat", "read -r line", "if", "echo 'open", "cat <<END", "exec >/dev/null 2>&1", "kill -9 -1", "kill -9 $$",
     "PS1=x; PATH=; printf() { :; }", "sleep 600 &", "echo ${unset?}", "break", "set -e", "exec 213>&-"],
)  # fmt: skip
def test_the_shell_outlives(terminal, command):
    shell = terminal()
    shell.run("kept=yes")
    shell.run(command)
    shell.run("false")
    assert shell.run("echo $kept") == "yes\n"


@pytest.mark.parametrize("command", ["sleep 600; touch late", "while :; do :; done; touch late"])
def test_a_command_that_hangs_is_interrupted_and_jobs_go_on(terminal, command):
    shell = terminal(command_seconds=1)
    shell.run("kept=yes; sleep 600 &")
    assert shell.run(f"echo started; {command}") == "started\n[interrupted after 1 seconds]"
    assert shell.info["exit_code"] == 124
    assert shell.run("kill -0 $! && echo $kept *") == "yes notes.txt\n"


@pytest.mark.parametrize(("command", "status"), [("exit 3", 3), ("set -e; false", 1), ("trap '' INT; sleep 600", 124)])
def test_a_shell_that_ends_is_replaced_in_the_same_folder(terminal, command, status):
    shell = terminal(command_seconds=1)
    shell.run("cd /tmp")
    assert "the shell ended" in shell.run(command)
    assert shell.info["exit_code"] == status
    assert shell.run("pwd") == "/tmp\n"
    assert shell.score("touch /app/done") == 1


def test_long_output_keeps_its_start_and_end(terminal):
    shell = terminal(output_characters=100)
    output = shell.run("seq 100000")
    assert output.startswith("1\n2\n") and output.endswith("99999\n100000\n") and "588,895 bytes" in output
    assert shell.run("yes").endswith("[interrupted: too much output]")
    assert shell.run(r"printf '\0\xff\e[31mred'") == "\ufffd\ufffdred"


def test_too_much_memory_costs_only_the_process(terminal):
    shell = terminal(memory_mb=40)
    output = shell.run("kept=yes; (printf -v hoard %60000000s; while :; do sleep 0.05; done)")
    assert "more than 40 MB of memory" in output
    assert shell.run("echo $kept") == "yes\n"


def test_too_many_processes_are_ended(terminal):
    shell = terminal(processes=10)
    assert "more than 10 processes" in shell.run("for i in {1..20}; do sleep 600 & done; wait")
    assert shell.score("touch done") == 1


def test_filling_the_disk_is_a_failure(terminal):
    shell = terminal(disk_mb=2)
    shell.run("touch done; for i in {1..8}; do head -c 1M /dev/zero > /tmp/$i; done; sleep 600")
    assert (shell.terminated, shell.reward) == (True, 0)
    assert "2 MB" in shell.info["error"]


@pytest.mark.parametrize("action", [None, 5, "a\0b", "x" * 300_000], ids=["none", "number", "nul", "long"])
def test_an_action_that_is_no_command_is_refused(terminal, action):
    shell = terminal()
    assert shell.run(action) == shell.info["error"] != ""
    assert shell.solve() == 1
