"""Where a grammar, with no error to show for it, gives a construct the wrong end."""

import re
from itertools import pairwise

from tree_sitter import Node

from hashline_server.syntax.trees.nodes import Source

VOID_TAG = re.compile(rb"(?i)<(area|base|br|col|embed|hr|img|input|link|meta|source|track|wbr)[\s/>]")
SHELL_CHAINS = ("pipeline", "list", "redirected_statement", "negated_command")
UNESCAPED_NEWLINE = re.compile(rb"(?<!\\)(?<!\\\r)\n")


def real_end_of(source: Source, node: Node) -> int:
    if node.type == "element" and source.language.embeddings and (end := _end_of_void_element(source, node)):
        return end
    if source.language.grammar == "bash" and (end := _end_of_command_line(source, node)):
        return end
    return source.end_of(node)


def _end_of_void_element(source: Source, node: Node) -> int | None:
    """It is given the text that follows it. A component such as `<Link>` is taken for one, and loses its content."""
    tag, name = node.children[0], VOID_TAG.match(source.text.data, node.start_byte)
    if not name or tag.type != "start_tag" or node.children[-1].type == "end_tag":
        return None
    closer = b"</%b>" % name[1]
    closed_at = source.text.data.find(closer, tag.end_byte) if name[1].istitle() else -1
    return tag.end_byte if closed_at < 0 else closed_at + len(closer)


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
