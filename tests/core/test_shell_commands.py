"""A script's simple commands are those that bash runs, with the words that bash gives them."""

import random
import subprocess
import sys

import pytest

from hashline_server.core.shell_commands import ShellCommand, Word, parse

# Each runs the programs `a`, `b` and `c` once, or some of them, with literal words. Nothing called `no` is a command.
SCRIPTS = [
    "a 1; b 2 && c '3; no' \"4 | no\"",
    "a x\\ y \\; no \\\n  z # ; no\nb x#y",
    'a "\\"q\\" \\$x \\n \\\\" \'\' $\'x y\' $"z" $ é',
    "X=1 Y='2 3' a Z=4 >/dev/null 2>&1 </dev/null tail",
    ">/dev/null a 1 &>/dev/null; b <<< 'no; no' 2",
    "a | b |& c",
    "a & wait",
    "(a; (b 1)) && { c; } >/dev/null",
    "((a 1); b)",
    "if a; then b; elif :; then :; else :; fi; time -p c if then",
    "for x in no; do a; done; for ((i = 0; i < 1; i++)); do b; done; while ! c; do :; done",
    "for x\nin no\ndo\n  a\ndone",
    "case no in\n  (x | no) a ;;&\n  'x y') : ;;\n  *) b\nesac; c",
    "[[ no =~ ^(no|x)$ && ( no < x ) ]] && a; (( 1 << 2 > 1 )) && b; [ x ] && c",
    "keys=(no 'no'\n  no); declare -a more=(no); a",
    "f() { a; }; function g { b; }; function h () ( c ); f; g; h",
    "a <<E; b <<-'F'\nno\n\\$(no) $HOME ' \"\nE\n\t$(no) `no`\n\tF\nc",
    "a <<E\n$(b 1) `c 2`\nE",
    "a <<E\nE\nb <<E\nno E\nEE\n E\nE\nc",
    ': "$(a "1;no" "")" `b; : \\`c\\``',
    ": \"$(a <<'E'\nno ) ' no\nE\n)\"; b",
    ': ${x:-$(a)} ${x:-no; no} "${x:-"}"}" $((1 + (2) + $(b; echo 1))) $(case x in x) c;; esac)',
    "cat <(a 1) >/dev/null; : @(no|x); b",
    "a stash@{0} {} HEAD~1 -- é\u00a0x",
]


def words_in(script):
    return [[word.text for word in command.words] for command in parse(script).commands]


@pytest.mark.skipif(sys.platform == "darwin", reason="needs bash 4")
@pytest.mark.parametrize("script", SCRIPTS)
def test_it_finds_the_commands_that_bash_runs(script, tmp_path):
    programs = "".join(f"""{name}() {{ printf '%s\\n' "{name}${{*/#/¦}}" >>ran; }}\n""" for name in "abc")
    subprocess.run(["bash", "-O", "extglob", "-c", f"IFS=\n{programs}{script}"], cwd=tmp_path, check=True)
    found = [words for words in words_in(script) if words and words[0] in ("a", "b", "c", "no")]
    assert sorted(map("¦".join, found)) == sorted((tmp_path / "ran").read_text().splitlines())
    assert parse(script).is_whole


def test_a_command_knows_its_assignments_and_its_subshells():
    commit = [Word("git"), Word("commit"), Word("-m"), Word("at $(date)", is_literal=False)]
    assert parse('cd src && (KEY=1 git commit -m "at $(date)" >log); (ls)').commands == [
        ShellCommand([Word("cd"), Word("src")]),
        ShellCommand(commit, [Word("KEY=1")], (1,)),
        ShellCommand([Word("date")], [], (1, 2), is_substituted=True),
        ShellCommand([Word("ls")], [], (3,)),
    ]


def test_a_word_that_the_shell_will_expand_is_not_literal():
    [expanded], [literal] = (
        parse(script).commands for script in ('*.py $x "${x}" ~/a a{b,c} [ab]', "'*.py' \\$x '$x' a~ {} [ s@{0}")
    )
    assert ({word.is_literal for word in expanded.words}, {word.is_literal for word in literal.words}) == (
        {False},
        {True},
    )


@pytest.mark.parametrize("rest", ["'x", '"x', "$(", "`x", "${x", ") ; c", "x (y)", ";; c", ">", "$(" * 5000])
def test_a_script_with_an_error_gives_the_commands_before_it(rest):
    script = parse(f"a 1; b {rest}")
    assert ([command.words[0].text for command in script.commands], script.is_whole) == (["a", "b"], False)


def test_a_long_document_is_passed_over_and_an_endless_script_is_cut():
    assert words_in("cat <<E\n" + "echo $x; no\n" * 5000 + "E\ngit add -A") == [["cat"], ["git", "add", "-A"]]
    assert not parse("a;" * 100_000).is_whole


def test_any_text_is_parsed_without_an_exception():
    signs = [*"()[]{}<>|&;'\"`$\\#=\n\n   aE@-", "<<E", "$(", "((", "case ", " in ", "esac", "for ", "[[ ", " ]]"]
    choose = random.Random(1)
    texts = ["".join(choose.choices(signs, k=choose.randrange(25))) for _ in range(5000)]
    assert {parse(text).is_whole for text in texts} == {True, False}
