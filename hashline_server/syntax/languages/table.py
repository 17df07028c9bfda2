"""What differs by language, as one table. `language.py` says what the columns mean."""

from dataclasses import replace

from hashline_server.syntax.languages import lexicons, respellings
from hashline_server.syntax.languages.language import (
    BY_STYLE,
    Definition,
    Embedding,
    Language,
    Literal,
    SyntaxAuthority,
)


def _kinds(**types_by_kind: str) -> tuple[Definition, ...]:
    return tuple(Definition(kind.rstrip("_"), types) for kind, types in types_by_kind.items())


def _global(kind: str, types: str, pattern: bytes = b"") -> Definition:
    return Definition(kind, types, pattern, is_global=True)


_FIRST_WORD = rb"(?P<name>\w+)"
_SECOND_WORD = rb"(?P<kind>\w+)\s+(?P<name>\w+)"
_UP_TO_A_BRACE = rb"(?P<name>[^{;]*)\{"
_TITLE = rb"""(?P<quote>["'`])(?P<name>(?:\\.|(?!(?P=quote)).)*)"""
_AFTER_A_TYPE = rb"[^=(]*?(?P<name>\w+)\s*"
_AT_THE_MARGIN = rb"(?<![^\r\n])"
_LINE_AND_BLOCK = ("line_comment", "block_comment")
_FUNCTION_VALUES = ("arrow_function", "function_expression", "generator_function")
# A function that is handed straight to something that wraps it, as in `memo(() => ...)`.
_WRAPPED_FUNCTION = (
    rb"(?P<name>[\w$]+)[^=;]*=\s*(?:(?:\w+\.)?(?:memo|forwardRef|useCallback|observer|debounce|throttle|cache)"
    rb"(?:<[^()]*>)?\(\s*)+(?:async\b|function\b|\(|\w+\s*=>)"
)
_HCL_LABEL = rb'\s+"?(?P<%b>[^\s"{]+)"?'
# A part of a name in SQL. It may be quoted, or hold a placeholder such as `@extschema@`, `${schema}` or `{{ schema }}`.
_SQL_NAME = rb"""(?::?["`\[])?(?P<%b>(?<=["`\[])[^"`\]\r\n]++|(?:\{\{.*?\}\}|\$\(\w+\)|[^\s.(;"`\[/])++)["`\]]?+"""
_TEST_OPTIONS = rb"(?:\.\w+(?:\([^()]*\)(?=\())?)*\(\s*"

