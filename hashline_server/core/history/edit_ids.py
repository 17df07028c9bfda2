"""An edit's id and time, as callers see them."""

from datetime import UTC, datetime


def public_id(edit_id: int) -> str:
    return f"e{edit_id:x}"


def private_id(public: str) -> int | None:
    digits = public.removeprefix("e")
    return int(digits, 16) if 0 < len(digits) < 16 and not digits.strip("0123456789abcdef") else None


def iso_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
