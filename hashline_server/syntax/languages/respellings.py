"""Valid syntax that a pinned grammar rejects, and how to spell it so that the grammar does not.

A respelling moves no byte. It is tried only on a text that the grammar has found an error in.
"""

from hashline_server.syntax.languages.language import Respelling

_WORD, _COMMENTS = b"_", rb"(?:\s|//[^\r\n]*+|/\*(?:[^*]|\*(?!/))*+\*/)*"
_RESERVED = (
    rb"(?:break|case|catch|class|const|continue|delete|do|else|enum|export|extends|false|finally|for|function|if"
    rb"|import|in|instanceof|let|new|null|return|super|switch|this|throw|true|try|typeof|var|void|while|with|yield)"
)
_TYPE_ARGUMENTS = rb"<(?:=>|[^<>`]|<(?:=>|[^<>`]|<(?:=>|[^<>`])*+>)*+>)*+>"

JSON = (Respelling(rb"\d[eE](\+)(?=\d)", b"0"), Respelling(rb"(,)(?=%b[\]}])" % _COMMENTS))

_ECMASCRIPT = (
    Respelling(rb"""\bfrom\s*["'][^"'\r\n]*["'][ \t]*((?:with|assert)\s*\{[^{}]*\})"""),
    Respelling(rb"\bimport\s+(defer|source)\s+(?=\*|\w+\s+from\b)"),
    Respelling(rb"\b(accessor)[ \t]+(?=[#\w]+\s*[=;:?!])"),
    Respelling(rb"\bfor\s*(?:await\s*)?\(((?:await\s+)?using)\s+\w+\s+of\b", b"const"),
    Respelling(rb"\bas\s+(%b)\s*(?=,|\}\s*(?:;|from\b))" % _RESERVED, _WORD),
    Respelling(rb"[{,]\s*(%b)\s+as\s+[\w$]+\s*[,}]" % _RESERVED, _WORD),
)
_JSX = (
    # An ampersand in text or in an attribute. Within code, a bar is as good.
    Respelling(rb"(&+)(?!#?\w+;)", b"|"),
    Respelling(rb"""\s(%b)=["'{]""" % _RESERVED, _WORD),
)
_TYPES = (
    Respelling(rb"\bexport\s+(type)\s+\*"),
    Respelling(rb"[<,]%b(?:const\s+)?(in\s+out|in|out)\s+(?=[A-Za-z_]\w*\s*(?:[,>=]|extends\b))" % _COMMENTS),
    Respelling(rb"""\b(import\([ \t]*["'][^"'\r\n]*["'](?:,[ \t]*\{[^()\r\n]*\})?[ \t]*\))""", _WORD),
    Respelling(rb"(?<![^\r\n{])[ \t]*(global)\s*\{"),
    Respelling(rb"\bexport\s+(default +function)\s*[(<]", b"function _"),
    Respelling(rb"\babstract\s+(override)\s"),
    # Words that are keywords only elsewhere.
    Respelling(rb"\b(abstract|accessor|using)(?=\s*[:?.=,;)(+])|\b(?:let|const|type)\s+(as)\s*[=,}:]", _WORD),
    Respelling(rb"(\\[`\\])", _WORD),
    Respelling(rb"[\[,]\s*(?:\.\.\.)?(any|boolean|never|number|object|string|symbol|unknown)\??:", _WORD),
    Respelling(rb"[:=]\s*\((any|boolean|number|object|string)\)\s*=>", _WORD),
    # The type arguments of a tagged template.
    Respelling(rb"[\w)](%b)`" % _TYPE_ARGUMENTS),
    # A generic call signature, where the member before it has no semicolon.
    Respelling(rb"""(?:[\w\])}"']|(?<!=)>)[ \t]*[\r\n]%b([ \t])(?=%b\()""" % (_COMMENTS, _TYPE_ARGUMENTS), b";"),
)
JAVASCRIPT = _ECMASCRIPT + _JSX
TYPESCRIPT = _ECMASCRIPT + _TYPES
TSX = TYPESCRIPT + _JSX

