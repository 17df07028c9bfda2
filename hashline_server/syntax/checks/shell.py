"""Whether a shell script's quotes, brackets and keywords pair up. It is the second witness to the grammar."""

import re

from hashline_server.core.text.text import with_lf

EXPANSION = rb"\\[\s\S]|`(?:[^`\\]|\\[\s\S])*+`|\$\(\(|\$\(|\$\{|[\"`]"
QUOTED = rb"\$'(?:[^'\\]|\\[\s\S])*+'|'[^']*+'|'"
IN_CODE = re.compile(
    rb"%b|%b|(?<![^\s;&|(])#.*|<<<|<<-?[ \t]*(?P<heredoc>(?:[^\s;&|<>()\"']|\"[^\"\n]*\"|'[^'\n]*')+)"
    rb"|;;&?|;&|\(\(|&&|\|\||[;&|()\n]|(?P<word>(?:[^\s;&|<>()\"'`$\\]|\$(?![({']))++)" % (EXPANSION, QUOTED)
)
IN_QUOTES = re.compile(EXPANSION)
IN_PARAMETER = re.compile(rb"%b|'[^'}\n]*'|\}" % EXPANSION)
IN_ARITHMETIC = re.compile(rb"%b|[()]" % EXPANSION)

CLOSER_OF = {b"if": b"fi", b"do": b"done", b"case": b"esac", b"{": b"}", b"[[": b"]]", b"[": b"]"}
# After these, the next word is a command again.
LEAD_INS = {
    b"if",
    b"then",
    b"elif",
    b"else",
    b"do",
    b"while",
    b"until",
    b"!",
    b"time",
    b"{",
    b"}",
    b"fi",
    b"done",
    b"esac",
}
# Open from a case's `in` or `;;` up to the `)` that ends its pattern.
PATTERN = b"a case's pattern"


class UnpairedInScript(Exception):
    def __init__(self, line: int, message: str) -> None:
        self.line, self.message = line, message


def unpaired_in_script(data: bytes) -> tuple[int, str] | None:
    """The line and the message."""
    try:
        _Scanner(with_lf(data)).scan()
    except UnpairedInScript as found:
        return found.line, found.message
    return None


class _Scanner:
    def __init__(self, data: bytes) -> None:
        self._data, self._offset = data, 0
        # Each with its offset.
        self._open: list[tuple[bytes, int]] = []
        self._heredocs: list[tuple[bytes, int]] = []
        self._is_at_command = True
        self._last_words = (b"", b"")

    @property
    def _innermost(self) -> bytes:
        return self._open[-1][0] if self._open else b""

    def scan(self) -> None:
        patterns = {b'"': IN_QUOTES, b"${": IN_PARAMETER, b"((": IN_ARITHMETIC}
        while found := patterns.get(self._innermost, IN_CODE).search(self._data, self._offset):
            self._offset = found.end()
            if found.lastgroup == "word":
                self._word(found[0], found.start())
            elif found.lastgroup == "heredoc":
                self._heredocs.append((re.sub(rb"[\"'\\]", b"", found["heredoc"]), found.start()))
            else:
                self._mark(found[0])
        if self._open:
            raise self._never_closed(*self._open[-1])

    def _mark(self, mark: bytes) -> None:
        innermost = self._innermost
        if mark in (b"'", b"`"):
            raise self._never_closed(mark, self._offset - 1)
        if (innermost, mark) in ((b'"', b'"'), (b"${", b"}")):
            self._open.pop()
        elif mark in (b'"', b"${"):
            self._push(mark)
        elif mark in (b"((", b"$(("):
            self._push(b"((", b"((")
        elif mark == b"$(" or (mark == b"(" and (innermost != PATTERN or not self._is_at_command)):
            self._push(b"((" if mark == b"(" and innermost == b"((" else b"(")
        elif mark == b")":
            self._close(mark, b"(", b"((", PATTERN)
        elif mark.startswith((b";;", b";&")):
            self._close(mark, b"case")
            self._push(b"case", PATTERN)
        elif innermost == b"[" and mark in (b";", b"\n", b"&&", b"||"):
            raise self._never_closed(*self._open[-1])
        if mark == b"\n":
            self._skip_heredocs()
        if mark != b"\\\n" and not mark.startswith(b"#"):
            ends_a_value = mark == b")" and self._innermost in (b"[", b'"', b"${")
            self._is_at_command = (mark[:1] in b";&|()\n" or mark == b"$(") and not ends_a_value

    def _word(self, word: bytes, start: int) -> None:
        innermost, is_at_command = self._innermost, self._is_at_command
        is_whole = (
            self._data[start - 1 : start] in b" \t\n;&|()"
            and self._data[self._offset : self._offset + 1] in b" \t\n;&|()<>"
        )
        follows_a_name = self._last_words[0] in (b"function", b"for", b"coproc") and word in (b"{", b"do")
        self._last_words, self._is_at_command = (self._last_words[1], word), False
        if not is_whole:
            return
        if innermost in (b"[", b"[["):
            if word == CLOSER_OF[innermost]:
                self._open.pop()
                self._is_at_command = True
        elif innermost == b"case" and word == b"in" and b"\n" not in self._data[self._open[-1][1] : start].rstrip():
            self._push(PATTERN)
            self._is_at_command = True
        elif innermost == PATTERN:
            if word == b"esac" and is_at_command:
                del self._open[-2:]
                self._is_at_command = True
        elif is_at_command or follows_a_name:
            self._is_at_command = word in LEAD_INS
            if word in CLOSER_OF:
                self._push(word)
            elif opener := next((opener for opener, closer in CLOSER_OF.items() if closer == word), None):
                self._close(word, opener)

    def _push(self, *openers: bytes) -> None:
        self._open += [(opener, self._offset - 1) for opener in openers]

    def _close(self, closer: bytes, *openers: bytes) -> None:
        if not self._open:
            raise UnpairedInScript(self._data.count(b"\n", 0, self._offset - 1), f"'{closer.decode()}' closes nothing")
        if self._innermost not in openers:
            raise self._never_closed(*self._open[-1])
        self._open.pop()

    def _skip_heredocs(self) -> None:
        for name, start in self._heredocs:
            end = re.compile(rb"(?m)^\t*%b(?=\)|$)" % re.escape(name)).search(self._data, self._offset)
            if not end:
                raise self._never_closed(b"<<" + name[:40], start)
            self._offset = end.end()
        self._heredocs.clear()

    def _never_closed(self, opener: bytes, offset: int) -> UnpairedInScript:
        what = opener.decode() if opener == PATTERN else f"'{opener.decode(errors='replace')}'"
        return UnpairedInScript(self._data.count(b"\n", 0, offset), f"{what} is never closed")
