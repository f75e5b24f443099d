"""What a run returns or raises."""

from dataclasses import dataclass, field, fields
from datetime import timedelta
from decimal import Decimal
from typing import Any, Generic, TypeVar

Rows = TypeVar("Rows")


@dataclass(frozen=True)
class Account:
    """What has become of the input's rows. `rows` and `not_run` are None if the input was not read to its end."""

    rows: int | None = None
    done: int = 0
    rejected: int = 0
    skipped: int = 0
    not_run: int | None = None
    in_doubt: int = 0
    kept_from_step: int = 0
    without_output: int = 0


@dataclass(frozen=True)
class RejectCause:
    """The rejects whose messages differ only in their values, with the message of the first."""

    code: str
    message: str
    count: int
    first_row: int
    file: str | None


@dataclass(frozen=True)
class Sum:
    """The exact totals of an input field. `not_numbers` counts the values that are in no total."""

    read: Decimal
    done: Decimal
    rejected: Decimal
    skipped: Decimal
    not_run: Decimal | None
    not_numbers: int


@dataclass(frozen=True)
class Effect:
    """The numbers of rows that a dry run would change in one table."""

    table: str
    inserted: int
    updated: int
    deleted: int


@dataclass(frozen=True)
class Summary:
    """What a run committed. The account, the causes and the sums also cover the runs that it resumes or retries."""

    rows_read: int = 0
    rows_written: int = 0
    rows_rejected: int = 0
    rows_rejected_earlier: int = 0
    rows_skipped: int = 0
    round_trips: int = 0
    commits: int = 0
    duration: timedelta = timedelta()
    account: Account = field(default_factory=Account)
    reject_causes: list[RejectCause] = field(default_factory=list)
    sums: dict[str, Sum] = field(default_factory=dict)
    effects: list[Effect] | None = None
    effects_are_upper_bounds: bool | None = None
    effects_uncounted_tables: list[str] | None = None
    runs: list[dict[str, Any]] = field(default_factory=list)


def summary_of(stats: dict[str, Any]) -> Summary:
    """Converts the statistics that the engine sends, which are empty if it was killed."""
    if not stats:
        return Summary()
    members: dict[str, Any] = {member.name: stats.get(member.name) for member in fields(Summary)} | {
        "duration": timedelta(microseconds=stats["module_duration"] // 1000),
        "account": Account(**stats["account"]),
        "reject_causes": [RejectCause(**cause) for cause in stats["reject_causes"]],
        "sums": {name: _sum_of(totals) for name, totals in stats["sums"].items()},
        "effects": None if stats["effects"] is None else [Effect(**table) for table in stats["effects"]],
    }
    return Summary(**members)


def _sum_of(totals: dict[str, Any]) -> Sum:
    return Sum(
        read=Decimal(totals["read"]),
        done=Decimal(totals["done"]),
        rejected=Decimal(totals["rejected"]),
        skipped=Decimal(totals["skipped"]),
        not_run=None if totals["not_run"] is None else Decimal(totals["not_run"]),
        not_numbers=totals["not_numbers"],
    )


@dataclass(frozen=True)
class Result(Generic[Rows]):
    """The committed rows, in frames of the input's kind, unless they went to a file or a table."""

    rows: Rows
    rejects: Rows
    no_result: Rows
    summary: Summary
    notes: list[str]


class _EndedEarly(BaseException):
    """Says how far a run got before it failed or was stopped.

    Attributes:
        result: What was committed before the run ended.
        code: The kind of error, such as "database_error" or "unknown_routine".
        row: The number of the input row that failed, counted from 1, or None if no row caused the error.
        next_row: The from_row with which to resume, or None if the outcome of some rows is unknown.
        sqlstate: The SQLSTATE of the error, or None if it has none.
    """

    result: Result[Any]
    code: str
    row: int | None
    next_row: int | None
    sqlstate: str | None


class CallpipeError(_EndedEarly, Exception):
    """The run was refused, or it failed."""


class Stopped(_EndedEarly, KeyboardInterrupt):
    """The run was stopped. This is a KeyboardInterrupt, so that `except Exception` does not swallow Ctrl-C."""
