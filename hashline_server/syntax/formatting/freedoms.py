"""What makes no difference in each language. Node types are those of the pinned grammars."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from hashline_server.syntax.languages.language import Language

Types = frozenset[str]


def _types(names: str) -> Types:
    return frozenset(names.split())


@dataclass(frozen=True)
class Freedoms:
    """By default, only white space between tokens is free, and lines that are indented anew stay together."""

    # Whether indentation never makes a difference.
    is_free_form: bool = False
    # Whether a statement's depth does, while lines within brackets may stand anywhere.
    has_offside_rule: bool = False
    # Nodes whose children say all that there is to say.
    unmarked: Types = frozenset()
    # Nodes that stand for nothing, as "parent/child", if they hold nothing but punctuation.
    empty: Types = frozenset()
    # Types that are spellings of another.
    same_as: Mapping[str, str] = field(default_factory=dict)
    # Nodes whose own round brackets may be left out, as a type or as "parent/child".
    bracketed: Types = frozenset()
    # Whether a comma may end a list. In `tuples`, one that follows the only item is needed.
    has_trailing_commas: bool = False
    tuples: Types = frozenset()
    # Tokens that may be left out, as "parent/token", or alone if that is so under any parent but those in `needed`.
    optional: Types = frozenset()
    needed: Types = frozenset()
    # Strings whose kind of quote is free, and nodes that join such strings.
    strings: Types = frozenset()
    joined_strings: Types = frozenset()
    # Nodes whose first child is a name, whether it is quoted or not.
    keyed: Types = frozenset()
    numbers: Types = frozenset()
    # Text that may be wrapped anywhere.
    prose: Types = frozenset()
    # Statements that may be sorted, and the nodes in them whose children may be.
    imports: Types = frozenset()
    import_lists: Types = frozenset()


_BRACES = Freedoms(is_free_form=True)
_LISTS = replace(_BRACES, has_trailing_commas=True)
_C = replace(_BRACES, imports=_types("preproc_include"))
_PYTHON_TUPLES = _types("tuple tuple_expression tuple_pattern expression_list pattern_list")
_PYTHON_IMPORTS = _types("import_statement import_from_statement future_import_statement")
_PYTHON = Freedoms(
    has_offside_rule=True,
    unmarked=_types("block parenthesized_expression with_clause with_item"),
    empty=_types("class_definition/argument_list"),
    same_as=dict.fromkeys(_PYTHON_TUPLES, "tuple"),
    bracketed=_PYTHON_TUPLES | _PYTHON_IMPORTS | _types("parenthesized_expression with_clause"),
    has_trailing_commas=True,
    tuples=_PYTHON_TUPLES | {"subscript"},
    optional=_types("; line_continuation"),
    strings=_types("string"),
    joined_strings=_types("concatenated_string"),
    numbers=_types("integer float"),
    imports=_PYTHON_IMPORTS,
    import_lists=_PYTHON_IMPORTS,
)
_JAVASCRIPT = replace(
    _LISTS,
    unmarked=_types("parenthesized_expression parenthesized_type formal_parameters required_parameter union_type"),
    empty=_types(
        "program/empty_statement statement_block/empty_statement switch_case/empty_statement new_expression/arguments"
    ),
    bracketed=_types("parenthesized_expression parenthesized_type arrow_function/formal_parameters"),
    optional=_types("; object_type/, interface_body/, union_type/|"),
    needed=_types("for_statement empty_statement"),
    strings=_types("string"),
    keyed=_types("pair pair_pattern property_signature method_definition public_field_definition enum_assignment"),
    numbers=_types("number"),
    prose=_types("jsx_text"),
    imports=_types("import_statement"),
    import_lists=_types("named_imports"),
)
_CSS = replace(
    _BRACES,
    optional=_types("declaration/;"),
    strings=_types("string_value"),
    numbers=_types("integer_value float_value color_value"),
    prose=_types("important"),
)
_MARKUP = replace(_BRACES, prose=_types("text"), strings=_types("quoted_attribute_value"))

# By the name of the grammar.
_FREEDOMS = {
    "python": _PYTHON,
    **dict.fromkeys(("javascript", "typescript", "tsx"), _JAVASCRIPT),
    "go": replace(
        _LISTS,
        unmarked=_types("parenthesized_expression statement_list"),
        empty=_types("statement_list/empty_statement"),
        bracketed=_types("parenthesized_expression"),
        optional=_types(";"),
        needed=_types("for_clause"),
        numbers=_types("int_literal float_literal imaginary_literal"),
        imports=_types("import_declaration"),
        import_lists=_types("import_declaration import_spec_list"),
    ),
    "rust": replace(
        _LISTS,
        tuples=_types("tuple_pattern tuple_type tuple_expression token_tree"),
        optional=_types("match_arm/,"),
        imports=_types("use_declaration"),
        import_lists=_types("use_list"),
    ),
    **dict.fromkeys(("c", "cpp", "cuda", "objc", "glsl"), _C),
    "java": replace(_BRACES, imports=_types("import_declaration")),
    "csharp": replace(_LISTS, imports=_types("using_directive")),
    "kotlin": replace(_LISTS, imports=_types("import_header")),
    "swift": replace(_LISTS, imports=_types("import_declaration")),
    "dart": replace(_LISTS, imports=_types("import_or_export")),
    "php": replace(_LISTS, imports=_types("namespace_use_declaration")),
    **dict.fromkeys(("ruby", "zig", "hcl", "toml", "json"), _LISTS),
    **dict.fromkeys(("bash", "lua", "solidity", "proto", "graphql", "nix", "sql", "r", "elixir", "clojure"), _BRACES),
    **dict.fromkeys(("css", "scss"), _CSS),
    **dict.fromkeys(("html", "vue", "svelte", "astro"), _MARKUP),
    "yaml": Freedoms(
        has_trailing_commas=True,
        same_as={"single_quote_scalar": "double_quote_scalar"},
        strings=_types("single_quote_scalar double_quote_scalar"),
    ),
}
_STRICT = Freedoms()


def freedoms_of(language: Language) -> Freedoms:
    return _FREEDOMS.get(language.grammar, _STRICT)
