"""What differs by language, as one table. Node types are those of the pinned grammars."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import NamedTuple


class Definition(NamedTuple):
    """When a type of node is listed in an outline, and as what."""

    kind: str
    # If given, it needs a child of one of these types.
    having: tuple[str, ...] = ()
    # If given, its text must start with a match, whose last matched group is its name.
    pattern: bytes | None = None


@dataclass(frozen=True, eq=False)
class Language:
    grammar: str
    # Patterns, for the end of a path, with spaces between.
    files: str
    definitions: Mapping[str, Definition] = field(default_factory=dict)
    # Runs of siblings with no opener of their own, which are never blocks.
    bodies: tuple[str, ...] = ()
    decorators: tuple[str, ...] = ()
    # Parts of a construct that the grammar puts after it.
    trailers: tuple[str, ...] = ()
    comments: tuple[str, ...] = ("comment",)
    # The level that each mark gives its heading. A language that has these is prose.
    heading_levels: Mapping[str, int] = field(default_factory=dict)
    # Data nests without end, so its outline stops this many levels down.
    outline_depth: int | None = None
    # Valid text that the grammar takes for an error, matched where the error starts.
    tolerated: bytes | None = None
    # Signs of a macro, which can make anything valid, matched in the statement that has the error.
    macro: bytes | None = None
    # After this many CRs and LFs the grammar's row counter overflows, and it sees an error that is not there.
    countable_endings: int | None = None
    # Text nested so deeply that the grammar's scanner would overrun its state, and kill the process.
    fatal: bytes | None = None


@lru_cache(maxsize=256)
def language_of(path: str) -> Language | None:
    path = f"/{path.lower()}"
    for language in LANGUAGES:
        for pattern in language.files.lower().split():
            if _ends_like(path, pattern):
                return language
    return None


def _ends_like(path: str, pattern: str) -> bool:
    """Whether the path ends with the pattern, in which one `*` may stand for part of a file's name."""
    head, star, tail = pattern.rpartition("*")
    if not star or not path.endswith(tail):
        return path.endswith(pattern)
    return head in path and "/" not in path.rpartition(head)[2]


def _kinds(**types_by_kind: str) -> dict[str, Definition]:
    return {
        node_type: Definition(kind.rstrip("_")) for kind, types in types_by_kind.items() for node_type in types.split()
    }


_FUNCTION_VALUES = ("arrow_function", "function_expression", "generator_function")
_MACRO_NAME = rb"(?:[A-Z_][A-Z0-9_]{3,}|[A-Za-z]*[A-Z]{3}_[A-Za-z_]+|__[a-z_]+)\b"
_UP_TO_A_BRACE = rb"([^{]*)"

