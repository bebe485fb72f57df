"""The completion scripts, loaded by the real shells."""

import os
import pty
import select
import subprocess

import pytest

from tests.support.machines import require_programs

TIMEOUT_SECONDS = 30

pytestmark = pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("dswr conv", "converge"),
        ("dswr converge --che", "--check"),
        ("dswr init --host cod", "codex"),
        ("dswr init --search for", "forced"),
        ("dswr converge tea", "team.yml"),
    ],
)


def write_script(home, shell, name):
    home.write("team.yml", "")
    return home.write(name, home.run_dswr("completion", shell).out)


def run_shell(home, *argv):
    return subprocess.check_output(argv, env=home.env, cwd=home.path, text=True, timeout=TIMEOUT_SECONDS)


def read_until(descriptor, marker):
    output = b""
    while marker not in output:
        assert select.select([descriptor], [], [], TIMEOUT_SECONDS)[0], output
        output += os.read(descriptor, 4096)
    return output


def test_complete_in_bash(home, line, expected):
    script = f"""source {write_script(home, "bash", "dswr.bash")}
COMP_WORDS=({line}); COMP_CWORD={line.count(" ")}
[[ $(complete -p dswr) =~ -F\\ ([^ ]+) ]] && ${{BASH_REMATCH[1]}}
echo "${{COMPREPLY[*]}}"
"""
    assert run_shell(home, "bash", "-c", script) == f"{expected}\n"


@pytest.mark.e2e
def test_complete_in_fish(home, line, expected):
    require_programs("fish")
    output = run_shell(
        home, "fish", "-c", f"source {write_script(home, 'fish', 'dswr.fish')}; complete -C '{line}'"
    )
    assert [row.partition("\t")[0] for row in output.splitlines()] == [expected]


@pytest.mark.e2e
def test_complete_in_zsh(home, line, expected):
    """zsh completes only in its line editor, so this types a tab and runs the line."""
    require_programs("zsh")
    directory = write_script(home, "zsh", "functions/_dswr").parent
    home.write(
        ".zshrc",
        f"fpath=({directory} $fpath); autoload -U compinit; compinit -u -D\n"
        "dswr() { print -r -- $@ > completed; exit }\nPROMPT='ready> '\n",
    )
    primary, secondary = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), secondary)
    with subprocess.Popen(
        ["zsh", "-d", "-i"],
        env=home.env | {"TERM": "vt100"},
        cwd=home.path,
        start_new_session=True,
        **streams,
    ) as shell:
        try:
            read_until(primary, b"ready> ")
            os.write(primary, f"{line}\t\n".encode())
            shell.wait(TIMEOUT_SECONDS)
        finally:
            shell.kill()
            os.close(primary)
            os.close(secondary)
    assert home.read_text("completed").split()[-1] == expected
