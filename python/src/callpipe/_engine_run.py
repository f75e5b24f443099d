"""Runs the engine once, and exchanges a request and its rows with it."""

import contextlib
import json
import logging
import os
import subprocess
import sys
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from decimal import Decimal
from typing import IO, Any

from callpipe import _launcher, _wire
from callpipe._frames import Frame, Received

_CHUNK_ROWS = 10_000
_LOG = logging.getLogger("callpipe")


class EngineRun:
    """Each stream has a thread of its own, so Ctrl-C, which reaches only the main thread, cannot tear a row apart."""

    def __init__(self, shows_progress: bool) -> None:
        self.received: defaultdict[str, Received] = defaultdict(Received)
        self.outcome: dict[str, Any] = {}
        self.printed = b""
        self.notes: list[str] = []
        self.errors: list[str] = []
        self.was_interrupted = False
        self.exit_code = 0
        self._shows_progress = shows_progress
        self._progress_width = 0

    def execute(
        self, words: list[str], arguments: dict[str, Any], frame: Frame | None, stop: threading.Event | None
    ) -> None:
        request = [words, _wire.encode_composite(arguments)]
        java_options = f"-Dcallpipe.heartbeatMillis=1000 {os.environ.get('JAVA_OPTS', '')}"
        pipe = subprocess.PIPE
        # In a session of its own, the engine gets one signal from us for each Ctrl-C, and none from the terminal.
        with (
            subprocess.Popen(
                _launcher.command("--python-bridge"),
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                env={**os.environ, "JAVA_OPTS": java_options},
                start_new_session=True,
            ) as process,
            ThreadPoolExecutor(3) as threads,
        ):
            assert process.stdin and process.stdout and process.stderr
            tasks = [
                threads.submit(_send, process.stdin, request, frame),
                threads.submit(_read_lines, process, process.stdout, self._on_output),
                threads.submit(_read_lines, process, process.stderr, self._on_event),
            ]
            interruption: BaseException | None = None
            while not all(task.done() for task in tasks):
                try:
                    wait(tasks, timeout=0.1)
                    if stop is not None and stop.is_set():
                        stop = None
                        process.terminate()
                except BaseException as error:
                    interruption = error
                    process.terminate()
        self._show_progress("")
        self.exit_code = process.returncode
        self.was_interrupted = isinstance(interruption, KeyboardInterrupt)
        if interruption is not None and not self.was_interrupted:
            raise interruption
        for task in tasks:
            task.result()

    def _on_output(self, line: bytes) -> None:
        if not line.startswith(b'["'):
            self.printed += line
        elif line.endswith(b"\n"):
            if line.startswith(b'["outcome"'):
                _, self.outcome = json.loads(line, parse_float=Decimal)
            else:
                channel, content, *columns = json.loads(line)
                self.received[channel].add(content, columns)

    def _on_event(self, line: bytes) -> None:
        text = line.decode(errors="replace").rstrip()
        event = json.loads(text) if text.startswith('{"time"') else {"event": "error", "message": text}
        kind, message = event["event"], event["message"]
        if kind == "progress":
            self._show_progress(message + (f" ({event['percent']}%)" if "percent" in event else ""))
        elif kind in ("error", "trace"):
            self.errors.append(message)
        elif kind == "note":
            self.notes.append(message)
            self._show_progress("")
            _LOG.warning("%s", message)
        else:
            _LOG.info("%s%s", f"row {event['row']}: " if "row" in event else "", message)

    def _show_progress(self, text: str) -> None:
        """A notebook understands a carriage return, but not a terminal's other controls."""
        if self._shows_progress and (text or self._progress_width):
            print(f"\r{text:{self._progress_width}}", end="" if text else "\r", file=sys.stderr, flush=True)
            self._progress_width = len(text)


def _read_lines(process: "subprocess.Popen[bytes]", stream: IO[bytes], handle: Callable[[bytes], None]) -> None:
    try:
        for line in stream:
            handle(line)
    except BaseException:
        # The engine must not go on committing rows that nobody receives.
        process.terminate()
        stream.close()
        raise


def _send(stream: IO[bytes], request: Iterable[Any], frame: Frame | None) -> None:
    # The engine stops reading when a run ends early.
    with contextlib.suppress(BrokenPipeError), stream:
        for messages in (request, () if frame is None else _row_messages(frame)):
            for message in messages:
                stream.write(json.dumps(message, separators=(",", ":")).encode() + b"\n")
                stream.flush()


def _row_messages(frame: Frame) -> Iterator[list[Any]]:
    columns = list(frame.columns.values())
    yield [frame.count, list(frame.columns), [_wire.kind_of(values) or "TEXT" for values in columns]]
    for start in range(0, frame.count, _CHUNK_ROWS):
        end = min(start + _CHUNK_ROWS, frame.count)
        yield [end - start, *(_wire.encode(values[start:end]) for values in columns)]
