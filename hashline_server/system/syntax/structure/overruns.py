"""Where a grammar, with no error to show for it, lets a construct run on into what follows."""

import re
from itertools import pairwise

from tree_sitter import Node

from hashline_server.system.syntax.trees.nodes import Source

VOID_TAG = re.compile(rb"(?i)<(?:area|base|br|col|embed|hr|img|input|link|meta|source|track|wbr)[\s/>]")
SHELL_CHAINS = ("pipeline", "list", "redirected_statement", "negated_command")
UNESCAPED_NEWLINE = re.compile(rb"(?<!\\)(?<!\\\r)\n")


def real_end_of(source: Source, node: Node) -> int:
    is_unclosed = node.type == "element" and node.child_count > 1 and node.children[-1].type != "end_tag"
    if is_unclosed and source.language.embeddings and VOID_TAG.match(source.text.data, node.start_byte):
        return node.children[0].end_byte
    if source.language.grammar == "bash" and (end := _end_of_command_line(source, node)):
        return end
    return source.end_of(node)


def _end_of_command_line(source: Source, node: Node) -> int | None:
    """After a long pipeline, a command with a redirection is taken for more arguments."""
    pending = [node]
    while pending:
        node = pending.pop()
        if node.type in SHELL_CHAINS:
            pending += reversed(node.children)
        elif node.type == "command":
            for word, following in pairwise(child for child in node.children if child.type != "comment"):
                start = source.next_visible(following.start_byte) or following.start_byte
                if UNESCAPED_NEWLINE.search(source.text.data, word.end_byte, start):
                    return word.end_byte
    return None
