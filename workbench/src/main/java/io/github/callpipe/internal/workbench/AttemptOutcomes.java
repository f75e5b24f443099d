package io.github.callpipe.internal.workbench;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.Remedy;
import io.github.callpipe.internal.message.Secrets;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.workbench.AttemptOutcome.AttemptEndState;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** Builds the message and the buttons that the page shows when an attempt ends. */
final class AttemptOutcomes {
    private AttemptOutcomes() {}

    /** @param unknown how many calls were cut off in a routine that commits by itself, and are not among the rejects */
    static AttemptOutcome done(RunState run, long unknown) {
        String counts = Words.count(run.totalRows - unknown, "row") + " done"
                + (run.rejectCount == 0
                        ? "."
                        : ", of which " + number(run.rejectCount) + " failed and "
                                + (run.rejectCount == 1 ? "is" : "are") + " rejected.")
                + (run.rowsWithoutCall == 0
                        ? ""
                        : " " + PageWording.OF_FILE.name("when") + " held for "
                                + number(run.totalRows - run.rowsWithoutCall) + ", and no call was made for the other "
                                + number(run.rowsWithoutCall) + ".");
        if (run.isDryRun) {
            return new AttemptOutcome(
                    AttemptEndState.DONE, "Dry run, rolled back" + (run.fileName == null ? "." : ": " + counts));
        }
        if (unknown > 0) {
            String rows = run.fileName == null
                    ? "The outcome of the call"
                    : "Committed: " + counts + " The outcome of " + Words.count(unknown, "more row");
            return new AttemptOutcome(
                    AttemptEndState.FAILED,
                    rows
                            + " is unknown, since the routine commits by itself and was cut off. Look in the database for that work.");
        }
        return new AttemptOutcome(
                AttemptEndState.DONE, run.fileName == null ? "The call is committed." : "Committed: " + counts);
    }

    private static String number(long count) {
        return String.format(Locale.ROOT, "%,d", count);
    }

    static AttemptOutcome afterServerKill(RunState run) {
        String message = "The server stopped during this run. "
                + (run.mayHaveLaterCalls
                        ? "Its results so far are committed, and more rows may be. Resuming finds out which, and runs only the rest."
                        : run.rowsDone > 0 ? "No further row has run." : "Nothing is committed.");
        return new AttemptOutcome(
                AttemptEndState.STOPPED, message, new ResumeOption(ResumeOption.ResumeKind.RESUME, "Resume"));
    }

    /** Returns whether the engine got as far as running rows. */
    static boolean hasReachedRows(CallpipeException error) {
        return !error.isRefused() && error.code() != CallpipeException.Code.CANNOT_START;
    }

    static AttemptOutcome of(CallpipeException error, RunState run) {
        boolean isFile = run.fileName != null;
        boolean isInUse = error.code() == CallpipeException.Code.PROGRESS_IN_USE;
        String message = isInUse
                ? "The database is still at work on this run. Try again in a moment."
                : Secrets.hide(error.message().in(isFile ? PageWording.OF_FILE : PageWording.OF_FORM));
        boolean mayHaveWork = run.hasBegun && (run.mayHaveLaterCalls || run.rowsDone > 0);
        if (!hasReachedRows(error)) {
            message += mayHaveWork ? "\nNo further row has run." : "\nNothing has been run.";
        }
        boolean mayPass = hasReachedRows(error)
                ? !run.isDryRun
                        && (isFile || run.mayHaveLaterCalls)
                        && error.code() != CallpipeException.Code.CANNOT_UNDO
                : !error.isRefused()
                        || isInUse
                        || (mayHaveWork && error.code() != CallpipeException.Code.PROGRESS_MISMATCH);
        List<ResumeOption> offers = new ArrayList<>();
        if (mayPass) {
            offers.add(new ResumeOption(ResumeOption.ResumeKind.RESUME, resumeLabel(error, run)));
        }
        if (mayPass && isFile && !run.request.texts("commit").contains("end") && couldRejectRow(error)) {
            offers.add(new ResumeOption(ResumeOption.ResumeKind.REJECT, "Reject failing rows, and resume"));
        }
        return new AttemptOutcome(
                error.isStopped()
                        ? AttemptEndState.STOPPED
                        : error.isRefused() && !run.mayHaveLaterCalls
                                ? AttemptEndState.REFUSED
                                : AttemptEndState.FAILED,
                message,
                offers,
                null);
    }

    private static String resumeLabel(CallpipeException error, RunState run) {
        if (run.mayHaveLaterCalls) {
            return "Find out, and resume";
        } else if (error.row() > 0 && !error.isStopped()) {
            return error.nextRow() > error.row() ? "Resume after that row" : "Try that row again, and resume";
        }
        return run.fileName == null ? "Try again" : "Resume";
    }

    private static boolean couldRejectRow(CallpipeException error) {
        return error.remedies().stream()
                .anyMatch(remedy ->
                        remedy.action() == Remedy.Action.SET && remedy.setting().equals("rejects"));
    }
}
