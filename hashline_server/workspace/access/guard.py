"""Which files a model may not read, or may not change, and how much of each the store may keep.

| The file is                                  | Read | Changed | The store keeps     |
|----------------------------------------------|------|---------|---------------------|
| a secret, or listed in a `.hashlineignore`   | no   | no      | nothing             |
| a control, by which a host grants rights     | yes  | no      | its text            |
| ignored now or once, or a backup of that     | yes  | yes     | its lines' hashes   |

A pattern is relative to the file's own worktree, so `.codex/worktrees/a/src/x.py` is an ordinary file there.
A rule holds under each of a file's names: `link.txt -> .env` is as secret as `.env`. So is `.env.bak`.
"""

import os
from collections.abc import Mapping, Sequence
from functools import lru_cache

from hashline_server.core import messages
from hashline_server.hosts.rules import NO_RULES, Rule, Rules
from hashline_server.system.files import path_info
from hashline_server.system.files.patterns import Patterns
from hashline_server.system.files.repositories import (
    Repositories,
    folders_above,
    is_linked_worktree,
    version_control_folder_of,
)
from hashline_server.system.files.spelling import real_path
from hashline_server.system.files.symlinks import names_through
from hashline_server.system.files.tree import Tree
from hashline_server.system.settings import Settings
from hashline_server.workspace.access.once_ignored import OnceIgnored
from hashline_server.workspace.access.other_names import hard_links_of, originals_of, symlinks_in
from hashline_server.workspace.access.protected_names import CONTROLS, KEY_BYTES, PRIVATE_KEY, SECRET_PLACES, SECRETS
from hashline_server.workspace.access.roots import EVERYWHERE, is_under
from hashline_server.workspace.access.secret_copies import SecretCopies

IGNORE_FILE = ".hashlineignore"
KEY_RULE = "the rule for private keys"
COPY_RULE = (
    "the rule for a secret that a command has copied or moved"
    " (until the secret's lines are taken out of it, or the user lists it in the setting `allow`)"
)

_HOME = real_path(os.path.expanduser("~"))