PYTHON = Language(
    "python",
    ".py .pyi .pyw /SConstruct /SConscript",
    _kinds(function="function_definition", class_="class_definition"),
    bodies=("block",),
    decorators=("decorator",),
    fatal=rb"\n(?=[ \t]{40})(?: {8}| {0,7}\t){40}",
)
_JAVASCRIPT = Language(
    "javascript",
    ".js .jsx .mjs .cjs",
    _kinds(
        function="function_declaration generator_function_declaration function_signature",
        class_="class_declaration abstract_class_declaration",
        method="method_definition method_signature abstract_method_signature",
        interface="interface_declaration",
        enum="enum_declaration",
        type="type_alias_declaration",
        namespace="internal_module module",
    )
    | {
        "variable_declarator": Definition("function", _FUNCTION_VALUES),
        "assignment_expression": Definition("function", _FUNCTION_VALUES),
        "pair": Definition("method", _FUNCTION_VALUES),
        "field_definition": Definition("method", _FUNCTION_VALUES),
        "public_field_definition": Definition("method", _FUNCTION_VALUES),
    },
    bodies=("sequence_expression",),
    decorators=("decorator",),
)
_C = Language(
    "c",
    ".c",
    _kinds(
        function="function_definition",
        type="type_definition alias_declaration",
        macro="preproc_function_def",
        namespace="namespace_definition",
    )
    | {
        "declaration": Definition("function", ("function_declarator",)),
        "field_declaration": Definition("method", ("function_declarator",)),
        "class_specifier": Definition("class", ("field_declaration_list",)),
        "struct_specifier": Definition("struct", ("field_declaration_list",)),
        "union_specifier": Definition("union", ("field_declaration_list",)),
        "enum_specifier": Definition("enum", ("enumerator_list",)),
    },
    bodies=("comma_expression",),
    decorators=("attribute_declaration", "attribute_specifier"),
    # One that stands among a declaration's words or after its parameters, or the guard of `extern "C"`.
    macro=rb"(?m)^[\w \t]*?\b%b(?:[ \t]*[(\n]|[ \t]+\w)[^=\n]*$|\)(?:\s+const)?\s+%b|__cplusplus"
    % (_MACRO_NAME, _MACRO_NAME),
)
_JSON = Language(
    "json",
    ".json .jsonl .ndjson .geojson .webmanifest .ipynb /Pipfile.lock /composer.lock /flake.lock",
    _kinds(key="pair"),
    outline_depth=2,
)

