"""What a path is at one moment. Every case has a name, so that unknown is never taken for absent."""

from dataclasses import dataclass

# Why a path's state is unknown, as `notKept` says it.
TOO_LARGE, TOO_MANY = "too large", "too many"
UNKNOWN_BEFORE = "its text before was not known"
IGNORED, PROTECTED = "git ignores it", "protected"
SECRET_COPY = "protected until a secret's lines are taken out of it, or the setting `allow` lists it"
REPOSITORY = "a repository"
UNREADABLE = "it could not be read"
SPECIAL = "not a regular file"
ODD_NAME = "its name is not UTF-8"
FORGOTTEN = "forgotten"


@dataclass(frozen=True, slots=True)
class Absent:
    pass


@dataclass(frozen=True, slots=True)
class Regular:
    raw: bytes
    mode: int


@dataclass(frozen=True, slots=True)
class Link:
    target: bytes


@dataclass(frozen=True, slots=True)
class Folder:
    mode: int


@dataclass(frozen=True, slots=True)
class Unknown:
    """Something may be there, and it cannot be brought back."""

    reason: str


State = Absent | Regular | Link | Folder | Unknown
