"""Python checks. They are parsed here, and run only in a sandbox."""

import ast
import builtins
import json
import symtable
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from agentlint.gym_env.errors import EnvironmentFault, TaskError
from agentlint.gym_env.requirements import SYSTEM_PATH
from agentlint.gym_env.rubrics.tree import Check
from agentlint.gym_env.rubrics.work import Work
from agentlint.gym_env.sandboxes import Plan, Sandbox
from agentlint.gym_env.sandboxes.bwrap import HOME
from agentlint.gym_env.sandboxes.program import ProgramResult, run_in
from agentlint.gym_env.sandboxes.scratch import Scratch
from agentlint.gym_env.sandboxes.watcher import DiskQuota

DATA = ("answer", "instruction", "changes", "state", "initial", "reward")
NAMES = (*DATA, "citations", "workspace", "read", "run", "Path", "re", "json")
PROGRAM = Path(__file__).with_name("check_program.py").read_text("utf-8")
# The system's Python, isolated: the agent may have put a python3 on the PATH, or a json.py in the workspace.
COMMAND = ("/bin/sh", "-c", f'exec "$(PATH={SYSTEM_PATH}; command -v python3)" -I -c "$0"', PROGRAM)
WORKSPACE = "/workspace"
STARTED = "started\n"


def as_function(code: str) -> str:
    """The source of `check()`. Its value is that of the last expression; ending on an assertion that holds is true."""
    body = ast.parse(code).body
    if body and isinstance(last := body[-1], ast.Expr):
        if _is_exit_status(last.value):
            cause = "an exit status is true when the command fails; end in run(command) itself"
            raise SyntaxError(cause, ("check", last.lineno, 0, ""))
        body[-1] = ast.Return(last.value)
    elif not any(isinstance(node, ast.Return) for statement in body for node in ast.walk(statement)):
        if not any(isinstance(node, ast.Assert) for statement in body for node in ast.walk(statement)):
            raise SyntaxError("it must end in an expression, or hold a return or an assert")
        body.append(ast.Return(ast.Constant(True)))
    elif isinstance(body[-1], ast.Assert):
        body.append(ast.Return(ast.Constant(True)))
    module = ast.parse("def check(): pass")
    module.body[0].body = body  # type: ignore[attr-defined]
    # Some mistakes, such as a `break` outside a loop, are found only now.
    compile(ast.fix_missing_locations(module), "check", "exec")
    source = ast.unparse(module)
    # Otherwise a slip of the author's would count against every agent.
    if unknown := sorted(set(_globals(symtable.symtable(source, "check", "exec"))) - {*NAMES, *dir(builtins), "check"}):
        uses = (node.lineno for node in ast.walk(module) if isinstance(node, ast.Name) and node.id == unknown[0])
        line = min(uses, default=1)
        raise SyntaxError(f"{unknown[0]!r} is not defined; a check has {', '.join(NAMES)}", ("check", line, 0, ""))
    return source


def run_check(check: Check, work: Work, sandbox: Callable[[], Sandbox]) -> tuple[bool, str]:
    """An exception or a time-out in the check is the work's failure. A sandbox that does not start is a fault."""
    names = {name: getattr(work, name) for name in DATA} | {"citations": [asdict(found) for found in work.citations]}
    request = {"code": as_function(check.code), "names": names}
    if work.run_program:
        done = work.run_program(COMMAND, stdin=json.dumps(request), timeout=check.seconds)
    else:
        done = _run_apart(sandbox(), request, work.workspace, check.seconds)
    if not done.stdout.startswith(STARTED):
        raise EnvironmentFault(f"a check did not start; it needs python3 in the sandbox: {done.stderr[-300:]}")
    if done.timed_out:
        return False, f"took over {check.seconds:g} s"
    try:
        result = json.loads(done.stdout.removeprefix(STARTED))
    except ValueError:
        return False, done.problem or f"ended with status {done.exit_code} and no verdict"
    if "mistake" in result:
        raise TaskError(f"the check {check.code.splitlines()[-1]!r} is wrongly written: {result['mistake']}")
    return not result["note"], result["note"]


def _run_apart(sandbox: Sandbox, request: dict[str, Any], workspace: Path | None, seconds: float) -> ProgramResult:
    """In a box of its own, where the workspace cannot be changed: it may be the user's real folder."""
    with Scratch() as scratch:
        home = scratch.folder("home")
        image = sandbox.image(sandbox.usual_image).name if sandbox.usual_image else ""
        plan = Plan(HOME, {HOME: home, "/tmp": home}, {WORKSPACE: workspace} if workspace else {}, image=image)
        where = {"read_only": (sandbox.translator(plan) or str)(WORKSPACE)} if workspace else {}
        quota = DiskQuota(home, plan.limits.disk_mb)
        return run_in(sandbox, plan, quota, COMMAND, json.dumps(request | where), {}, seconds)


def _is_exit_status(node: ast.expr) -> bool:
    match node:
        case ast.Attribute(_, "returncode"):
            return True
        case ast.Call(function):
            return ast.unparse(function) in ("os.system", "subprocess.call")
    return False


def _globals(table: symtable.SymbolTable) -> Iterator[str]:
    yield from (symbol.get_name() for symbol in table.get_symbols() if symbol.is_global() and symbol.is_referenced())
    for child in table.get_children():
        yield from _globals(child)