# The first language that fits a path is taken.
LANGUAGES = (
    PYTHON,
    _JAVASCRIPT,
    replace(_JAVASCRIPT, grammar="typescript", files=".ts .mts .cts"),
    replace(_JAVASCRIPT, grammar="tsx", files=".tsx"),
    _C,
    # A header may be C or C++, and the C++ grammar reads both.
    replace(_C, grammar="cpp", files=".h .cc .cpp .cxx .c++ .hh .hpp .hxx .h++ .ipp .tpp .inl"),
    replace(
        _JSON,
        files=".jsonc .code-workspace /tsconfig*.json /jsconfig*.json /.vscode/*.json /.zed/*.json "
        "devcontainer.json /.eslintrc.json /.babelrc /deno.json /bun.lock",
        tolerated=rb",(?:\s|//[^\r\n]*+|/\*(?s:.*?)\*/)*+[\]}]",
    ),
    _JSON,
    Language(
        "rust",
        ".rs",
        _kinds(
            function="function_item function_signature_item",
            struct="struct_item",
            enum="enum_item",
            union="union_item",
            trait="trait_item",
            module="mod_item",
            type="type_item",
            constant="const_item static_item",
            macro="macro_definition",
        )
        | {"impl_item": Definition("impl", pattern=rb"(?:unsafe\s+)?impl\s*([^{\r\n]*)")},
        decorators=("attribute_item",),
        comments=("line_comment", "block_comment"),
    ),
    Language(
        "go",
        ".go",
        _kinds(function="function_declaration", method="method_declaration", type="type_spec type_alias"),
        bodies=("statement_list",),
    ),
    Language(
        "java",
        ".java",
        _kinds(
            class_="class_declaration record_declaration",
            interface="interface_declaration annotation_type_declaration",
            enum="enum_declaration",
            method="method_declaration",
            constructor="constructor_declaration compact_constructor_declaration",
        ),
        decorators=("annotation", "marker_annotation"),
        comments=("line_comment", "block_comment"),
    ),
    Language(
        "csharp",
        ".cs .csx",
        _kinds(
            namespace="namespace_declaration",
            class_="class_declaration record_declaration",
            struct="struct_declaration",
            interface="interface_declaration",
            enum="enum_declaration",
            method="method_declaration destructor_declaration",
            function="local_function_statement",
            constructor="constructor_declaration",
            property="property_declaration",
        ),
        bodies=("file_scoped_namespace_declaration",),
        decorators=("attribute_list",),
    ),
    Language(
        "ruby",
        ".rb .rake .gemspec .ru /Gemfile /Rakefile /Vagrantfile /Podfile /Brewfile",
        _kinds(module="module", class_="class", method="method singleton_method"),
        bodies=("body_statement", "block_body", "then"),
        trailers=("heredoc_body",),
    ),
    Language(
        "php",
        ".php .phtml",
        _kinds(
            namespace="namespace_definition",
            class_="class_declaration",
            interface="interface_declaration",
            trait="trait_declaration",
            enum="enum_declaration",
            function="function_definition",
            method="method_declaration",
        ),
        bodies=("text", "text_interpolation"),
        decorators=("attribute_group",),
    ),
    Language(
        "kotlin",
        ".kt .kts",
        _kinds(
            class_="class_declaration",
            object="object_declaration companion_object",
            function="function_declaration",
            constructor="secondary_constructor",
            type="type_alias",
        ),
        bodies=("statements", "import_list"),
        decorators=("annotation",),
        trailers=("getter", "setter"),
        comments=("line_comment", "multiline_comment"),
        fatal=rb"\$\{(?:[^}$]*+\$\{){50}",
    ),
    Language(
        "swift",
        ".swift",
        _kinds(
            class_="class_declaration",
            protocol="protocol_declaration",
            function="function_declaration protocol_function_declaration",
            constructor="init_declaration",
            type="typealias_declaration",
        )
        | {"property_declaration": Definition("property", ("computed_property",))},
        bodies=("statements",),
        decorators=("attribute",),
        comments=("comment", "multiline_comment"),
    ),
    Language(
        "lua",
        ".lua .rockspec",
        _kinds(function="function_declaration")
        | {
            "assignment_statement": Definition("function", pattern=rb"([\w.]+)\s*=\s*function\b"),
            "field": Definition("function", ("function_definition",)),
        },
        bodies=("block",),
    ),
    Language(
        "bash",
        ".sh .bash .bashrc .bash_profile .bash_aliases /.profile /.envrc /PKGBUILD",
        _kinds(function="function_definition"),
    ),
    Language(
        "html",
        ".html .htm .xhtml",
        {
            "element": Definition(
                "element",
                pattern=rb"(?i)<h[1-6]\b[^>]*>([^<]*)|<[^>]*?\sid=[\"']?([^\"'\s>]+)"
                rb"|<(head|body|header|nav|main|section|article|aside|footer|form|table|template)[\s>]",
            ),
            "script_element": Definition("element", pattern=rb"<(\w+)"),
            "style_element": Definition("element", pattern=rb"<(\w+)"),
        },
        bodies=("text",),
    ),
    Language(
        "css",
        ".css",
        dict.fromkeys(
            ("rule_set", "media_statement", "supports_statement", "keyframes_statement"),
            Definition("rule", pattern=_UP_TO_A_BRACE),
        )
        | {"at_rule": Definition("rule", ("block",), _UP_TO_A_BRACE)},
    ),
    Language(
        "yaml",
        ".yaml .yml /.clang-format /.clang-tidy /CITATION.cff",
        _kinds(key="block_mapping_pair"),
        bodies=("block_mapping", "block_sequence"),
        fatal=rb"\n(?=[-?: \t]{120})(?: |[-?:][ \t]){120}",
        countable_endings=32_767,
        outline_depth=2,
    ),
    Language(
        "toml",
        ".toml /Cargo.lock /Pipfile /poetry.lock /uv.lock",
        _kinds(table="table table_array_element", key="pair"),
        outline_depth=1,
    ),
    Language(
        "markdown",
        ".md .markdown .mdx",
        bodies=("section", "list"),
        # The `>` or indentation that continues a quote or a list is given to the block before it.
        comments=("block_continuation",),
        heading_levels={f"atx_h{level}_marker": level for level in range(1, 7)}
        | {"setext_h1_underline": 1, "setext_h2_underline": 2},
        fatal=rb"\n(?: {1,4}+|[\t>]|(?:[-+*]|\d{1,9}[.)])(?=[ \t])){120}",
    ),
)
