"""Parses a shell script, in the language of bash, into the simple commands that it would run.

    cd src && (KEY=1 git commit -m "at $(date)" >log)

| Command                         | Its assignments | Its subshells | Substituted |
|---------------------------------|-----------------|---------------|-------------|
| `cd` `src`                      |                 | ()            | no          |
| `git` `commit` `-m` `at $(date)`| `KEY=1`         | (1,)          | no          |
| `date`                          |                 | (1, 2)        | yes         |

Nothing is run or expanded. Redirections, comments, the text of here-documents, the items of arrays and loops, the
patterns of a `case` and the insides of `[[ ]]` and `(( ))` are not commands, but a substitution in any of them is.
The parser does not check that an `if` or a loop is complete.
"""

import math
import re
from dataclasses import dataclass, field
from typing import NamedTuple

# With these bounds, any script takes a few milliseconds at most.
MAX_CHARACTERS = 100_000
MAX_STEPS = 1000
CHARACTERS_PER_STEP = 200
MAX_DEPTH = 30

BLANKS = re.compile(r"(?:[ \t]+|\\\n|#[^\n]*)*")
SEPARATOR = re.compile(r"&&|\|\||\|&?|&(?!>)|;(?![;&])")
END_OF_BRANCH = re.compile(r";;&?|;&")
REDIRECTION = re.compile(r"(?:\d{1,4}|\{\w+\})?(<<<|<<-?|&>>?|>[>|&]|<[>&]|[<>](?!\())")
ASSIGNMENT = re.compile(r"[A-Za-z_]\w*(?:\[[^\]\n]{0,200}\])?\+?=")
KEYWORD = re.compile(
    r"(?:if|then|elif|else|fi|while|until|do|done|for|select|case|esac|function|coproc|time(?: +-p)?|[{}!]|\[\[)"
    r"(?![^\s;&|()<>])"
)
ESAC = re.compile(r"esac(?![^\s;&|()<>])")
EMPTY_BRACKETS = re.compile(r"\([ \t]*\)")
OPERATOR_IN_TEST = re.compile(r"[()<>|&]")

UNQUOTED_TEXT = re.compile(r"""[^ \t\n;&|()<>'"\\$`]+""")
EXPANDED_SIGN = re.compile(r"^~|[*?]|\[(?!$)|(?<!@)\{(?!\})")  # Not so a test's `[`, `stash@{0}` or `{}`.
EXTENDED_GLOB_SIGNS = ("?", "*", "+", "@", "!")
SINGLE_QUOTED = re.compile(r"'([^']*)'")
WITH_C_ESCAPES = re.compile(r"\$'((?:[^'\\]+|\\.)*+)'", re.DOTALL)
BACKQUOTED = re.compile(r"`((?:[^`\\]+|\\.){0,200}+)`", re.DOTALL)
ESCAPE_IN_BACKQUOTES = re.compile(r"\\([`$\\])")
PARAMETER = re.compile(r"\$(?:\w+|[-@*#?$!])")
DOUBLE_QUOTED_TEXT = re.compile(r'[^"\\$`]+|\\(?![\n"\\$`])')
BRACKETED_TEXT = re.compile(r"""[^(){}'"\\$`]+""")
# All of a here-document up to its next substitution.
DOCUMENT_TEXT = re.compile(r"(?:[^\\$`]+|\\.?|\$(?!\())++", re.DOTALL)


class Word(NamedTuple):
    """One word without its quotes. If it is not literal, the shell will still expand a variable or a glob in it."""

    text: str
    is_literal: bool = True


@dataclass
class ShellCommand:
    """A program with its arguments. It has no words if it only assigns variables."""

    words: list[Word] = field(default_factory=list)
    assignments: list[Word] = field(default_factory=list)
    # The numbers of the brackets and substitutions around it, outermost first. A `cd` has no effect outside its own.
    subshells: tuple[int, ...] = ()
    is_substituted: bool = False  # Whether its output becomes part of another command, as with `$(…)`.


class Script(NamedTuple):
    """Holds a script's commands.

    If it is not whole, it had a syntax error or was too long, and only the commands before that place are listed.
    """

    commands: list[ShellCommand]
    is_whole: bool


def parse(script: str) -> Script:
    """Gives the script's simple commands, in the order in which they begin."""
    parser = _Parser(script[:MAX_CHARACTERS])
    try:
        parser.read_commands()
        is_whole = parser.is_at_end() and len(script) <= MAX_CHARACTERS
    except _Unreadable:
        is_whole = False
    return Script([command for command in parser.commands if command.words or command.assignments], is_whole)


class _Unreadable(Exception):
    """The rest of the script cannot be parsed."""


class _HereDocument(NamedTuple):
    delimiter: str
    ignores_tabs: bool
    is_expanded: bool


