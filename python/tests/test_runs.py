"""Tests how runs begin and end."""

import os
import re
import signal
import subprocess
import sys
import threading
import time
from decimal import Decimal
from pathlib import Path

import pandas
import pytest
import sqlalchemy
from conftest import CHECKOUT, PASSWORD, Postgres

import callpipe

ROWS = [{"n": n} for n in range(1, 6)]


def test_a_failure_says_what_was_committed_and_a_checkpoint_resumes_after_it(postgres: Postgres) -> None:
    with pytest.raises(callpipe.CallpipeError, match="rejects=True") as caught:
        callpipe.call(ROWS, "put", db=postgres.url, checkpoint="load")
    error = caught.value
    assert (error.code, error.row, error.next_row, error.sqlstate) == ("database_error", 3, 3, "45001")
    assert error.result.rows == [{"n": 1, "twice": 2}, {"n": 2, "twice": 4}]
    assert error.result.summary.rows_written == 2

    postgres.sql("DELETE FROM refused")
    resumed = callpipe.call(ROWS, "put", db=postgres.url, checkpoint="load")
    assert [row["twice"] for row in resumed.rows] == [2, 4, 6, 8, 10]
    assert postgres.sql("SELECT n FROM t") == ["1", "2", "3", "4", "5"]


def test_rows_that_are_rolled_back_are_not_returned(postgres: Postgres) -> None:
    with pytest.raises(callpipe.CallpipeError) as caught:
        callpipe.call(ROWS, "put", db=postgres.url, commit="end")
    assert caught.value.result.rows == postgres.sql("SELECT n FROM t") == []


def test_ctrl_c_returns_exactly_the_committed_rows(postgres: Postgres) -> None:
    postgres.sql(
        "CREATE PROCEDURE slow(n int) LANGUAGE sql AS 'INSERT INTO t SELECT n FROM pg_sleep((n > 20)::int * 600)'"
    )
    command_lines = []

    def interrupt() -> None:
        while postgres.sql("SELECT count(*) FROM t") != ["20"]:
            time.sleep(0.05)
        command_lines.extend(
            subprocess.check_output(["ps", "-ww", "-o", "args=", "--ppid", str(os.getpid())], text=True).splitlines()
        )
        os.kill(os.getpid(), signal.SIGINT)

    # A shell starts a background job with SIGINT ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(callpipe.Stopped) as caught:
        callpipe.call([{"n": n} for n in range(1, 50_000)], "slow", db=postgres.url)
    assert [str(row["n"]) for row in caught.value.result.rows] == postgres.sql("SELECT n FROM t")
    assert caught.value.next_row == 21
    (engine,) = (line for line in command_lines if "--python-bridge" in line)
    assert "w0rd" not in engine


def test_a_long_run_shows_its_progress(postgres: Postgres, capsys: pytest.CaptureFixture[str]) -> None:
    callpipe.select(ROWS, "SELECT :n::int AS m FROM pg_sleep(0.4)", db=postgres.url, progress=True)
    assert re.search(r"\r\d rows? so far", capsys.readouterr().err)


def test_a_url_of_sqlalchemy_is_taken_and_its_password_never_shows(postgres: Postgres) -> None:
    url = sqlalchemy.URL.create("postgresql+psycopg", "app", PASSWORD, "127.0.0.1", postgres.port, "postgres")
    assert callpipe.describe("put", db=url)[0]["name"] == "public.put"
    with pytest.raises(callpipe.CallpipeError) as caught:
        callpipe.call(ROWS, "put", db=url.set(password="wr0ng"))
    assert caught.value.code == "cannot_start"
    assert "wr0ng" not in str(caught.value)


def test_files_scripts_and_jobs(postgres: Postgres) -> None:
    Path("in.csv").write_text("n\n007\n")
    Path("put.sql").write_text("INSERT INTO t VALUES (:n)")
    Path("job.yaml").write_text("in: in.csv\nsteps:\n  - call: put\n")
    assert callpipe.script(Path("in.csv"), file="put.sql", db=postgres.url).rows[0]["inserted"] == 1
    assert callpipe.run([{"n": 4}], "job.yaml", db=postgres.url).rows == [{"n": 4, "twice": 8}]
    assert callpipe.run(None, "job.yaml", db=postgres.url, out="out.csv").rows == []
    assert Path("out.csv").read_text() == "n,twice\n007,14\n"
    assert postgres.sql("SELECT n FROM t") == ["7", "4", "7"]


def test_an_empty_frame_still_gets_the_columns_of_the_results(postgres: Postgres) -> None:
    result = callpipe.call(pandas.DataFrame(ROWS).head(0), "put", db=postgres.url, rejects=True)
    assert result.rows.dtypes.astype(str).to_dict() == {"n": "int64", "twice": "Int64"}
    assert "error_message" in result.rejects.columns


def test_bad_input_is_refused_before_any_row_runs(postgres: Postgres) -> None:
    with pytest.raises(TypeError, match="Column 'x'.*A set is no database value"):
        callpipe.call([*ROWS, {"n": 6, "x": {1}}], "put", db=postgres.url)
    with pytest.raises(UnicodeEncodeError):
        callpipe.call([{"n": 1, "x": ["\ud800"]}], "put", db=postgres.url)
    with pytest.raises(callpipe.CallpipeError, match="Did you mean --dry-run"):
        callpipe.call(ROWS, "put", db=postgres.url, dryrun=True)
    assert postgres.sql("SELECT n FROM t") == []


def test_the_summary_has_exact_sums_and_the_effects_of_a_dry_run(postgres: Postgres) -> None:
    postgres.sql("CREATE TABLE paid (amount numeric CHECK (amount > 0))")
    rows = [{"amount": Decimal(text)} for text in ("0.10", "-1", "12345678901234567890.20")]
    summary = callpipe.script(
        rows, "INSERT INTO paid VALUES (:amount)", db=postgres.url, rejects=True, sum="amount", dry_run=True
    ).summary
    assert summary.account == callpipe.Account(rows=3, done=2, rejected=1, not_run=0)
    assert summary.sums["amount"].done == Decimal("12345678901234567890.30")
    assert summary.effects == [callpipe.Effect("paid", inserted=2, updated=0, deleted=0)]


def test_the_command_runs_the_main_job_of_the_readme() -> None:
    main_job = re.search(r"(?m)^\$ \./callpipe (.*)", (CHECKOUT / "README.md").read_text())
    command = [Path(sys.executable).with_name("callpipe"), *main_job.group(1).split()]
    ended = subprocess.run(command, capture_output=True, text=True)
    assert ended.returncode == 3
    assert "5 rows read, 4 written, 1 rejected" in ended.stderr