RUST = (
    Respelling(rb"\b(safe)\s+(?=fn|static)"),
    Respelling(rb"\b(?:impl|dyn)\s+(async)\s+(?=Fn)|[:+]\s*(~const|\[const\])\s"),
    Respelling(rb"\b(try|str|bool|char|[iuf]\d+)!", _WORD),
    Respelling(rb"\b(auto) +trait\b|\b(box) +(?=[\w(\[])"),
    # Attributes on the fields of a pattern, and on a closure's parameters.
    Respelling(rb"[{,|]\s*(#\[(?:cfg|allow|expect)\([^\[\]\r\n]*\)\])"),
    # Tokens that only macros have.
    Respelling(rb"\s(~)\s|(\$)(?=[{\s$])", b"+"),
    Respelling(rb"\bwhere\s+(\(\)):", _WORD),
)
GO = (Respelling(rb"\b(new)\((?![\w.]+\)|[\[*]|map\b|chan\b|struct\b|func\b|interface\b)", _WORD),)
JAVA = (
    Respelling(rb"\bimport\s+(module)\s+(?=\w)"),
    # A constructor may have statements before it calls another.
    Respelling(rb"[;}]%b(super|this)\(" % _COMMENTS, _WORD),
    Respelling(rb"(@[\w.]+)\s*\.\.\."),
    Respelling(rb"\b(?:instanceof|case)\s+((?:\w+\.)+)(?=\w+\()"),
    Respelling(rb"\bcase\s+(final)\s"),
    Respelling(rb"\bcase\s+((?:[\w.]+ _,\s*)+)"),
)
PHP = (
    Respelling(
        rb"(?i)\bconst\s+(array|bool|false|float|int|iterable|mixed|never|null|object|string|true|void)\s*=", _WORD
    ),
    Respelling(rb"\b(clone)\(", _WORD),
    Respelling(rb"(\(void\))"),
    Respelling(rb"[(,]\s*(final\s+(?:public\s+(?=\w+\(set))?)(?=public|protected|private)"),
    Respelling(rb"\$\w+\[([a-z]+)\]", _WORD),
)
# Most parsers let a quoted value or a list go on with less indentation than the standard asks for.
YAML = (Respelling(rb"""[:-] +("(?:[^"\\]|\\[\s\S])*+"|'(?:[^']|'')*+'|\[(?:[^\[\]:]|:\S)*+\])[ \t]*(?![^\r\n#])"""),)
SWIFT = (
    # A macro, as an expression or a declaration.
    Respelling(rb"(#)(?!(?:if|elseif|else|endif|available|unavailable|selector|keyPath|warning|error)\b)(?=\w)", _WORD),
    Respelling(rb"[:,&]\s*(~)(?=Copyable|Escapable)|\bthrows(\([\w. ]+\))|\b(nonisolated\(\w+\))"),
    Respelling(rb"\b(borrowing|consuming|sending|isolated) +(?=[\w(\[@])"),
)
LUA = (Respelling(rb"(?<![^\r\n])[ \t]*(global)[ \t]+(?=\w)", b"local"),)
# Macros that stand among the words of a declaration, after its parameters, or on a line of their own.
_MACRO = rb"(?:_*[A-Z][A-Z0-9]*_[A-Z0-9_]+|[A-Z]{3,}|__[a-z_]+)"
_ARGUMENTS = rb"(?:\((?:[^()\r\n]|\([^()\r\n]*\))*\))?"
C = (
    Respelling(rb"\b(?:class|struct)\s+(%b%b)\s+(?=\w+\s*(?:final\s*)?[:{])" % (_MACRO, _ARGUMENTS)),
    Respelling(
        rb"(?<![^\r\n])[ \t]*(?:(?:static|extern|inline)\s+)*(%b%b)[ \t]+(?=(?:[\w:<>]+[\s*&]+)+[\w:~]+\s*\()"
        % (_MACRO, _ARGUMENTS)
    ),
    Respelling(
        rb"(?<![^\r\n#])[ \t]*(?:\w+[ \t*]+)+?"
        rb"(?<!static )(?<!const )(?<!extern )(?<!struct )(?<!define )(%b)\s+(?=\w+\s*\()" % _MACRO
    ),
    Respelling(rb"(?<![^\r\n])(?:[ \t]++|(?=.*::))((?:%b +)+)(?=(?:explicit +)?[\w:~]+\()" % _MACRO),
    Respelling(rb"\)(?:\s+const)?((?:\s+%b\b%b)+)(?=\s*[;{])" % (_MACRO, _ARGUMENTS)),
    Respelling(rb"(?<![^\r\n])(?:(?=\w*(?:BEGIN|END))|(?=.*\s+@))(%b%b)[ \t]*[\r\n](?!\s*\{)" % (_MACRO, _ARGUMENTS)),
)
