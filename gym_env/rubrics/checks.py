"""Python checks. They are parsed here, and run only in a sandbox."""

import ast
import builtins
import symtable
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path

from agentlint.gym_env.errors import TaskError
from agentlint.gym_env.rubrics.tree import Check
from agentlint.gym_env.rubrics.work import Work
from agentlint.gym_env.sandboxes import Sandbox
from agentlint.gym_env.sandboxes.program import SandboxedPython

DATA = ("answer", "instruction", "changes", "state", "initial", "reward")
NAMES = (*DATA, "citations", "workspace", "read", "run", "Path", "re", "json")
PROGRAM = SandboxedPython(Path(__file__).with_name("check_program.py").read_text("utf-8"))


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
    """Whether the work passes, and if not, why. The check's exception or time-out is the work's failure."""
    names = {name: getattr(work, name) for name in DATA} | {"citations": [asdict(found) for found in work.citations]}
    request = {"code": as_function(check.code), "names": names}
    if work.run_program:
        ran = PROGRAM.run_with(work.run_program, request, check.seconds)
    else:  # The workspace is read-only there: it may be the user's real folder.
        ran = PROGRAM.run(sandbox(), request, check.seconds, work.workspace)
    if ran.process.timed_out:
        return False, f"took over {check.seconds:g} s"
    if (result := ran.answer) is None:
        return False, ran.process.problem or f"ended with status {ran.process.exit_code} and no verdict"
    if "mistake" in result:
        raise TaskError(f"the check {check.code.splitlines()[-1]!r} is wrongly written: {result['mistake']}")
    return not result["note"], result["note"]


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