class _Parser:
    """Reads a script from left to right. Each `read` method consumes what it is named after."""

    def __init__(self, text: str) -> None:
        self.commands: list[ShellCommand] = []
        self._text, self._at = text, 0
        self._steps = self._depth = self._subshell_count = 0
        self._subshells: tuple[int, ...] = ()
        self._is_substituted = False
        self._awaited_documents: list[_HereDocument] = []  # They begin after the next newline.

    def is_at_end(self) -> bool:
        return self._at >= len(self._text)

    # Commands

    def read_commands(self) -> None:
        """Reads up to the end of the text, a closing bracket, or the end of a branch of a `case`."""
        self._descend()
        while True:
            self._skip_blank_lines()
            if self.is_at_end() or self._is_next(")") or self._sees(END_OF_BRANCH) or self._sees(ESAC):
                break
            if keyword := self._take(KEYWORD):
                self._read_rest_of(keyword[0])
            elif self._is_next("(("):
                self._read_double_brackets()
            elif self._skip("("):
                self._read_subshell(is_substitution=False)
            elif not self._take(SEPARATOR):
                self._read_simple_command()
        self._depth -= 1

    def _read_rest_of(self, keyword: str) -> None:
        """Reads what follows a keyword and is no command. After most keywords that is nothing."""
        self._take(BLANKS)
        if keyword in ("for", "select"):
            self._read_head_of_loop()
        elif keyword == "case":
            self._read_case()
        elif keyword == "[[":
            self._read_test()
        elif keyword == "function":
            self._require_word()
            self._take(BLANKS)
            self._take(EMPTY_BRACKETS)

    def _read_simple_command(self) -> None:
        command, start = ShellCommand(subshells=self._subshells, is_substituted=self._is_substituted), self._at
        self.commands.append(command)
        while True:
            self._take(BLANKS)
            is_assignment = not command.words and self._sees(ASSIGNMENT)
            if redirection := self._take(REDIRECTION):
                self._read_target_of(redirection[1])
            elif word := self._read_word():
                (command.assignments if is_assignment else command.words).append(word)
            else:
                break
        if len(command.words) == 1 and self._take(EMPTY_BRACKETS):
            command.words.clear()  # It was the name of a function that is being defined.
        elif self._at == start or self._is_next("("):
            raise _Unreadable

    def _read_subshell(self, is_substitution: bool, text: str | None = None) -> None:
        """Reads the commands of `text`, or else those up to the closing bracket."""
        outer = self._subshells, self._is_substituted
        self._subshell_count += 1
        self._subshells += (self._subshell_count,)
        self._is_substituted |= is_substitution
        if text is None:
            self.read_commands()
            self._require(")")
        else:
            resume = self._text, self._at
            self._text, self._at = text, 0
            self.read_commands()
            if not self.is_at_end():
                raise _Unreadable
            self._text, self._at = resume
        self._subshells, self._is_substituted = outer

    def _read_head_of_loop(self) -> None:
        if self._skip("("):
            self._read_to_closing("(", ")")
            return
        self._require_word()
        self._skip_blank_lines()
        if not self._sees(KEYWORD):
            while self._read_word():
                self._take(BLANKS)

    def _read_case(self) -> None:
        self._require_word()
        self._skip_blank_lines()
        self._require("in")
        while True:
            self._skip_blank_lines()
            if self._take(ESAC):
                return
            self._skip("(")
            while not self._skip(")"):
                self._take(BLANKS)
                self._require_word()
                self._take(BLANKS)
                self._skip("|")
            self.read_commands()
            self._take(END_OF_BRANCH)

    def _read_test(self) -> None:
        while True:
            self._skip_blank_lines()
            if not self._take(OPERATOR_IN_TEST) and self._require_word().text == "]]":
                return

    def _read_double_brackets(self, is_substitution: bool = False) -> None:
        """Reads arithmetic. If the two brackets do not close together, they begin two subshells."""
        start, command_count = self._at, len(self.commands)
        self._at += 2
        self._read_to_closing("(", ")")
        if not self._skip(")"):
            del self.commands[command_count:]
            self._at = start + 1
            self._read_subshell(is_substitution)

    # Redirections

    def _read_target_of(self, operator: str) -> None:
        self._take(BLANKS)
        start, target = self._at, self._require_word()
        if operator in ("<<", "<<-"):
            is_unquoted = self._text[start : self._at] == target.text
            self._awaited_documents.append(_HereDocument(target.text, operator == "<<-", is_expanded=is_unquoted))

    def _skip_blank_lines(self) -> None:
        self._take(BLANKS)
        while self._skip("\n"):
            documents, self._awaited_documents = self._awaited_documents, []
            for document in documents:
                self._read_here_document(document)
            self._take(BLANKS)

    def _read_here_document(self, document: _HereDocument) -> None:
        text, start = self._text, self._at
        stop = self._pass_last_line_of(document)
        resume = self._at
        self._text, self._at = text[:stop], start
        while document.is_expanded and not self.is_at_end():
            if not self._take(DOCUMENT_TEXT):
                self._read_expansion()
        self._text, self._at = text, resume

    def _pass_last_line_of(self, document: _HereDocument) -> int:
        """Moves to the end of the document's delimiter, and gives the position at which its text ends."""
        text = self._text
        while (found := text.find(document.delimiter, self._at)) >= 0:
            line_start, stop = text.rfind("\n", 0, found) + 1, found + len(document.delimiter)
            indentation = text[line_start:found].lstrip("\t" if document.ignores_tabs else "")
            if not indentation and text[stop : stop + 1] in ("\n", ")", ""):
                self._at = stop
                return line_start
            self._step_to(text.find("\n", found) + 1 or len(text))
        self._at = len(text)
        return len(text)

    # Words

    def _require_word(self) -> Word:
        if not (word := self._read_word()):
            raise _Unreadable
        return word

    def _read_word(self) -> Word | None:
        start, parts = self._at, []
        while part := self._read_part_of_word(start):
            parts.append(part)
        return _joined(parts) if parts else None

    def _read_part_of_word(self, word_start: int) -> Word | None:
        start = self._at
        if plain := self._take(UNQUOTED_TEXT):
            return Word(plain[0], is_literal=not EXPANDED_SIGN.search(plain[0]))
        if self._is_next(("'", '"', '$"', "$'", "\\")):
            return self._read_quoted()
        if self._is_next(("$", "`")):
            return self._read_expansion()
        if self._skip("<(") or self._skip(">("):
            self._read_subshell(is_substitution=True)
        elif self._is_next("(") and ASSIGNMENT.fullmatch(self._text, word_start, start):
            self._read_array()
        elif self._text.endswith(EXTENDED_GLOB_SIGNS, word_start, start) and self._skip("("):
            self._read_to_closing("(", ")")
        else:
            return None
        return Word(self._text[start : self._at], is_literal=False)

    def _read_array(self) -> None:
        self._descend()
        self._require("(")
        self._skip_blank_lines()
        while not self._skip(")"):
            self._require_word()
            self._skip_blank_lines()
        self._depth -= 1

    def _read_quoted(self) -> Word:
        if self._skip("\\"):
            self._at += 1
            return Word(self._text[self._at - 1 : self._at].removesuffix("\n"))
        if quoted := self._take(SINGLE_QUOTED):
            return Word(quoted[1])
        if quoted := self._take(WITH_C_ESCAPES):
            return Word(quoted[1], is_literal="\\" not in quoted[1])
        self._skip("$")
        self._require('"')
        parts = []
        while not self._skip('"'):
            if plain := self._take(DOUBLE_QUOTED_TEXT):
                parts.append(Word(plain[0]))
            else:
                parts.append(self._read_quoted() if self._is_next("\\") else self._read_expansion())
        return _joined(parts)

    def _read_expansion(self) -> Word:
        """Reads what begins with a `$` or a backquote, and gives it as it is written."""
        start = self._at
        if quoted := self._take(BACKQUOTED):
            self._read_subshell(is_substitution=True, text=ESCAPE_IN_BACKQUOTES.sub(r"\1", quoted[1]))
        elif not self._take(PARAMETER):
            self._require("$")
            if self._is_next("(("):
                self._read_double_brackets(is_substitution=True)
            elif self._skip("("):
                self._read_subshell(is_substitution=True)
            elif self._skip("{"):
                self._read_to_closing("{", "}")
            else:
                return Word("$")
        return Word(self._text[start : self._at], is_literal=False)

    def _read_to_closing(self, opening: str, closing: str) -> None:
        """Reads text that is no command, such as arithmetic, up to the bracket that closes the one just read."""
        self._descend()
        while not self._skip(closing):
            if self._take(BRACKETED_TEXT):
                continue
            if self._skip(opening):
                self._read_to_closing(opening, closing)
            elif self._is_next(("(", ")", "{", "}")):
                self._step_to(self._at + 1)
            elif self._is_next(("$", "`")):
                self._read_expansion()
            else:
                self._read_quoted()
        self._depth -= 1

    # Moving through the text

    def _is_next(self, signs: str | tuple[str, ...]) -> bool:
        return self._text.startswith(signs, self._at)

    def _sees(self, pattern: re.Pattern[str]) -> bool:
        return pattern.match(self._text, self._at) is not None

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """Moves past a match of the pattern at the current position, and gives that match, if there is one."""
        if found := pattern.match(self._text, self._at):
            self._step_to(found.end())
        return found

    def _skip(self, signs: str) -> bool:
        """Moves past these characters if they come next, and tells whether they did."""
        if is_next := self._text.startswith(signs, self._at):
            self._step_to(self._at + len(signs))
        return is_next

    def _require(self, signs: str) -> None:
        if not self._skip(signs):
            raise _Unreadable

    def _step_to(self, position: int) -> None:
        """Moves to a position, and gives up on the script once it has taken too many steps."""
        self._steps += math.ceil((position - self._at) / CHARACTERS_PER_STEP)
        self._at = position
        if self._steps > MAX_STEPS:
            raise _Unreadable

    def _descend(self) -> None:
        """Counts one more level of nesting, and gives up on the script if that is too deep."""
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise _Unreadable


def _joined(parts: list[Word]) -> Word:
    return Word("".join(part.text for part in parts), all(part.is_literal for part in parts))