class Guard:
    """Applies the rules on protected files. It remembers what it finds, so each call needs a new one.

    `roots` stand in for a worktree where there is none. `copies` are the files into which a command has copied a
    secret, and `once_ignored` those that a command has taken out from under an ignore rule.
    """

    def __init__(
        self,
        settings: Settings,
        roots: list[str],
        host_rules: Rules = NO_RULES,
        copies: SecretCopies | None = None,
        once_ignored: OnceIgnored | None = None,
    ) -> None:
        self._protected, self._allowed = _compiled(settings.protect), _compiled(settings.allow)
        self._roots, self.host_rules = roots, host_rules
        self._repositories, self._copies = Repositories(), copies
        self._once_ignored = once_ignored
        self.pinned_once_ignored: frozenset[str] | None = None
        self._symlinks: dict[str, dict[str, str]] = {}
        self._secrets: dict[str, str | None] = {}

    def require_call_allowed(self, changes_files: bool) -> None:
        """Raises Refusal if the host's rules bar such a call, whatever its paths are. A change shows lines too."""
        if refusal := (changes_files and self.host_rules.no_changes) or self.host_rules.no_reads:
            raise refusal

    def require_readable(self, path: str, name: str) -> None:
        """Raises Refusal for a secret. `path` is absolute, and `name` is how the caller wrote it."""
        if rule := self.secret_rule(path):
            raise messages.secret(name, rule)

    def require_changeable(self, path: str, name: str) -> None:
        """Raises Refusal for a secret, a control, or a file that the host's rules lock."""
        self.require_readable(path, name)
        if rule := self._under_any_name(path, self._control_rule):
            raise messages.control(name, rule)
        if rule := self._host_rule(path, self.host_rules.unchangeable):
            raise messages.locked_by_host(name, rule)

    def require_no_key(self, path: str, name: str, content: bytes) -> None:
        """Raises Refusal if this content of a file is a private key."""
        if self.is_key(path, content):
            raise messages.secret(name, KEY_RULE)

    def secret_rule_for_text(self, path: str, text: bytes) -> str | None:
        """Returns the rule that makes an editor's text of a file a secret, whatever the disk has, or None."""
        if self.is_key(path, text):
            return KEY_RULE
        is_copy = self._copies is not None and self._copies.has_lines_in(path, text)
        return COPY_RULE if is_copy and not self.is_allowed(path) else None

    def is_key(self, path: str, content: bytes) -> bool:
        """Tells whether this content is a private key, in a file that the setting `allow` does not cover."""
        return PRIVATE_KEY.match(content, 0, KEY_BYTES) is not None and not self.is_allowed(path)

    def is_key_file(self, path: str) -> bool:
        return self.is_key(path, path_info.first_bytes(path, KEY_BYTES))

    def secret_rule(self, path: str) -> str | None:
        """Returns the rule that makes a path a secret, in words for a refusal, or None if it may be read."""
        if path not in self._secrets:
            own_rule = self._under_any_name(path, self._secret_rule) or self._backup_rule(path)
            self._secrets[path] = own_rule or self._host_rule(path, self.host_rules.unreadable)
        return self._secrets[path]

    def is_control(self, path: str) -> bool:
        """Tells whether a file grants rights to a host's agents, or belongs to version control."""
        return bool(self._under_any_name(path, self._control_rule) or version_control_folder_of(path))

    def worktree_of(self, folder: str) -> str | None:
        return self._repositories.worktree_of(folder)

    def is_ignored(self, path: str, is_folder: bool = False) -> bool:
        """Tells whether this path, or one of which it is a backup by its name, is ignored by git or once was."""
        names = [path, *originals_of(path, self._top_of(path) or os.path.dirname(path))]
        return any(self._repositories.is_ignored(name, is_folder) or self._was_ignored(name) for name in names)

    def is_ignored_by_git(self, path: str) -> bool:
        return self._repositories.is_ignored(path)

    def pin(self, tree: Tree) -> Mapping[str, bytes]:
        """Reads a tree's ignore rules now, so that this guard keeps to them whatever changes. Returns their files."""
        files = [
            f"{folder}/{name}"
            for folder, listing in tree.listings.items()
            for name in (".gitignore", IGNORE_FILE)
            if name in listing.names
        ]
        rules = self._repositories.pin(tree.top, tree.listings.keys(), files)
        self.secret_rule(f"{tree.top}/{IGNORE_FILE}")  # Reads the files above the tree, and the links in it.
        self.pin_once_ignored(tree.top)
        return rules

    def pin_once_ignored(self, worktree: str) -> frozenset[str]:
        """Returns the worktree's files that git once ignored. This guard keeps to them, even when they have gone."""
        self.pinned_once_ignored = self._once_ignored.all_in(worktree) if self._once_ignored else frozenset()
        return self.pinned_once_ignored

    def _was_ignored(self, path: str) -> bool:
        if self.pinned_once_ignored is not None:
            return path in self.pinned_once_ignored
        worktree = self.worktree_of(os.path.dirname(path))
        return bool(worktree and self._once_ignored and self._once_ignored.has(worktree, path))

    def _under_any_name(self, path: str, rule_for: Rule) -> str | None:
        """Returns the first rule that `rule_for` finds for any name of a file, unless the setting `allow` lifts it."""
        for name in self._names_of(path):
            if (rule := rule_for(name)) and not any(map(self.is_allowed, (name, path))):
                return rule
        return None

    def _host_rule(self, path: str, rules: Sequence[Rule]) -> str | None:
        """Returns the first of a host's rules that covers any name of a file. Our setting `allow` lifts none."""
        names = self._names_of(path) if rules else []
        return next(filter(None, (rule(name) for rule in rules for name in names)), None)

    def _names_of(self, path: str) -> list[str]:
        """Returns the path itself, its names through well-known symlinks, and its hard links in the project."""
        top = self._top_of(path) or os.path.dirname(path)
        if top not in self._symlinks:
            self._symlinks[top] = symlinks_in(top)
        return [*names_through(self._symlinks[top], path), *hard_links_of(path, top)]

    def _secret_rule(self, path: str) -> str | None:
        """Returns the rule that makes this one name a secret: a copy, a built-in, `protect` or a `.hashlineignore`."""
        if self._copies is not None and path in self._copies:
            return COPY_RULE
        if pattern := self._built_in_secret(path):
            return f"the built-in rule `{pattern}`"
        if pattern := self._match(self._protected, path):
            return f"`{pattern}` in the setting `protect`"
        worktree = self._repositories.worktree_of(os.path.dirname(path)) or ""
        for folder in folders_above(path):
            if patterns := self._repositories.patterns(f"{folder}/{IGNORE_FILE}", fold_case=True):
                # A linked worktree inside a project mirrors it, so the project's patterns start at the worktree.
                is_above_worktree = len(folder) < len(worktree)
                base = worktree if is_above_worktree and is_linked_worktree(worktree) else folder
                if pattern := patterns.hides(path[len(base) + 1 :]):
                    return f"`{pattern}` in {folder}/{IGNORE_FILE}"
        return None

    def _backup_rule(self, path: str) -> str | None:
        """Returns the rule of the secret of which this file is a backup by its name, as `.env.bak` is."""
        for original in originals_of(path, self._top_of(path) or os.path.dirname(path)):
            if (rule := self._under_any_name(original, self._secret_rule)) and not self.is_allowed(path):
                return f"{rule}, as a backup"
        return None

    def _built_in_secret(self, path: str) -> str | None:
        """Returns the built-in pattern that makes a path a secret, or None.

        A project's own name does not count, since a project may be called `dev.env`.
        """
        whole = self._with_own_folder(path)
        if not (pattern := SECRETS.match(whole)):
            return None
        # The outermost, since a folder of secrets may be a repository too.
        projects = [*self._roots, *map(self._repositories.worktree_of, folders_above(path))]
        tops = [top for top in filter(None, projects) if top not in (EVERYWHERE, _HOME) and is_under(path, top)]
        if not tops:
            return pattern
        return SECRETS.match(path[len(min(tops, key=len)) + 1 :]) or SECRET_PLACES.match(whole)

    def _control_rule(self, path: str) -> str | None:
        """Returns the built-in rule that makes this one name a control, or None."""
        pattern = CONTROLS.match(self._with_own_folder(path))
        return pattern and f"the built-in rule `{pattern}`"

    def is_allowed(self, path: str) -> bool:
        return self._match(self._allowed, path) is not None

    def _match(self, patterns: Patterns, path: str) -> str | None:
        """Returns the pattern of a setting that matches the path, taken from the top of its project.

        With neither a worktree nor a root, as when an editor asks, each folder above the path is tried as the top.
        """
        if not patterns:
            return None
        tops = [top] if (top := self._top_of(path)) else folders_above(path)
        return next(filter(None, (patterns.match(path[len(top) + 1 :]) for top in tops)), None)

    def _top_of(self, path: str) -> str | None:
        """Returns the top folder of a file's project: its worktree, or else the root that holds it."""
        worktree = self._repositories.worktree_of(os.path.dirname(path))
        if worktree == _HOME:  # A repository of dotfiles is no project's worktree.
            worktree = None
        return worktree or next((root.rstrip("/") for root in self._roots if is_under(path, root)), None)

    def _with_own_folder(self, path: str) -> str:
        """Returns the path from its worktree's name on, since `~/.claude` may be a repository itself."""
        worktree = self._repositories.worktree_of(os.path.dirname(path)) or "/"
        return path[len(os.path.dirname(worktree)) :].lstrip("/")


@lru_cache(8)
def _compiled(patterns: tuple[str, ...]) -> Patterns:
    return Patterns(patterns, fold_case=True)
