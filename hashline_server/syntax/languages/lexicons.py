"""What each language's comments and strings look like."""

from hashline_server.syntax.languages.language import Lexicon

# Patterns cannot count, so they follow comments in comments and strings in strings only this deep.
NESTING = 3


def _any_of(*patterns: bytes) -> bytes:
    return b"|".join(patterns)


def _quoted(quote: bytes) -> bytes:
    """A string on one line, unless a backslash continues it."""
    return rb"%b(?:[^%b\\\r\n]++|\\\r\n|\\[\s\S])*+%b" % (quote, quote, quote)


def _long(quote: bytes) -> bytes:
    return rb"%b(?:[^%b\\]++|\\[\s\S]|(?!%b)%b)*+%b" % (quote, quote[:1], quote, quote[:1], quote)


def _nested(opener: bytes, closer: bytes, inner: bytes = b"(?!)", depth: int = NESTING) -> bytes:
    deeper = _nested(opener, closer, inner, depth - 1) if depth else b"(?!)"
    return rb"%b(?:%b|%b|(?!%b)[\s\S])*+%b" % (opener, deeper, inner, closer, closer)


def _interpolated(quote: bytes, sign: bytes, brackets: tuple[bytes, bytes], is_long: bool, depth: int = 1) -> bytes:
    """A string in which `sign` and a bracket start code, which may hold strings."""
    inner = _interpolated(quote[:1], sign, brackets, is_long, depth - 1) if depth else _quoted(quote[:1])
    code = _nested(*brackets, _any_of(inner, _CHARACTER), depth=2)
    other = rb"[\s\S]" if is_long else rb"[^\r\n]"
    return rb"%b(?:%b%b|\\[\s\S]|(?!%b)%b)*+%b" % (quote, sign, code, quote, other, quote)


_BRACES, _PARENTHESES = (rb"\{", rb"\}"), (rb"\(", rb"\)")
_LINE_COMMENT = rb"//[^\r\n]*+"
_HASH_COMMENT = rb"#[^\r\n]*+"
_BLOCK_COMMENT = rb"/\*(?:[^*]++|\*(?!/))*+\*/"
_COMMENTS = _any_of(_LINE_COMMENT, _BLOCK_COMMENT)
_NESTING_COMMENTS = _any_of(_LINE_COMMENT, _nested(rb"/\*", rb"\*/"))
_DOUBLE, _SINGLE = _quoted(b'"'), _quoted(b"'")
_CHARACTER = rb"'(?:\\[^\r\n][^'\r\n]{0,9}|[^'\\\r\n][\x80-\xbf]*)'"
_RAW_TRIPLE = rb'"""[\s\S]*?"{3,}'
_BACKTICKED_NAME = rb"`[^`\r\n]*`"
_DOLLAR_STRING = _interpolated(b'"', rb"\$", _BRACES, is_long=False)
# A slash starts one only where it cannot divide.
_REGEX = (
    rb"/(?:(?<=[(,=:\[!&|?{;~]/)|(?<=[(,=:\[!&|?{;>~\s]\s/)|(?<=return /))"
    rb"(?:[^/\\\[\r\n]|\\.|\[(?:[^\]\\\r\n]|\\.)*+\])++/"
)
_CONTINUED_LINE = rb"(?:[^\r\n\\]++|\\\r\n|\\[\s\S])*+"
# The name of a group, twice, completes this.
C_RAW_STRING = rb'"(?<=R")(?P<%b>[^\s()\\"]{0,16})\([\s\S]*?\)(?P=%b)"'
_DIRECTIVE = rb"#(?:%b|//%b|%b|%b|[^\r\n\\/\"]++|\\[ \t]*\r?\n|[\\/\"])*+" % (
    _BLOCK_COMMENT,
    _CONTINUED_LINE,
    C_RAW_STRING % (b"in_macro", b"in_macro"),
    _DOUBLE,
)

