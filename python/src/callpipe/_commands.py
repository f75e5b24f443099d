"""The commands as functions. Their keyword arguments are the command's flags, with underscores for hyphens."""

import json
import os
import sys
import threading
from collections.abc import Iterator, Mapping
from datetime import timedelta
from typing import Any

from callpipe._engine_run import EngineRun
from callpipe._frames import Dicts, Frame
from callpipe._results import CallpipeError, Result, Stopped, summary_of
from callpipe._wire import plain_column

_EXIT_CODES_OF_FINISHED_RUNS = (0, 3)
_EXIT_CODES_OF_STOPPED_RUNS = (130, 143, -15)


def call(rows: Any, routine: str, **options: Any) -> Result[Any]:
    """Calls a procedure or a function for each row, or once if `rows` is None.

    Args:
        rows: A pandas or Polars frame, an Arrow table, an iterable of dicts, or the path of a file or a folder.
        routine: The routine's name, such as "api.quote".
        options: The command's flags, such as `db=URL`, `rejects=True` and `dry_run=True`. Besides those, `progress`
            turns the progress line on or off, and `stop` takes a `threading.Event` that stops the run once it is set.

    Raises:
        CallpipeError: The run was refused or failed. Its `result` holds what was committed.
        Stopped: The run was stopped. Its `result` holds what was committed.
    """
    return _run_job("call", [routine], rows, **options)


def select(rows: Any, sql: str, **options: Any) -> Result[Any]:
    """Works like `call`, but runs a query for each row, in which `:name` stands for the row's field."""
    return _run_job("select", [sql], rows, **options)


def script(rows: Any, sql: str | None = None, **options: Any) -> Result[Any]:
    """Works like `call`, but runs an SQL script for each row. Instead of `sql`, you can pass `file` or `sql_field`."""
    return _run_job("script", [], rows, sql=sql, **options)


def run(rows: Any, job: str | os.PathLike[str], **options: Any) -> Result[Any]:
    """Works like `call`, but runs a job file. If `rows` is None, the job reads its own input."""
    return _run_job("run", [os.fspath(job)], rows, **options)


def describe(routine: str, **options: Any) -> list[dict[str, Any]]:
    """Returns the parameters and the results of each overload of a routine, as `callpipe describe --json` does."""
    engine = EngineRun(shows_progress=False)
    engine.execute(["describe", "--json", *_flags(options), "--", routine], {}, None, None)
    _finish(engine, Dicts([]))
    return list(json.loads(engine.printed))


def _run_job(
    command: str,
    operands: list[str],
    rows: Any,
    /,
    *,
    arg: Mapping[str | int, Any] | None = None,
    progress: bool | None = None,
    stop: threading.Event | None = None,
    **options: Any,
) -> Result[Any]:
    frame = None if rows is None or _is_path(rows) else _frame_of(rows)
    options |= {"in": rows if frame is None else "-", "log": "json"}
    for name in ("rejects", "no_result_out"):
        if isinstance(options.get(name), bool):
            options[name] = "-" if options[name] else None
    (arguments,) = plain_column([arg or {}])
    is_watched = sys.stderr.isatty() or "ipykernel" in sys.modules
    engine = EngineRun(is_watched if progress is None else progress)
    engine.execute([command, *_flags(options), "--", *operands], arguments, frame, stop)
    return _finish(engine, frame or Dicts([]))


def _is_path(rows: Any) -> bool:
    paths = rows if isinstance(rows, list) and rows else [rows]
    return all(isinstance(path, str | os.PathLike) for path in paths)


def _frame_of(rows: Any) -> Frame:
    """A library is imported only if the rows come from it, so that none of them has to be installed."""
    libraries = {base.__module__.partition(".")[0] for base in type(rows).__mro__}
    if "pandas" in libraries and hasattr(rows, "columns"):
        from callpipe._pandas import PandasFrame

        return PandasFrame(rows)
    if "polars" in libraries and hasattr(rows, "lazy"):
        from callpipe._polars import PolarsFrame

        return PolarsFrame(rows)
    if "pyarrow" in libraries and hasattr(rows, "column_names"):
        from callpipe._arrow import ArrowFrame

        return ArrowFrame(rows)
    return Dicts(rows)


def _flags(options: Mapping[str, Any]) -> Iterator[str]:
    for name, value in options.items():
        if name.endswith("db") and value is not None:
            values = [_url_text(value)]
        elif isinstance(value, Mapping):
            values = [f"{key}={_flag_text(member)}" for key, member in value.items()]
        else:
            values = list(value) if isinstance(value, list | tuple) else [] if value is None else [value]
        for one in values:
            yield f"--{name.rstrip('_').replace('_', '-')}={_flag_text(one)}"


def _url_text(db: Any) -> str:
    """SQLAlchemy's engines have a URL, and its URLs hide their password from str()."""
    url = getattr(db, "url", db)
    return str(url.render_as_string(hide_password=False) if hasattr(url, "render_as_string") else url)


def _flag_text(value: Any) -> str:
    if isinstance(value, timedelta):
        return f"{value.total_seconds():f}"
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    return str(value).lower() if isinstance(value, bool) else str(value)


def _finish(engine: EngineRun, frame: Frame) -> Result[Any]:
    """Returns the run's result, or raises the error that carries it."""
    outcome = engine.outcome
    result = Result(
        rows=frame.output(engine.received["out"]),
        rejects=frame.output(engine.received["rejects"]),
        no_result=frame.output(engine.received["no-result-out"]),
        summary=summary_of(outcome),
        notes=engine.notes,
    )
    is_finished = engine.exit_code in _EXIT_CODES_OF_FINISHED_RUNS
    if is_finished and not engine.was_interrupted:
        return result
    is_stopped = engine.was_interrupted or engine.exit_code in _EXIT_CODES_OF_STOPPED_RUNS
    unexplained = (
        "The run had just finished when it was stopped."
        if is_finished
        else f"The engine ended with code {engine.exit_code}, and did not say what was committed."
    )
    error = (Stopped if is_stopped else CallpipeError)("\n".join(engine.errors) or unexplained)
    error.result = result
    error.code = outcome.get("code", "stopped" if is_stopped else "unexpected")
    error.row = outcome.get("row") or None
    error.next_row = outcome.get("next_row") or None
    error.sqlstate = outcome.get("error_code")
    raise error