PYTHON = Language(
    "Python",
    "python",
    ".py .pyi .pyw /SConstruct /SConscript",
    (
        *_kinds(function="function_definition", class_="class_definition"),
        Definition("type", "type_alias_statement", rb"type\s+(?P<name>\w+)"),
        _global("type", "assignment", rb"(?P<name>\w+)\s*:\s*(?:\w+\.)?TypeAlias\b"),
        _global("constant", "assignment", rb"(?P<name>_*[A-Z][A-Z0-9_]*)\s*[:=]"),
        # An alias by its capital, or a value of several lines. The rest are a script's steps.
        _global("type", "assignment", _AT_THE_MARGIN + rb"(?P<name>_?[A-Z]\w*)\s*="),
        _global("variable", "assignment", _AT_THE_MARGIN + rb"(?P<name>[\w\x80-\xff]+)\s*[:=].*[\r\n]"),
    ),
    "python pypy uv",
    bodies=("block",),
    decorators=("decorator",),
    wrappers=("decorated_definition",),
    scopes=("class_definition",),
    sign_of_nesting=rb"def\s|class\s|type \w",
    literals=(Literal("string"),),
    has_docstrings=True,
    has_plain_definitions=True,
    check=SyntaxAuthority.PYTHON,
    lexicon=lexicons.PYTHON,
    dialect=rb"\A#!.*python2",
    has_excerpts=True,
)
_JAVASCRIPT = Language(
    "JavaScript",
    "javascript",
    ".js .jsx .mjs .cjs",
    (
        *_kinds(
            function="function_declaration generator_function_declaration function_signature",
            class_="class_declaration abstract_class_declaration",
            method="method_definition method_signature abstract_method_signature",
            interface="interface_declaration",
            enum="enum_declaration",
            type="type_alias_declaration",
            namespace="internal_module module",
        ),
        Definition("function", "variable_declarator assignment_expression", having=_FUNCTION_VALUES),
        Definition("class", "variable_declarator assignment_expression", having=("class",)),
        Definition("function", "variable_declarator", _WRAPPED_FUNCTION),
        Definition("method", "pair field_definition public_field_definition", having=_FUNCTION_VALUES),
        Definition("function", "export_statement", rb"export\s+(?P<name>default)", having=_FUNCTION_VALUES),
        Definition("class", "export_statement", rb"export\s+(?P<name>default)", having=("class",)),
        Definition("function", "function_expression", rb"(?:async\s+)?function\s+(?P<name>[\w$]+)"),
        _global("constant", "variable_declarator", rb"(?<=const )(?P<name>[\w$\x80-\xff]++)(?!\s*=\s*require\()"),
        _global("variable", "variable_declarator", rb"(?P<name>[\w$\x80-\xff]++)(?!\s*=\s*require\()"),
        Definition("suite", "call_expression", rb"(?:test\.)?(?:describe|suite|context)" + _TEST_OPTIONS + _TITLE),
        Definition("test", "call_expression", rb"(?:it|test)" + _TEST_OPTIONS + _TITLE),
    ),
    "node nodejs zx",
    bodies=("sequence_expression",),
    decorators=("decorator",),
    wrappers=("export_statement", "lexical_declaration"),
    has_plain_definitions=True,
    has_qualified_names=True,
    scopes=("statement_block", "for_statement", "switch_body"),
    literals=(Literal("template_string template_literal_type string"),),
    check=SyntaxAuthority.GRAMMAR,
    lexicon=lexicons.JAVASCRIPT,
    respellings=respellings.JAVASCRIPT,
    dialect=rb"@(?:no)?flow\b|\bimport type(?:of)? [{\w]|\{% ",
    has_excerpts=True,
)
_TYPESCRIPT = replace(
    _JAVASCRIPT,
    name="TypeScript",
    grammar="typescript",
    files=".ts .mts .cts",
    interpreters="deno bun tsx ts-node",
    respellings=respellings.TYPESCRIPT,
    dialect=None,
)
_C = Language(
    "C",
    "c",
    ".c",
    (
        *_kinds(
            function="function_definition",
            type="type_definition alias_declaration concept_definition",
            macro="preproc_function_def",
            namespace="namespace_definition",
        ),
        Definition("constant", "preproc_def", having=("preproc_arg",), is_global=True),
        Definition("class", "class_specifier", having=("field_declaration_list",)),
        Definition("struct", "struct_specifier", having=("field_declaration_list",)),
        Definition("union", "union_specifier", having=("field_declaration_list",)),
        Definition("enum", "enum_specifier", having=("enumerator_list",)),
        _global("function", "declaration", rb"[^=;{(]*[\w>]\s*\((?!\s*[*^])"),
        Definition("method", "field_declaration", rb"[^=;{(]*(?:[\w>]|operator\W+)\s*\((?!\s*[*^])"),
        Definition("variable", "declaration", having=("init_declarator",), is_global=True),
    ),
    rescues=(
        Definition(
            "function",
            "",
            _AT_THE_MARGIN
            + rb"(?!(?:if|else|for|while|switch|return)\b)(?:[\w:<>,]+[ \t*&]+)*(?P<name>[\w:~]*[a-z]\w*)"
            rb"\s*\((?:[^(){};]|\([^(){};]*\))*+\)[\w\s]*+\{",
        ),
        Definition(
            "class", "", rb"(?P<kind>class|struct) +(?:[A-Z_]+ +)?(?P<name>\w+)(?: final)?\s*(?::[^:;{][^;{]*)?\{"
        ),
        Definition("interface", "", rb"@(?:interface|protocol) +(?P<name>\w++)(?![^\r\n]*;)"),
        Definition("method", "", _AT_THE_MARGIN + rb"[-+] *\([^:;{]*?\)\s*(?P<name>\w+)"),
        Definition("class", "", rb"@implementation +(?P<name>\w+)"),
    ),
    bodies=("comma_expression",),
    decorators=("attribute_declaration", "attribute_specifier"),
    wrappers=("template_declaration",),
    has_qualified_names=True,
    scopes=("compound_statement",),
    literals=(
        Literal("string_literal raw_string_literal"),
        Literal("preproc_arg", unless=rb'(?:[^"]|"(?:[^"\\]|\\.)*+")*+\Z'),
    ),
    check=SyntaxAuthority.PAIRS,
    lexicon=lexicons.C,
    respellings=respellings.C,
    has_preprocessor=True,
    has_excerpts=True,
)
_JSON = Language(
    "JSON",
    "json",
    ".json .geojson .webmanifest .jsonld .har /Pipfile.lock /composer.lock /flake.lock",
    _kinds(key="pair"),
    outline_depth=2,
    check=SyntaxAuthority.JSON,
    lexicon=lexicons.JSON,
    respellings=respellings.JSON,
)
NOTEBOOK = replace(_JSON, name="Jupyter notebook", files=".ipynb")
_SHELL = Language(
    "Shell",
    "bash",
    ".sh .bash .bashrc .bash_profile .bash_aliases /.profile /.envrc /PKGBUILD",
    (
        Definition("function", "function_definition"),
        _global("variable", "variable_assignment", _AT_THE_MARGIN + rb"(?P<name>\w+)=\S*(?<!\\)[ \t]*(?![^\r\n#])"),
    ),
    "sh bash dash ash",
    literals=(
        Literal("string raw_string ansi_c_string translated_string"),
        Literal("heredoc_body heredoc_end", has_own_lines=True),
    ),
    joins_words=True,
    check=SyntaxAuthority.SHELL,
)
_HTML = Language(
    "HTML",
    "html",
    ".html .htm .xhtml",
    (
        Definition("element", "element", rb"(?i)<h[1-6]\b[^>]*>(?:\s*<[^/>]*>)*(?P<name>[^<]+)"),
        Definition("element", "element", rb"""<[^>]*?\sid=["']?(?P<name>[^"'\s>{]+)"""),
        Definition(
            "element",
            "element",
            rb"(?i)<(?P<name>head|body|header|nav|main|section|article|aside|footer|form|table|template)[\s>]",
        ),
        Definition("element", "script_element style_element template_element", rb"<(?P<name>\w+)"),
        Definition("snippet", "snippet_statement", rb"\{#snippet\s+(?P<name>\w+)"),
    ),
    bodies=("text", "raw_text"),
    embeddings=(Embedding("script_element", "raw_text", "a.js"), Embedding("style_element", "raw_text", "a.css")),
    literals=(
        Literal("element", unless=rb"(?i)(?!<(?:pre|textarea)[\s>])"),
        Literal("attribute_backtick_string"),
        Literal("quoted_attribute_value", unless=rb"(?:[^`]|`[^`\r\n]*`)*+\Z"),
        Literal("attribute", unless=rb"(?i)(?!(?:title|placeholder|value|alt|content)=)"),
    ),
)
_CSS = Language(
    "CSS",
    "css",
    ".css .pcss .postcss",
    (
        Definition("keyframes", "keyframes_statement", rb"\S+\s+(?P<name>[\w-]+)"),
        Definition("rule", "rule_set media_statement supports_statement at_rule", _UP_TO_A_BRACE),
    ),
    comments=("comment", "js_comment"),
    literals=(Literal("string_value"),),
    check=SyntaxAuthority.PAIRS,
    lexicon=lexicons.CSS,
    has_excerpts=True,
)
_LISP = Language(
    "Clojure",
    "clojure",
    ".clj .cljs .cljc .edn .bb",
    tuple(
        Definition(kind, "list_lit list function_definition macro_definition special_form", pattern % words)
        for pattern in [rb"\((?:[\w.-]+/|cl-|ert-)?(?:%b)\s+(?:\^(?:\{[^}]*\}|\S+)\s+)*(?P<name>[^\s()\[\]]+)"]
        for kind, words in (
            ("function", b"defn-?|defun|defsubst|defmulti|defmethod|defgeneric"),
            ("macro", b"defmacro"),
            ("test", b"deftest"),
            ("type", b"defrecord|deftype|defprotocol|defstruct|defclass"),
            ("constant", b"def|defonce|defvar|defvar-local|defconst|defcustom|defface"),
        )
    ),
    "bb clojure",
    literals=(Literal("str_lit string regex_lit"),),
    check=SyntaxAuthority.PAIRS,
    lexicon=lexicons.LISP,
)