PYTHON = Lexicon(
    _any_of(_HASH_COMMENT, _long(b'"""'), _long(b"'''"), _DOUBLE, _SINGLE), b"[\"']", long_quotes=(b'"""', b"'''")
)
JSON = Lexicon(_any_of(_COMMENTS, _DOUBLE))
TOML = Lexicon(_any_of(_HASH_COMMENT, _long(b'"""') + b'"{0,2}', rb"'''[\s\S]*?'{3,5}", _DOUBLE, rb"'[^'\r\n]*'"), b'"')
JAVASCRIPT = Lexicon(
    _any_of(_COMMENTS, _DOUBLE, _SINGLE, _interpolated(b"`", rb"\$", _BRACES, is_long=True), _REGEX),
    rb"`|/\*",
    long_quotes=(b"`",),
    calls_across_lines=True,
)
C = Lexicon(
    _any_of(
        b"//" + _CONTINUED_LINE,
        _BLOCK_COMMENT,
        C_RAW_STRING % (b"raw", b"raw"),
        _DOUBLE,
        # Not the quote that groups a number's digits.
        rb"'(?<=[0-9A-Fa-f]')(?<!u8')(?=[0-9A-Fa-f](?!'\W))",
        _SINGLE,
        _DIRECTIVE,
    ),
    terminators=b";})",
    long_quotes=(b'R"',),
)
CSHARP = Lexicon(
    _any_of(
        _COMMENTS,
        rb'(?P<raw>"{3,})[\s\S]*?(?P=raw)',
        rb'(?:\$@|@\$)"(?:""|\{\{|%b|[^"])*+"' % _nested(*_BRACES, _DOUBLE, depth=1),
        rb'@"(?:[^"]++|"")*+"',
        rb'\$"(?:\\.|\{\{|%b|[^"\r\n])*+"' % _nested(*_BRACES, _any_of(_DOUBLE, _CHARACTER), depth=1),
        _DOUBLE,
        _CHARACTER,
        _HASH_COMMENT,
    ),
    terminators=b";}",
    long_quotes=(b'"',),
)
JAVA = Lexicon(_any_of(_COMMENTS, _long(b'"""'), _DOUBLE, _SINGLE), terminators=b";}", long_quotes=(b'"""',))
GO = Lexicon(_any_of(_COMMENTS, _DOUBLE, _SINGLE, b"`[^`]*+`"), rb'["`]|/\*', long_quotes=(b"`",))
RUST = Lexicon(
    _any_of(_NESTING_COMMENTS, rb'r(?<![ad-z]r)(?P<raw>#*)"[\s\S]*?"(?P=raw)', _long(b'"'), _CHARACTER),
    long_quotes=(b'"',),
)
KOTLIN = Lexicon(
    _any_of(_NESTING_COMMENTS, _RAW_TRIPLE, _DOLLAR_STRING, _CHARACTER, _BACKTICKED_NAME), long_quotes=(b'"""',)
)
SCALA = KOTLIN._replace(
    opaque=_any_of(
        _NESTING_COMMENTS, _RAW_TRIPLE, rb'(?=")(?<=\w)' + _DOLLAR_STRING, _DOUBLE, _CHARACTER, _BACKTICKED_NAME
    )
)
SWIFT = Lexicon(
    _any_of(
        _NESTING_COMMENTS,
        rb'(?P<raw>#+)(?P<mark>["/])[\s\S]*?(?P=mark)(?P=raw)',
        _long(b'"""'),
        _interpolated(b'"', rb"\\", _PARENTHESES, is_long=False),
        _REGEX,
    ),
    long_quotes=(b'"""',),
)
_SCRIPT_STRINGS = _any_of(_long(b'"""'), _long(b"'''"), _DOLLAR_STRING)
DART = Lexicon(
    _any_of(
        _NESTING_COMMENTS,
        rb"""r(?<!\wr)(?P<raw>'''|\"""|'|")[\s\S]*?(?P=raw)""",
        _SCRIPT_STRINGS,
        _interpolated(b"'", rb"\$", _BRACES, is_long=False),
    ),
    long_quotes=(b'"""', b"'''"),
)
GROOVY = Lexicon(_any_of(_COMMENTS, _SCRIPT_STRINGS, _SINGLE, rb"\$/[\s\S]*?/\$", _REGEX))
PHP = Lexicon(
    _any_of(
        _COMMENTS,
        rb"#(?!\[)[^\r\n]*+",
        rb"""<<<[ \t]*["']?(?P<end>\w+)[\s\S]*?[\r\n][ \t]*(?P=end)\b""",
        _long(b'"'),
        _long(b"'"),
        rb"\?>[\s\S]*?(?:<\?|\Z)",
    )
)
ZIG = Lexicon(_any_of(_LINE_COMMENT, rb"\\\\[^\r\n]*+", _DOUBLE, _SINGLE), b'"')
# For the many small languages that took their comments and strings from C.
C_LIKE = Lexicon(_any_of(_COMMENTS, _DOUBLE, _SINGLE))
THRIFT = Lexicon(_any_of(_HASH_COMMENT, C_LIKE.opaque))
GRAPHQL = Lexicon(_any_of(_HASH_COMMENT, _long(b'"""'), _DOUBLE), b'"')
HCL = Lexicon(_any_of(_HASH_COMMENT, _COMMENTS, rb"<<-?(?P<end>\w+)[\s\S]*?[\r\n][ \t]*(?P=end)\b", _DOLLAR_STRING))
_STYLE_TOKENS = rb"""url\((?:[^()"'\\\r\n]|\\.)*+\)|\\[\s\S]"""
CSS = Lexicon(_any_of(_BLOCK_COMMENT, _DOUBLE, _SINGLE, _STYLE_TOKENS), terminators=b";}")
SCSS = CSS._replace(opaque=_any_of(_LINE_COMMENT, _interpolated(b'"', b"#", _BRACES, is_long=False), CSS.opaque))
SQL = Lexicon(
    _any_of(
        rb"--[^\r\n]*+",
        _BLOCK_COMMENT,
        rb"\$(?P<tag>(?:[A-Za-z_]\w*)?)\$[\s\S]*?\$(?P=tag)\$",
        rb"'(?<=\W[Ee]')(?:[^'\\]++|\\[\s\S])*+'",
        rb"'[^']*+'",
        rb'"[^"\r\n]*+"',
        _BACKTICKED_NAME,
        rb"\[\w[\w '#$-]*+\]",
    )
)
MYSQL = Lexicon(_any_of(rb"--[^\r\n]*+", _HASH_COMMENT, _BLOCK_COMMENT, _long(b"'"), _long(b'"'), _BACKTICKED_NAME))
R = Lexicon(_any_of(_HASH_COMMENT, _long(b'"'), _long(b"'"), _BACKTICKED_NAME), b'"')
# Only its braces must pair up.
TCL = Lexicon(rb"\\\r\n|\\[\s\S]|[()\[\]]|(?<![^\r\n])#[^{}\r\n]*+|#(?<=\s#)[^{}\r\n]*+", b"(?!)")
_LINE_END = rb"(?:\r\n?|\n)"
DOCKERFILE = Lexicon(
    _any_of(
        rb"(?<![^\r\n])" + _HASH_COMMENT,
        rb"\\[ \t]*%b(?:\s|%b)*+\S" % (_LINE_END, _HASH_COMMENT),
        rb"""<<-?["']?(?P<end>\w+)[\s\S]*?[\r\n]\t*(?P=end)(?![^\r\n])""",
        rb"[()\[\]{}]",
    ),
    b"(?!)",
)
LISP = Lexicon(_any_of(rb";[^\r\n]*+", _long(b'"'), rb"\\[\s\S]"), b'"')
