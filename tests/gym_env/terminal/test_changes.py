import os
import shutil

from agentlint.gym_env.sandboxes.files import digest_of, names_in
from agentlint.gym_env.terminal import changes
from agentlint.gym_env.terminal.task import repository_task

START = {
    "latin.txt": b"caf\xe9\nold\n",
    "picture.png": b"\0old",
    "gone.png": b"\0gone",
    "large.csv": b"1,2\n" * 300_000,
    "large and still.csv": b"3,4\n" * 300_000,
    "windows.txt": b"a\r\nold\r\nform\x0cfeed\rreturn\r\n",
    "two words.txt": b"old",
    "run.sh": b"old\n",
    "empty": b"",
    "becomes-link": b"x\n",
    "becomes-folder": b"x\n",
    "folder/file": b"x\n",
}
WORK = r"""
sed -i s/old/new/ latin.txt picture.png windows.txt 'two words.txt'; echo 5,6 >> large.csv; touch 'large and still.csv'
rm -r gone.png empty becomes-* folder; ln -s run.sh becomes-link; mkdir becomes-folder; echo x > folder
chmod +x run.sh; touch becomes-folder/__init__.py 'new and empty'; head -c 999 /dev/urandom > new.bin
echo x | tee é.txt $'tab\t"quote\\\n' $'\xff'
"""


def test_git_apply_makes_the_checkout_what_the_agent_left(terminal, project, tmp_path):
    def digest(root):
        return digest_of(root, [name for name in names_in(root) if name.split("/")[0] != ".git"])

    for name, content in START.items():
        project.write(name, content)
    shell = terminal(repository_task(project.root, ""))
    shell.score(WORK)
    (tmp_path / "patch").write_bytes((patch := shell.env.diff()).encode())
    assert digest(project.root) != digest(shell.env.workspace)
    project.git("apply", "--whitespace=nowarn", tmp_path / "patch")
    assert digest(project.root) == digest(shell.env.workspace)
    assert "still" not in patch and "literal" in patch and "literal" not in changes.for_reading(patch)


def test_new_files_are_left_out_as_git_would_have_at_the_start(project):
    shutil.rmtree(project.root / ".git")
    for name, content in {".gitignore": "out/\n*.log\n", "web/.gitignore": "dist\n!keep.log", "out/kept": "1"}.items():
        project.write(name, content)
    before = changes.read_tree(project.root)
    for name in (".gitignore", ".cache/.gitignore", ".cache/x", "out/kept", "out/a/b", "web/dist/a", "web/keep.log"):
        project.write(name, "*")
    project.write("dist/a", "*")
    after = changes.read_tree(project.root, before)
    assert {name for name in after if after[name] != before.get(name)} == {
        *(".gitignore", "out/kept", "web/keep.log", "dist/a")
    }


def test_a_file_that_is_too_large_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(changes, "MAX_FILE", 3)
    (tmp_path / "weights").write_text("four")
    assert changes.TOO_LARGE.findall(changes.difference({}, changes.read_tree(tmp_path, {}))) == ["b/weights"]


def test_a_change_that_keeps_the_size_and_the_time_is_seen(tmp_path):
    files = [tmp_path / f"{number}" for number in range(200)]
    for file in files:
        file.write_text("old")
    before = changes.read_tree(tmp_path)
    for file in reversed(files):
        status = file.stat()
        file.write_text("new")
        os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert changes.difference(before, changes.read_tree(tmp_path, before)).count("+new") == len(files)
