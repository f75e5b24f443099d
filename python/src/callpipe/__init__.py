"""Calls a stored procedure, a function or an SQL script for every row of a frame or a file."""

from callpipe._commands import call, describe, run, script, select
from callpipe._results import Account, CallpipeError, Effect, RejectCause, Result, Stopped, Sum, Summary

__all__ = [
    "Account",
    "CallpipeError",
    "Effect",
    "RejectCause",
    "Result",
    "Stopped",
    "Sum",
    "Summary",
    "call",
    "describe",
    "run",
    "script",
    "select",
]
