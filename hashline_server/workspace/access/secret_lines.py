"""The lines by which a secret is known in another file.

| A line such as                      | is           | and a file is a copy if it gains |
|-------------------------------------|--------------|----------------------------------|
| `API_KEY=sk_51Hx`, `pass: hunter22` | a credential | any one of them                  |
| `alice,Main Street 4`               | telling      | all of them                      |
| `PORT=3000`, a comment, `}`         | harmless     | the secret's exact bytes         |

Lines are compared *bare*, without what a formatter adds or takes away, so no change of layout hides one.
"""

import re
from codecs import BOM_UTF8, BOM_UTF16
from collections.abc import Collection, Iterable
from functools import cache, lru_cache
from itertools import islice

from hashline_server.system.files.patterns import start_of
from hashline_server.workspace.access.archives import is_an_archive, unpacked

SAMPLE_BYTES = 16_384
MAX_LINES = 256  # Each is searched for by itself.
MAX_STUDIED_SECRETS = 32  # Any others are found only where they stand whole.
MIN_LINE_BYTES = 8
MIN_QUOTED_BYTES = 16  # A text may well hold fewer by chance, such as `import os`.

_QUALIFIER = rb"(?:[_.\d-][\w.-]{0,40})?"  # As in `API_KEY_PROD`.
_SECRET_WORD = rb"(?i:key|secret|token|pass(?:word|wd|phrase)?|pwd?|auth|credentials?|salt)"
# `AUTH_PROVIDER=google` is harmless, so after most of those words a qualifier needs a value that is unlike a word.
_SECRET_NAME = rb"(?:%b|(?i:secret|pass(?:word|wd|phrase))%b)" % (_SECRET_WORD, _QUALIFIER)
_PLACEHOLDER = rb"(?i:(?:true|false|null|none)\b|your|change|xxx|<)|\$[{(A-Z_]"
_CODE = rb"[A-Za-z_][\w.]{0,64}[(\[](?:.{0,200}[(),;\]])?$"  # A call or an index.
_THEN_A_VALUE = rb"[\"']? ?[:= ] ?[\"']?"
_PLACE = rb"https?:|[.~]?/"
_LETTERS_AND_DIGITS = rb"(?=[^\s\d]{0,64}\d)(?=[^\sA-Za-z]{0,64}[A-Za-z])"
CREDENTIAL = re.compile(
    b"|".join(
        [
            # As in `.env`.
            rb"^[\w/:.-]*%b=(?![\"']?(?:%b)|%b)(?:[\"'][^\"']{4}|[^\s\"']{4})" % (_SECRET_NAME, _PLACEHOLDER, _CODE),
            # As in YAML or JSON. After a qualifier, as in `token_url`, a URL or a path is harmless.
            rb"%b(?:%b|%b%b(?!%b))(?!%b)%b\S{6,}$"
            % (_SECRET_WORD, _THEN_A_VALUE, _QUALIFIER, _THEN_A_VALUE, _PLACE, _CODE, _LETTERS_AND_DIGITS),
            rb"://[^\s/:@]*:[^\s/@$]+@",  # A URL with a password.
            rb"(?<![A-Za-z\d])(?=[A-Za-z]*\d)(?=\d*[A-Za-z])[A-Za-z\d]{20}",  # A token, under whatever name.
        ]
    )
)
TEMPLATE = re.compile(r"example|sample|template|\.dist$|\.defaults?$", re.IGNORECASE)
HARMLESS = re.compile(rb"#|//|[\w.-]+=")  # Unless it is a credential.

# Spacing and quotes, the signs with which a wrapped statement, string or comment goes on, those between a name and
# its value, and UTF-16's padding.
LAYOUT = b"\0 \t\r\n\f\v\"'`\\()[]{},;+#/*>=:"
_BOM_BYTES = BOM_UTF8 + BOM_UTF16
_LOWER_CASE = bytes(range(256)).lower()  # Formatters also change the case of what they take for a number.
_VALUE = re.compile(rb"[=:](.+)", re.DOTALL)
_UNLIKE_A_WORD = re.compile(rb"%b.{6}|.{16}" % _LETTERS_AND_DIGITS)
_WRAPPED_VALUE = re.compile(rb"(?<=[=:])[\s(\\]+")
_SPACE_AT_A_SIGN = re.compile(rb"(?<!\w) | (?!\w)")


def sample_of(path: str) -> bytes:
    """Gives the start of a secret, by which its copies are known."""
    return start_of(path)[:SAMPLE_BYTES]


def is_credential(line: bytes) -> bool:
    return CREDENTIAL.search(line[:SAMPLE_BYTES]) is not None


