"""--help, the man pages, the completions and the docs must name the same things."""

import re

import pytest

from rig import REPOSITORY, need_program

MAN = REPOSITORY / "packaging/man"
COMPLETIONS = REPOSITORY / "packaging/completions"
COMMANDS = ["scan", "run", "env", "explain", "record", "check", "bench", "rules", "cache", "forget"]

BASH = """
source "$1"
read -ra COMP_WORDS <<<"$2"
[[ $2 == *' ' ]] && COMP_WORDS+=('')
COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
_gpuvet
printf '%s\n' "${COMPREPLY[@]}"
"""

# zsh completes only in its line editor, so this types into one and has it report each match.
ZSH = r"""
zmodload zsh/zpty
cat >editor.zsh <<'END'
PROMPT= fpath=($COMPLETIONS $fpath)
autoload compinit && compinit -u -d $HOME/zcompdump
compadd() {
    local -a matches
    (( ${@[(I)-[ADO]]} )) || { builtin compadd -O matches "$@"; print -rl -- $matches >>matches }
    builtin compadd "$@"
}
report() { zle complete-word; exit }
zle -N report && bindkey '^I' report
print ready$?
END
: >matches
zpty editor "COMPLETIONS=${1:h} zsh -fi"
zpty -w editor 'source editor.zsh'
zpty -r editor seen '*ready0*'
zpty -wn editor "$2"$'\t'
zpty -r editor >/dev/null
cat matches
"""

FISH = "source $argv[1]; complete -C $argv[2]"

SHELLS = {
    "bash": ["-c", BASH, "bash", COMPLETIONS / "gpuvet.bash"],
    "zsh": ["-fc", ZSH, "zsh", COMPLETIONS / "_gpuvet"],
    "fish": ["-c", FISH, COMPLETIONS / "gpuvet.fish"],
}


def options_in(text):
    return set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", text))


def helped(machine, *command):
    text = machine.gpuvet(*command, "--help").out
    assert max(map(len, text.splitlines())) <= 80
    return set(re.findall(r"^  (?:-\w, )?(--[a-z-]+)", text, re.M))


def completed(machine, shell, line):
    path = need_program(shell)
    result = machine.execute(path, *SHELLS[shell], line, env={"TERM": "dumb"}, limit=120)
    assert (result.status, result.err) == (0, "")
    return {offer.split("\t")[0] for offer in result.out.splitlines() if offer}


def man_page(name):
    return (MAN / name).read_text().replace("\\-", "-")


def test_help_man_page_and_docs_agree(machine):
    overview = machine.gpuvet("--help").out
    docs = (REPOSITORY / "docs/commands.md").read_text()
    assert re.findall(r"^  ([a-z]+)  ", overview, re.M) == COMMANDS
    assert re.findall(r"^\| `gpuvet \[?([a-z]+)", docs, re.M) == COMMANDS
    assert options_in(man_page("gpuvet.1")) == options_in(docs) == helped(machine)
    assert re.fullmatch(r"gpuvet \d+\.\d+\.\d+\n", machine.gpuvet("--version").out)


@pytest.mark.parametrize(
    ("text", "kind", "docs"),
    [("?=1", "settings", "commands.md"), ("[a]\n?=1", "rules", "rules.md")],
)
def test_every_key_of_a_file_is_documented(machine, text, kind, docs):
    page = f"gpuvet-{kind}.5"
    folder = machine.root / "config/gpuvet"
    folder.mkdir()
    (folder / f"{kind}.ini").write_text(text)
    keys = machine.gpuvet().err.split("choose from ")[1].strip().split(", ")
    manual = (REPOSITORY / "docs" / docs).read_text()
    assert [
        key for key in keys if not re.search(rf"^\.BR? .*\b{key}\b", man_page(page), re.M)
    ] == []
    assert [key for key in keys if not re.search(rf"`{key}\b|^{key} =", manual, re.M)] == []


def test_the_man_pages_are_well_formed(machine):
    mandoc = need_program("mandoc")
    assert machine.execute(mandoc, "-Tlint", "-Wwarning", *MAN.iterdir()) == (0, "", "")


def test_the_librarys_man_page_has_the_headers_functions_and_no_other_names():
    header = (REPOSITORY / "include/gpuvet.h").read_text()
    functions = set(re.findall(r"\b(gpuvet_\w+)\(", header))
    named = set(re.findall(r"gpuvet_\w+", man_page("libgpuvet.3")))
    assert len(functions) >= 30 and functions - named == set()
    assert named - set(re.findall(r"gpuvet_\w+", header)) == set()


@pytest.mark.parametrize("shell", SHELLS)
def test_completions_offer_what_help_names(machine, shell):
    assert completed(machine, shell, "gpuvet ") == set(COMMANDS)
    for command in COMMANDS:
        assert completed(machine, shell, f"gpuvet {command} --") == helped(machine, command)


@pytest.mark.parametrize("shell", SHELLS)
def test_completions_know_values_and_programs(machine, shell):
    assert completed(machine, shell, "gpuvet env --shell po") == {"powershell"}
    assert completed(machine, shell, "gpuvet scan --api vu") == {"vulkan"}
    assert completed(machine, shell, "gpuvet cache cl") == {"clear"}
    assert "printenv" in completed(machine, shell, "gpuvet run --api hip -- printe")
    assert "--fresh" not in completed(machine, shell, "gpuvet run printenv --fr")