# The first language that fits a path is taken.
LANGUAGES = (
    PYTHON,
    replace(
        PYTHON,
        name="Starlark",
        files=".bzl .bazel .star /Tiltfile /BUCK",
        definitions=(
            *PYTHON.definitions,
            _global("target", "call", _AT_THE_MARGIN + rb"[\w.]+\(\s*name\s*=\s*" + _TITLE),
        ),
        interpreters="",
    ),
    _JAVASCRIPT,
    replace(
        _TYPESCRIPT,
        name="TypeScript declarations",
        files=".d.ts .d.mts .d.cts",
        interpreters="",
        check=SyntaxAuthority.PAIRS,
    ),
    _TYPESCRIPT,
    replace(
        _TYPESCRIPT,
        name="TSX",
        grammar="tsx",
        files=".tsx",
        interpreters="",
        respellings=respellings.TSX,
    ),
    _C,
    # A header may be C or C++, and the C++ grammar reads both.
    replace(_C, name="C++", grammar="cpp", files=".h .cc .cpp .cxx .c++ .hh .hpp .hxx .h++ .ipp .tpp .inl .ino .cppm"),
    replace(_C, name="CUDA", grammar="cuda", files=".cu .cuh"),
    replace(_C, name="GLSL", grammar="glsl", files=".glsl .vert .frag .geom .comp"),
    replace(
        _C,
        name="Objective-C",
        grammar="objc",
        files=".m .mm",
        definitions=(
            *_C.definitions,
            Definition("interface", "class_interface protocol_declaration", rb"[^@]*@\w+\s+(?P<name>\w+)"),
            Definition("class", "class_implementation", rb"@\w+\s+(?P<name>\w+)"),
            Definition("method", "method_declaration method_definition", rb"[-+]\s*(?:\([^:;{]*?\)\s*)?(?P<name>\w+)"),
        ),
        # MATLAB has the same ending.
        dialect=rb"\A(?![\s\S]*(?:#import|#include|@end))",
    ),
    replace(
        _JSON,
        name="JSON with comments",
        files=".jsonc .code-workspace .code-snippets /tsconfig*.json /jsconfig*.json /.vscode/*.json /.zed/*.json "
        "devcontainer.json /.eslintrc.json /.babelrc /deno.json /bun.lock /biome.json /turbo.json /.swcrc "
        "/appsettings*.json /launchSettings.json /language-configuration.json /api-extractor.json /typedoc.json",
        check=SyntaxAuthority.JSON_WITH_COMMAS,
    ),
    replace(_JSON, name="JSON Lines", files=".jsonl .ndjson", check=SyntaxAuthority.JSON_LINES),
    NOTEBOOK,
    _JSON,
    Language(
        "Rust",
        "rust",
        ".rs",
        (
            *_kinds(
                function="function_item function_signature_item",
                struct="struct_item",
                enum="enum_item",
                union="union_item",
                trait="trait_item",
                module="mod_item",
                type="type_item",
                constant="const_item static_item",
                macro="macro_definition",
                impl="impl_item",
            ),
        ),
        "rust-script",
        comments=_LINE_AND_BLOCK,
        decorators=("attribute_item",),
        has_plain_definitions=True,
        has_qualified_names=True,
        # A backslash at a line's end drops the indentation that follows.
        literals=(
            Literal("raw_string_literal"),
            Literal("string_literal", unless=rb'\w?"(?:[^"\\\r\n]|\\\r?\n|\\.)*+"'),
        ),
        check=SyntaxAuthority.GRAMMAR,
        lexicon=lexicons.RUST,
        respellings=respellings.RUST,
        # Nightly Rust.
        dialect=rb"#!\[feature\(|#\[(?:un)?stable\(|\bmacro \w+ ?[({]",
        has_excerpts=True,
    ),
    Language(
        "Go",
        "go",
        ".go",
        (
            *_kinds(function="function_declaration", type="type_spec type_alias"),
            Definition("method", "method_declaration", rb"func\s*\(\s*(?:\w+\b\s*)??\*?(?P<owner>\w+)\s*[\[)]"),
            _global("method", "method_elem"),
            _global("constant", "const_spec"),
            _global("variable", "var_spec"),
        ),
        has_plain_definitions=True,
        bodies=("statement_list",),
        scopes=("block", "parameter_list"),
        literals=(Literal("raw_string_literal"),),
        check=SyntaxAuthority.GRAMMAR,
        lexicon=lexicons.GO,
        respellings=respellings.GO,
        has_excerpts=True,
    ),
    Language(
        "Java",
        "java",
        ".java",
        (
            *_kinds(
                class_="class_declaration record_declaration",
                interface="interface_declaration annotation_type_declaration",
                enum="enum_declaration",
                method="method_declaration annotation_type_element_declaration",
                constructor="constructor_declaration compact_constructor_declaration",
                constant="constant_declaration",
            ),
            Definition("constant", "field_declaration", rb"[^=;]*\bstatic\s+final\b"),
        ),
        comments=_LINE_AND_BLOCK,
        decorators=("annotation", "marker_annotation"),
        has_plain_definitions=True,
        check=SyntaxAuthority.GRAMMAR,
        lexicon=lexicons.JAVA,
        respellings=respellings.JAVA,
        has_excerpts=True,
    ),
    Language(
        "C#",
        "csharp",
        ".cs .csx",
        (
            *_kinds(
                namespace="namespace_declaration",
                class_="class_declaration record_declaration",
                struct="struct_declaration",
                interface="interface_declaration",
                enum="enum_declaration",
                type="delegate_declaration",
                method="method_declaration destructor_declaration",
                function="local_function_statement",
                constructor="constructor_declaration",
                property="property_declaration event_declaration",
            ),
            Definition(
                "method", "operator_declaration conversion_operator_declaration", rb"[^{]*?(?P<name>operator[^(]*)"
            ),
            Definition("property", "indexer_declaration", rb"[^{]*?(?P<name>this)\s*\["),
            Definition("constant", "field_declaration", rb"[^=;]*\bconst\b" + _AFTER_A_TYPE + b"="),
        ),
        bodies=("file_scoped_namespace_declaration",),
        decorators=("attribute_list",),
        literals=(Literal("verbatim_string_literal interpolated_string_expression", unless=rb'\$+"""'),),
        check=SyntaxAuthority.PAIRS,
        lexicon=lexicons.CSHARP,
        has_preprocessor=True,
        has_excerpts=True,
    ),
    Language(
        "Ruby",
        "ruby",
        ".rb .rake .gemspec .podspec .ru /Gemfile /Rakefile /Vagrantfile /Podfile /Brewfile /Fastfile",
        (
            *_kinds(module="module", class_="class", method="method singleton_method"),
            _global("constant", "assignment", rb"(?P<name>[A-Z]\w*)\s*="),
            Definition("suite", "call", rb"(?:RSpec\.)?(?:describe|context)[ (]+" + _TITLE, ("do_block",)),
            Definition("suite", "call", rb"(?:RSpec\.)?describe[ (]+(?P<name>[\w:]+)", ("do_block",)),
            Definition("test", "call", rb"(?:it|test|specify)[ (]+" + _TITLE, ("do_block",)),
        ),
        "ruby jruby",
        bodies=("body_statement", "block_body", "then"),
        trailers=("heredoc_body",),
        has_plain_definitions=True,
        literals=(
            Literal("string subshell delimited_symbol"),
            Literal("comment", unless=b"#", has_own_lines=True),
            Literal("regex", unless=rb"(?s).*[/})\]!|][a-z]*x[a-z]*\Z"),
            Literal("heredoc_body uninterpreted", has_own_lines=True),
        ),
        check=SyntaxAuthority.GRAMMAR,
    ),
    Language(
        "PHP",
        "php",
        ".php .phtml",
        (
            *_kinds(
                class_="class_declaration",
                interface="interface_declaration",
                trait="trait_declaration",
                enum="enum_declaration",
                function="function_definition",
                method="method_declaration",
            ),
            Definition("namespace", "namespace_definition", having=("compound_statement",)),
            Definition("constant", "const_element", _FIRST_WORD),
        ),
        "php",
        bodies=("text", "text_interpolation"),
        decorators=("attribute_group",),
        has_plain_definitions=True,
        literals=(Literal("string encapsed_string shell_command_expression"),),
        check=SyntaxAuthority.GRAMMAR,
        lexicon=lexicons.PHP,
        respellings=respellings.PHP,
    ),
    Language(
        "Kotlin",
        "kotlin",
        ".kt .kts",
        (
            *_kinds(class_="class_declaration", object="object_declaration", type="type_alias"),
            Definition("object", "companion_object", rb"[^{]*?(?P<name>companion)"),
            Definition("constructor", "secondary_constructor", rb"[^{]*?(?P<name>constructor)"),
            Definition(
                "function",
                "function_declaration",
                rb"(?s).*?\bfun\s+(?:<[^(]*?>\s*)?(?:(?P<owner>\w+)(?:<[^(]*>)?\??\.)?`?(?P<name>(?<=`)[^`]+|\w+)`?\s*\(",
            ),
            Definition("function", "function_declaration"),
            _global(
                "property", "property_declaration", rb"(?s).*?\bva[lr]\s+(?:<[^=]*?>\s*)?(?:[\w<>*?]+\.)*(?P<name>\w+)"
            ),
        ),
        "kotlin",
        bodies=("statements", "import_list"),
        comments=("line_comment", "multiline_comment"),
        decorators=("annotation",),
        trailers=("getter", "setter"),
        has_plain_definitions=True,
        scopes=("statements",),
        literals=(Literal("string_literal", unless_followed_by=rb"\s*\.trim(?:Indent|Margin)\("),),
        check=SyntaxAuthority.PAIRS,
        lexicon=lexicons.KOTLIN,
        has_excerpts=True,
    ),
    Language(
        "Swift",
        "swift",
        ".swift",
        (
            *_kinds(
                class_="class_declaration",
                protocol="protocol_declaration",
                function="function_declaration protocol_function_declaration",
                constructor="init_declaration",
                type="typealias_declaration",
            ),
            Definition("method", "deinit_declaration subscript_declaration", rb"[^{]*?(?P<name>deinit|subscript)"),
            Definition("property", "property_declaration", having=("computed_property",)),
            _global("constant", "property_declaration", _AT_THE_MARGIN + rb"[^=]*?\blet\s+(?P<name>\w+)"),
        ),
        "swift",
        has_qualified_names=True,
        bodies=("statements",),
        comments=("comment", "multiline_comment"),
        decorators=("attribute",),
        check=SyntaxAuthority.PAIRS,
        lexicon=lexicons.SWIFT,
        respellings=respellings.SWIFT,
        has_excerpts=True,
    ),
    Language(
        "Scala",
        "scala",
        ".scala .sc .sbt",
        (
            *_kinds(
                class_="class_definition",
                object="object_definition package_object",
                trait="trait_definition",
                enum="enum_definition",
                function="function_definition function_declaration",
                type="type_definition",
            ),
            _global("constant", "val_definition given_definition", rb"[^=]*?\b(?:val|given)\s+(?P<name>\w+)"),
        ),
        "scala scala-cli",
        bodies=("indented_block", "indented_cases"),
        comments=("comment", "block_comment"),
        decorators=("annotation",),
        scopes=("block", "indented_block", "case_block"),
        literals=(Literal("string interpolated_string", unless_followed_by=rb"\s*\.?stripMargin"),),
        check=SyntaxAuthority.PAIRS,
        lexicon=lexicons.SCALA,
        has_excerpts=True,
    ),
    Language(
        "Groovy",
        "groovy",
        ".groovy .gradle .gvy /Jenkinsfile",
        (
            Definition("class", "", rb"(?:[a-z]+ )*?(?P<kind>class|interface|enum|trait) +(?P<name>[A-Z]\w*)"),
            Definition(
                "function",
                "",
                rb"(?!new |return |else |throw |assert )(?:[\w.\[\]]+(?:<[^()\r\n]*>)? +)+[\"']?"
                rb"(?P<name>\w+|(?<=[\"'])[^\"'\r\n]+)[\"']?\([^(){};]*\)\s*(?:throws [\w, .]+)?\{",
            ),
            Definition("block", "", _AT_THE_MARGIN + rb"(?:task +)?(?!try|else|do\b)(?P<name>[\w.]+) *\{"),
            Definition("stage", "", rb"stage *\(\s*" + _TITLE),
        ),
        "groovy",
        comments=_LINE_AND_BLOCK,
        annotations=rb"@\w",
        literals=(Literal("string", unless_followed_by=rb"\s*\.strip(?:Indent|Margin)\("),),
        check=SyntaxAuthority.PAIRS,
        lexicon=lexicons.GROOVY,
    ),
    Language(
        "Dart",
        "dart",
        ".dart",
        (
            *_kinds(class_="class_definition", enum="enum_declaration", extension="extension_declaration"),
            Definition("mixin", "mixin_declaration", rb"[^{]*?mixin\s+(?P<name>\w+)"),
            Definition("type", "type_alias", rb"typedef\s+(?:\w+\s+)?(?P<name>\w+)"),
            Definition(
                "constructor",
                "constructor_signature constant_constructor_signature factory_constructor_signature "
                "redirecting_factory_constructor_signature",
                rb"(?:const\s+|factory\s+)*(?P<name>[\w.]+)",
            ),
            Definition("method", "operator_signature", rb"[^(]*?(?P<name>operator[^(]*)"),
            Definition("method", "getter_signature setter_signature"),
            Definition("function", "function_signature"),
            _global("constant", "static_final_declaration", _FIRST_WORD),
        ),
        "dart",
        has_qualified_names=True,
        comments=("comment", "documentation_comment"),
        decorators=("annotation", "marker_annotation"),
        leaders=(
            "const_builtin",
            "final_builtin",
            "inferred_type",
            "type_identifier",
            "type_arguments",
            "nullable_type",
        ),
        trailers=("function_body", "selector"),
        wrappers=("method_signature", "declaration"),
        scopes=("function_body",),
        literals=(Literal("string_literal"),),
        check=SyntaxAuthority.PAIRS,
        lexicon=lexicons.DART,
        has_excerpts=True,
    ),
    Language(
        "Zig",
        "zig",
        ".zig .zon",
        (
            Definition("function", "Decl", rb"""(?:[\w"]+\s+)*?fn\s+(?P<name>\w+)"""),
            Definition(
                "struct", "Decl", rb"const\s+(?P<name>\w+)\s*=\s*(?:packed |extern )?(?P<kind>struct|enum|union)\b"
            ),
            _global("constant", "Decl", rb"(?:\w+\s+)*?(?:const|var)\s+(?P<name>\w++)(?!\s*=\s*@import)"),
            Definition("test", "TestDecl", rb'test\s+"?(?P<name>(?<=")[^"]+|\w+)'),
        ),
        comments=("line_comment", "doc_comment", "container_doc_comment"),
        leaders=("pub",),
        check=SyntaxAuthority.PAIRS,
        lexicon=lexicons.ZIG,
        has_excerpts=True,
    ),
    Language(
        "Solidity",
        "solidity",
        ".sol",
        (
            *_kinds(
                contract="contract_declaration library_declaration",
                interface="interface_declaration",
                struct="struct_declaration",
                enum="enum_declaration",
                event="event_definition",
                error="error_declaration",
                function="function_definition modifier_definition",
                constant="constant_variable_declaration",
                variable="state_variable_declaration",
            ),
            Definition("constructor", "constructor_definition", _FIRST_WORD),
            Definition("function", "fallback_receive_definition", _FIRST_WORD),
        ),
        check=SyntaxAuthority.PAIRS,
        lexicon=lexicons.C_LIKE,
        has_excerpts=True,
    ),
    Language(
        "Lua",
        "lua",
        ".lua .rockspec",
        (
            Definition("function", "function_declaration"),
            Definition("function", "assignment_statement", rb"(?P<name>[\w.]+)\s*=\s*function\b"),
            Definition("function", "field", having=("function_definition",)),
            _global("variable", "variable_declaration", rb"local\s+(?P<name>\w+)\s*=(?!\s*(?:require|function)\b)"),
            Definition("suite", "function_call", rb"describe\(\s*" + _TITLE),
            Definition("test", "function_call", rb"it\(\s*" + _TITLE),
        ),
        "lua luajit",
        has_qualified_names=True,
        bodies=("block",),
        scopes=("block",),
        literals=(Literal("string"),),
        check=SyntaxAuthority.GRAMMAR,
        respellings=respellings.LUA,
    ),
    Language(
        "Elixir",
        "elixir",
        ".ex .exs",
        (
            Definition("module", "call", rb"def(?:module|protocol|impl)[ (]+(?P<name>[\w.]+)"),
            Definition("function", "call", rb"def(?:p|delegate|guardp?|np?)?[ (]+(?P<name>\w+[?!]?)"),
            Definition("macro", "call", rb"defmacrop?[ (]+(?P<name>\w+[?!]?)"),
            Definition("type", "unary_operator", rb"@(?:typep?|opaque)\s+(?P<name>\w+)"),
            Definition("suite", "call", rb"describe[ (]+" + _TITLE),
            Definition("test", "call", rb"test[ (]+" + _TITLE),
        ),
        "elixir",
        bodies=("body",),
        annotations=rb"@(?:doc|typedoc|spec|impl|tag|deprecated)\b",
        literals=(Literal("string charlist sigil", unless=rb"""(?:~\w+)?(?:\"""|''')|~[wW]"""),),
        check=SyntaxAuthority.GRAMMAR,
    ),
    Language(
        "Erlang",
        "erlang",
        ".erl .hrl .escript",
        (
            Definition("function", "fun_decl", rb"'?(?P<name>\w+)"),
            Definition("record", "record_decl"),
            Definition("type", "type_alias opaque", rb"-\w+[ (]+(?P<name>\w+)"),
            Definition("macro", "pp_define", rb"-define\s*\(\s*(?P<name>\w+)"),
        ),
        "escript",
        bodies=("clause_body",),
        annotations=rb"-(?:spec|doc)\b",
        clauses=("fun_decl",),
        literals=(Literal("string", unless=rb'(?:~\w?)?"""'),),
    ),
    Language(
        "Haskell",
        "haskell",
        ".hs",
        (
            _global("function", "signature function bind", rb"(?P<name>[a-z_][\w']*|\([^\w\s]+\))"),
            *_kinds(type="data_type newtype type_synomym type_family", class_="class"),
            Definition(
                "instance", "instance", rb"instance\s+(?:[^=\r\n]*=>\s*)?(?P<name>[^\r\n]*?)\s*(?:where\b|[\r\n]|\Z)"
            ),
        ),
        "runghc runhaskell",
        bodies=("declarations", "imports", "class_declarations", "instance_declarations", "local_binds"),
        comments=("comment", "haddock"),
        clauses=("signature", "function", "bind"),
        scopes=("match", "local_binds"),
        ends_by_indentation=True,
        literals=(Literal("quasiquote"),),
    ),
    Language(
        "OCaml",
        "ocaml",
        ".ml",
        (
            Definition(
                "function", "let_binding", _FIRST_WORD, ("parameter", "fun_expression", "function_expression"), True
            ),
            _global("constant", "let_binding", rb"(?P<name>_*[A-Za-z]\w*)"),
            *_kinds(type="type_binding"),
            Definition("class", "class_binding", rb"(?:virtual\s+)?(?:\[[^\]]*\]\s*)?(?P<name>\w+)"),
            Definition("method", "method_definition", rb"method!?(?:\s+private|\s+virtual)*\s+(?P<name>\w+)"),
            Definition("module", "module_binding", _FIRST_WORD),
            Definition("interface", "module_type_definition", rb"module\s+type\s+(?P<name>\w+)"),
        ),
        "ocaml",
        leaders=("and",),
        scopes=("let_expression",),
        literals=(Literal("quoted_string"), Literal("string", unless=rb'"(?:[^"\\\r\n]|\\\r?\n|\\.)*+"')),
    ),
    _LISP,
    replace(
        _LISP, name="Emacs Lisp", grammar="elisp", files=".el /.emacs", interpreters="", check=SyntaxAuthority.NOBODY
    ),
    Language(
        "Julia",
        "julia",
        ".jl",
        (
            Definition("module", "module_definition"),
            Definition(
                "struct", "struct_definition abstract_definition", rb"(?:\w+\s+)?(?:struct|type)\s+(?P<name>\w+)"
            ),
            Definition("function", "function_definition macro_definition", rb"\w+\s+(?P<name>[^\s({]+)"),
            _global("function", "assignment", rb"(?P<name>[\w.!\x80-\xff]+)\("),
            _global("constant", "const_statement", rb"const\s+(?P<name>\w+)"),
        ),
        "julia",
        has_qualified_names=True,
        bodies=("block",),
        comments=_LINE_AND_BLOCK,
        literals=(Literal("string_literal", unless=b'"""'), Literal("prefixed_string_literal")),
    ),
    Language(
        "R",
        "r",
        ".r /.Rprofile",
        (
            Definition(
                "function",
                "binary_operator argument",
                rb"[`\"]?(?P<name>[^\s`\"<=(]+)[`\"]?\s*[<=]",
                ("function_definition",),
            ),
            _global("variable", "binary_operator", _AT_THE_MARGIN + rb"(?P<name>[\w.]+)\s*<-"),
            Definition("test", "call", rb"test_that\(\s*" + _TITLE),
        ),
        "Rscript",
        literals=(Literal("string"),),
        check=SyntaxAuthority.PAIRS,
        lexicon=lexicons.R,
    ),
    Language(
        "Fortran",
        "fortran",
        ".f90 .f95 .f03 .f08",
        (
            Definition("module", "module program", rb"\s*\w+\s+(?P<name>\w+)"),
            Definition("function", "function subroutine", rb"(?i)[^!\r\n]*?\b(?:function|subroutine)\s+(?P<name>\w+)"),
            Definition("type", "derived_type_definition", rb"(?i)\s*type(?:[^\r\n]*::)?\s*(?P<name>\w+)"),
        ),
    ),
    Language(
        "Perl",
        "perl",
        ".pl .pm .t",
        _kinds(
            module="package_statement",
            class_="class_statement",
            function="subroutine_declaration_statement",
            method="method_declaration_statement",
        ),
        "perl",
        comments=("comment", "pod"),
        trailers=("heredoc_content",),
        literals=(
            Literal("string_literal interpolated_string_literal"),
            Literal("heredoc_content pod data_section eof_marker", has_own_lines=True),
        ),
    ),
    Language(
        "GDScript",
        "gdscript",
        ".gd",
        (
            *_kinds(
                function="function_definition",
                class_="class_definition",
                enum="enum_definition",
                signal="signal_statement",
            ),
            Definition("constructor", "constructor_definition", rb"func\s+(?P<name>\w+)"),
            _global("constant", "const_statement"),
        ),
        bodies=("body", "class_body", "match_body"),
        literals=(Literal("string"),),
    ),
    Language(
        "Tcl",
        "tcl",
        ".tcl .tk",
        (
            Definition("function", "", rb"(?:proc|method) +(?:::)?(?:(?P<owner>\S+)::)?(?P<name>\S+) "),
            Definition("namespace", "", rb"namespace +eval +(?:::)?(?P<name>\S+)"),
        ),
        "tclsh wish expect",
        literals=(Literal("quoted_word"),),
        lexicon=lexicons.TCL,
    ),
    _SHELL,
    replace(
        _SHELL,
        name="Zsh and Ksh",
        files=".zsh .ksh .bats /.zshrc /.zshenv /.zprofile",
        interpreters="zsh ksh mksh bats",
        check=SyntaxAuthority.NOBODY,
    ),
    Language(
        "Fish",
        "fish",
        ".fish",
        _kinds(function="function_definition"),
        "fish",
        literals=(Literal("double_quote_string single_quote_string"),),
    ),
    Language(
        "PowerShell",
        "powershell",
        ".ps1 .psm1 .psd1",
        (
            Definition("function", "function_statement", rb"\w+\s+(?:\w+:)?(?P<name>[\w.-]+)"),
            Definition("class", "class_statement", rb"(?is).*?class\s+(?P<name>\w+)"),
            Definition("enum", "enum_statement", rb"(?is).*?enum\s+(?P<name>\w+)"),
            Definition("method", "class_method_definition", _AFTER_A_TYPE + rb"\("),
        ),
        "pwsh powershell",
        bodies=("statement_list", "script_block", "script_block_body", "hash_literal_body", "switch_clauses"),
        literals=(Literal("string_literal"),),
    ),
    Language(
        "SQL",
        "sql",
        ".sql .psql .ddl",
        (
            Definition(
                "table",
                "",
                rb"(?i:create\s+(?:definer\s*=\s*\S+\s+|algorithm\s*=\s*\w+\s+|\w+\s+){0,6}?"
                rb"(?P<kind>table|view|index|function|procedure|proc|trigger|type|schema|sequence|domain|policy"
                rb"|aggregate|package|event(?!\s+trigger)|rule|synonym)\s+(?:body\s+|concurrently\s+)?+"
                rb"(?:if\s+not\s+exists\s+)?+(?:/\*.*?\*/\s*)?(?!on\b)"
                rb"(?:%b\.+)*%b)" % (_SQL_NAME % b"owner", _SQL_NAME % b"name"),
            ),
        ),
        comments=("comment", "marginalia"),
        literals=(Literal("literal"),),
        lexicon=lexicons.SQL,
        other_lexicon=(rb"(?im)^(?:delimiter\s|/\*!\d)|\bengine ?= ?(?:innodb|myisam)", lexicons.MYSQL),
    ),
    _HTML,
    replace(_HTML, name="Vue", grammar="vue", files=".vue", checks_embedded=True),
    replace(_HTML, name="Svelte", grammar="svelte", files=".svelte", checks_embedded=True),
    replace(
        _HTML,
        name="Astro",
        grammar="astro",
        files=".astro",
        checks_embedded=True,
        embeddings=(
            Embedding("frontmatter", "frontmatter_js_block", "a.ts"),
            Embedding("script_element", "raw_text", "a.ts"),
            Embedding("style_element", "raw_text", "a.css"),
        ),
    ),
    Language(
        "XML",
        "xml",
        ".xml .svg .xsd .xsl .xslt .plist .csproj .fsproj .vbproj .vcxproj .props .targets .xaml .resx .storyboard "
        ".xib .nuspec .wsdl .rss .xlf",
        (
            Definition(
                "element", "element", rb"""<[^>]*?\s(?:\w+:)?(?:id|name|key|Name|Include)=["'](?P<name>[^"']+)"""
            ),
            Definition("element", "element", rb"<(?P<name>[^\s/>]+)"),
        ),
        bodies=("content", "CharData", "prolog"),
        comments=("Comment",),
        outline_depth=3,
        literals=(
            Literal("CDSect"),
            Literal("element", unless=rb"""(?!<(?:pre|programlisting)[\s>]|<[^>]*xml:space=["']preserve)"""),
        ),
        check=SyntaxAuthority.XML,
        dialect=rb"<%|\{%",
    ),
    _CSS,
    replace(
        _CSS,
        name="SCSS",
        grammar="scss",
        files=".scss",
        definitions=(
            Definition("mixin", "", rb"@(?P<kind>mixin|function)\s+(?P<name>[\w-]+)"),
            Definition("variable", "", _AT_THE_MARGIN + rb"(?P<name>\$[\w-]+)\s*:"),
            *_CSS.definitions,
        ),
        lexicon=lexicons.SCSS,
    ),
    replace(
        _CSS,
        name="Less",
        grammar="scss",
        files=".less",
        definitions=(Definition("rule", "", rb"(?P<name>[^\s{}/*](?:[^{};\r\n]|@\{[\w-]+\})*?)\s*(?<!@)\{"),),
        lexicon=lexicons.SCSS,
    ),
    Language(
        "YAML",
        "yaml",
        ".yaml .yml /.clang-format /.clang-tidy /CITATION.cff",
        _kinds(key="block_mapping_pair"),
        bodies=("block_mapping", "block_sequence"),
        outline_depth=2,
        check=SyntaxAuthority.GRAMMAR,
        dialect=rb"""(?m)^[^"'#\n]*?(?:(?<!\$)\{\{|\{%|<%)""",
        excuses=respellings.YAML,
        countable_endings=32_767,
        has_excerpts=True,
    ),
    Language(
        "TOML",
        "toml",
        ".toml /Cargo.lock /Pipfile /poetry.lock /uv.lock",
        _kinds(table="table table_array_element", key="pair"),
        outline_depth=1,
        table_header=b"[",
        literals=(Literal("string", unless=rb'"""(?:[^"\\\r\n]|\\[ \t]*\r?\n|\\.)*+"""'),),
        check=SyntaxAuthority.TOML,
        lexicon=lexicons.TOML,
    ),
    Language(
        "INI",
        "ini",
        ".ini .cfg .editorconfig .gitconfig .gitmodules .service .desktop /.flake8 /.pylintrc /.coveragerc",
        (Definition("section", "", rb"\[(?P<name>[^\r\n]+)\][ \t]*(?![^\r\n;#])", level=1),),
    ),
    Language(
        "Terraform and HCL",
        "hcl",
        ".tf .tfvars .hcl .tofu .nomad",
        (
            Definition("resource", "block", rb"resource" + _HCL_LABEL % b"owner" + _HCL_LABEL % b"name"),
            Definition("data", "block", rb"data" + _HCL_LABEL % b"owner" + _HCL_LABEL % b"name", prefix=b"data"),
            Definition("variable", "block", rb"variable" + _HCL_LABEL % b"name", prefix=b"var"),
            Definition("block", "block", rb"(?P<kind>(?P<owner>output|module|provider))" + _HCL_LABEL % b"name"),
            Definition("locals", "block", rb"(?P<name>locals)\s*\{"),
            Definition("key", "attribute", rb"(?P<name>[\w-]+)", inside="locals", prefix=b"local"),
            Definition("block", "block", rb'(?:[\w"-]+\s+)*"?(?P<name>[^\s"{]+)"?\s*\{'),
            _global("key", "attribute", _AT_THE_MARGIN + rb"(?P<name>[\w-]+)"),
        ),
        bodies=("body",),
        outline_depth=2,
        literals=(Literal("heredoc_template", unless=b"<<-"),),
        check=SyntaxAuthority.PAIRS,
        lexicon=lexicons.HCL,
    ),
    Language(
        "Nix",
        "nix",
        ".nix",
        (Definition("key", "binding", rb"(?P<name>[^=\s]+)"),),
        bodies=("binding_set",),
        outline_depth=2,
        literals=(Literal("string_expression"),),
        check=SyntaxAuthority.GRAMMAR,
    ),
    Language(
        "Protocol Buffers",
        "proto",
        ".proto",
        (
            Definition("message", "message enum service oneof", _SECOND_WORD),
            Definition("method", "rpc", rb"rpc\s+(?P<name>\w+)"),
        ),
        check=SyntaxAuthority.PAIRS,
        lexicon=lexicons.C_LIKE,
    ),
    Language(
        "Thrift",
        "thrift",
        ".thrift",
        (
            Definition(
                "struct",
                "struct_definition union_definition enum_definition exception_definition service_definition",
                _SECOND_WORD,
            ),
            Definition("method", "function_definition", _AFTER_A_TYPE + rb"\("),
            Definition("constant", "const_definition", _AFTER_A_TYPE + b"="),
        ),
        check=SyntaxAuthority.PAIRS,
        lexicon=lexicons.THRIFT,
    ),
    Language(
        "GraphQL",
        "graphql",
        ".graphql .gql .graphqls",
        (
            *_kinds(
                type="object_type_definition input_object_type_definition union_type_definition "
                "scalar_type_definition object_type_extension",
                interface="interface_type_definition",
                enum="enum_type_definition",
                field="field_definition",
            ),
            Definition("query", "operation_definition fragment_definition", _SECOND_WORD),
        ),
        bodies=("document",),
        decorators=("description",),
        check=SyntaxAuthority.PAIRS,
        lexicon=lexicons.GRAPHQL,
    ),
    Language(
        "Prisma",
        "prisma",
        ".prisma",
        (Definition("model", "", rb"(?P<kind>model|enum|type|view|datasource|generator) +(?P<name>\w+) *\{"),),
        comments=("comment", "document_comment"),
        check=SyntaxAuthority.PAIRS,
        lexicon=lexicons.C_LIKE,
    ),
    Language(
        "CMake",
        "cmake",
        ".cmake /CMakeLists.txt",
        (
            Definition("function", "function_def macro_def", rb"\w+\s*\(\s*(?P<name>[^\s)]+)"),
            Definition(
                "target", "normal_command", rb"(?i)add_(?:library|executable|custom_target)\s*\(\s*(?P<name>[^\s)]+)"
            ),
        ),
        bodies=("body", "argument_list"),
        comments=("line_comment", "bracket_comment"),
        literals=(Literal("quoted_argument bracket_argument"),),
    ),
    Language(
        "Markdown",
        "markdown",
        ".md .markdown .mdx",
        (
            *(Definition("heading", "atx_heading", having=(f"atx_h{n}_marker",), level=n) for n in range(1, 7)),
            *(Definition("heading", "setext_heading", having=(f"setext_h{n}_underline",), level=n) for n in (1, 2)),
        ),
        has_plain_definitions=True,
        bodies=("section", "list"),
        # The `>` or indentation that continues a quote or a list is given to the block before it.
        comments=("block_continuation",),
    ),
    Language(
        "reStructuredText",
        "rst",
        ".rst .rest",
        (Definition("heading", "section", level=BY_STYLE),),
        bodies=("body",),
        can_reuse_trees=False,
    ),
    Language(
        "LaTeX",
        "latex",
        ".tex .ltx",
        (
            Definition(
                "heading",
                "part chapter section subsection subsubsection paragraph",
                rb"\\\w+\*?\s*(?:\[[^\]]*\])?\{(?P<name>(?:[^{}]|\{[^{}]*\})*)",
            ),
        ),
        bodies=("text",),
        comments=_LINE_AND_BLOCK,
        literals=(Literal("verbatim_environment listing_environment minted_environment"),),
    ),
    Language(
        "Dockerfile",
        "dockerfile",
        ".dockerfile /Dockerfile /Dockerfile.* /Containerfile",
        (
            Definition(
                "stage", "", rb"(?:FROM|from(?!.* import )) +(?:--\S+ +)*(?:\S+ +(?i:AS) +)?(?P<name>\S+)", level=1
            ),
        ),
        literals=(Literal("heredoc_block", has_own_lines=True),),
        joins_words=True,
        lexicon=lexicons.DOCKERFILE,
    ),
    Language(
        "Make",
        "make",
        ".mk .mak /Makefile /GNUmakefile /Makefile.*",
        (
            Definition("target", "", rb"(?<![^\r\n])(?<!\\\n)(?!\.[A-Z_]+\s*:|#)(?P<name>[^\s:=][^:=\r\n]*):(?!:?=)"),
            Definition("macro", "define_directive"),
            Definition("variable", "variable_assignment", rb"(?P<name>[\w.-]+)\s*[:?]*="),
        ),
        "make",
        bodies=("recipe",),
        ends_by_indentation=True,
        literals=(Literal("define_directive"),),
    ),
)
