"""The options that are passed on to `git commit`: those of the message and signature, and none that picks files."""

import os

from hashline_server.core.git_commands.options import COMMIT_OPTIONAL_VALUES, COMMIT_VALUES, Arguments, Option, split
from hashline_server.protocol.codes import Code
from hashline_server.protocol.refusal import Refusal

NAMING_FILES = ("-F", "--file", "-t", "--template")
ALLOWED = {
    *COMMIT_VALUES,
    *COMMIT_OPTIONAL_VALUES,
    *("-s", "--signoff", "--no-signoff", "--gpg-sign", "--no-gpg-sign", "--reset-author", "--allow-empty-message"),
    *("-e", "--edit", "--no-edit", "-n", "--no-verify", "--verify", "--status", "--no-status", "--untracked-files"),
    *("-q", "--quiet", "-v", "--verbose", "--dry-run"),
} - {"--pathspec-from-file"}


def checked(words: list[str]) -> Arguments:
    """Splits the words that are meant for git. Raises Refusal for one that would change what is committed."""
    arguments = split(words, COMMIT_VALUES, COMMIT_OPTIONAL_VALUES)
    barred = [option.name for option in arguments.options if option.name not in ALLOWED]
    if barred := [*barred, *arguments.operands, *arguments.paths]:
        rule = "It makes a new commit of that work and nothing else, so it takes no paths, -a or --amend."
        raise Refusal(Code.E_BAD_SHAPE, f"`hashline commit` does not pass on `{barred[0]}`. {rule}")
    if lacking := [name for name, value in arguments.options if value is None and name in COMMIT_VALUES]:
        raise Refusal(Code.E_BAD_SHAPE, f"`{lacking[0]}` needs a value.")
    return arguments


def words_for(arguments: Arguments) -> list[str]:
    """Gives the options as words again, for a git that runs in another folder."""
    return [word for option in arguments.options for word in _words_of(option)]


def hooks_before_the_commit(arguments: Arguments) -> list[str]:
    """Returns the names of the hooks that git runs before it commits, given `--no-verify` or not."""
    choices = [option.name for option in arguments.options if option.name in ("-n", "--no-verify", "--verify")]
    verifies = not choices or choices[-1] == "--verify"
    return ["pre-commit", "prepare-commit-msg", "commit-msg"] if verifies else ["prepare-commit-msg"]


def _words_of(option: Option) -> list[str]:
    """Returns one option as words, with any file that it names made absolute."""
    name, value = option
    if value is None:
        return [name]
    if name in NAMING_FILES and value != "-":
        value = os.path.abspath(value)
    if name.startswith("--"):
        return [f"{name}={value}"]
    return [name + value] if name in COMMIT_OPTIONAL_VALUES else [name, value]