def credentials_in(content: bytes) -> list[bytes]:
    """Gives the lines that look like credentials, each without its comment unless the credential is in that."""
    forms = ((line.partition(b" #")[0].rstrip(), line) for line in _lines_of(content))
    return list(islice(filter(None, (next(filter(is_credential, each), None) for each in forms)), MAX_LINES))


def credentials_in_any_layout(content: bytes) -> list[bytes]:
    """Gives the lines that look like credentials, as they stand or once they are unwrapped and closed up."""
    closed_up = _SPACE_AT_A_SIGN.sub(b"", _WRAPPED_VALUE.sub(b"", content).replace(b"\t", b" "))
    return credentials_in(content) + credentials_in(closed_up)


def bare(text: bytes) -> bytes:
    """Gives what stays of a text through any change of spacing, quotes or wrapping, or from `a=b` to `a: b`."""
    return text.translate(_LOWER_CASE, LAYOUT)


def marks_of(lines: Iterable[bytes]) -> list[bytes]:
    """Gives the bare texts by which these lines are followed: each line, and a credential's value by itself.

    A value such as `postgres` counts only with its name, since the file may well have that word for another reason.
    """
    marks = []
    for line in lines:
        marks.append(bare(line))
        if is_credential(line) and (found := _VALUE.search(line)) and _UNLIKE_A_WORD.match(value := bare(found[1])):
            marks.append(value)
    return list(dict.fromkeys(filter(None, marks)))


def lines_to_follow(content: bytes) -> list[bytes]:
    """Gives the parts by which a whole copy of a secret is known later on. Only a blank one has none."""
    sample = content[:SAMPLE_BYTES]
    if is_an_archive(sample):
        return [sample]
    return list(_telling_lines(sample)) or _lines_of(sample)[:MAX_LINES]


class Samples:
    """The starts of the secrets that a command could copy, each with its path."""

    def __init__(self, secrets: Iterable[tuple[str, bytes]]) -> None:
        # A few small files near the top have the credentials that matter. A denied folder may have thousands more.
        not_blank = {(path, sample) for path, sample in secrets if sample.strip()}
        self._secrets = sorted(not_blank, key=lambda each: (each[0].count("/"), len(each[1]), each[0]))

    def __bool__(self) -> bool:
        return bool(self._secrets)

    def lines_brought(self, path: str, content: bytes, ordinary_texts: Collection[bytes] = ()) -> list[bytes]:
        """Gives the lines that make this file a copy of another secret, or none if it is no copy.

        What the `ordinary_texts` have is no secret: they are such as the file's earlier text, or `.env.example`.
        """
        samples = [sample for source, sample in self._secrets if source != path]
        if samples and is_an_archive(content):
            members = unpacked(content)
            has_one = any(sample in members or content.startswith(sample) for sample in samples)
            return lines_to_follow(content) if has_one else []

        bare_content, bare_once = bare(content), cache(bare)

        def is_new(line: bytes) -> bool:
            return (mark := bare(line)) in bare_content and not any(mark in bare_once(text) for text in ordinary_texts)

        brought, room = list[bytes](), MAX_LINES
        standing_whole = [sample for sample in samples[MAX_STUDIED_SECRETS:] if sample in content]
        for sample in [*standing_whole, *samples[:MAX_STUDIED_SECRETS]]:
            lines, credentials = _telling_lines(sample), _credentials(sample)[:room]
            room -= len(credentials)
            is_quoted = all(bare(line) in bare_content for line in lines)
            if is_quoted or any(map(is_new, credentials)):
                new = list(filter(is_new, lines))
                if any(map(is_credential, new)) or sum(map(len, new)) >= MIN_QUOTED_BYTES:
                    brought += new
                elif content == sample and is_new(sample):
                    brought += list(filter(is_new, lines_to_follow(sample))) or [sample]
        return brought


@lru_cache(4 * MAX_STUDIED_SECRETS)
def _credentials(sample: bytes) -> tuple[bytes, ...]:
    return tuple(credentials_in(sample))


@lru_cache(4 * MAX_STUDIED_SECRETS)
def _telling_lines(sample: bytes) -> tuple[bytes, ...]:
    """Gives the lines that are not harmless, with the credentials first."""
    others = (line for line in _lines_of(sample) if len(line) >= MIN_LINE_BYTES and not HARMLESS.match(line))
    return tuple(dict.fromkeys([*_credentials(sample), *others]))[:MAX_LINES]


def _lines_of(content: bytes) -> list[bytes]:
    """Gives the distinct lines, without what a copy for another program may lack: a BOM, UTF-16 or an `export`."""
    lines = content.lstrip(_BOM_BYTES).replace(b"\0", b"").splitlines()
    return list(dict.fromkeys(filter(None, (line.strip().removeprefix(b"export ").lstrip() for line in lines))))
