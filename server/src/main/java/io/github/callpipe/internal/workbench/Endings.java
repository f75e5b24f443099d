package io.github.callpipe.internal.workbench;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.Remedy;
import io.github.callpipe.internal.shared.Secrets;
import io.github.callpipe.internal.shared.Words;
import io.github.callpipe.internal.workbench.Pause.State;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** Builds the message and the buttons that the page shows when an attempt ends. */
final class Endings {
    private Endings() {}

    /** @param unknown how many calls were cut off in a routine that commits by itself, and are not among the rejects */
static Pause done(RunState run, long unknown) {
String counts = Words.count(run.total - unknown, "row") + " done"
                + (run.rejects == 0
                        ? "."
                        : ", of which " + number(run.rejects) + " failed and " + (run.rejects == 1 ? "is" : "are") + " rejected.")
                + (run.withoutCall == 0
                        ? ""
                        : " " + PageWording.OF_FILE.name("when") + " held for " + number(run.total - run.withoutCall)
                                + ", and no call was made for the other " + number(run.withoutCall) + ".");
        if (run.isDry()) {
            return new Pause(State.DONE, "Dry run, rolled back" + (run.fileName == null ? "." : ": " + counts));
        }
        if (unknown > 0) {
String rows = run.fileName == null ? "The outcome of the call" : "Committed: " + counts + " The outcome of " + Words.count(unknown, "more row");
return new Pause(State.FAILED, rows + " is unknown, since the routine commits by itself and was cut off. Look in the database for that work.");
}
return new Pause(State.DONE, run.fileName == null ? "The call is committed." : "Committed: " + counts);
    }

    private static String number(long count) {
        return String.format(Locale.ROOT, "%,d", count);
    }

    static Pause ofKill(RunState run) {
        String message = "The server stopped during this run. "
                + (run.mayBeFurther
                        ? "Its results so far are committed, and more rows may be. Resuming finds out which, and runs only the rest."
                        : run.rowsDone > 0 ? "No further row has run." : "Nothing is committed.");
        return new Pause(State.STOPPED, message, new Offer(Offer.Kind.RESUME, "Resume"));
    }

    /** Returns whether the engine got as far as running rows. */
    static boolean hasRun(CallpipeException error) {
        return !error.isRefused() && error.code() != CallpipeException.Code.CANNOT_START;
    }

    static Pause of(CallpipeException error, RunState run) {
        boolean isFile = run.fileName != null;
        boolean isInUse = error.code() == CallpipeException.Code.PROGRESS_IN_USE;
        String message = isInUse
                ? "The database is still at work on this run. Try again in a moment."
                : Secrets.hide(error.message().in(isFile ? PageWording.OF_FILE : PageWording.OF_FORM));
        if (!hasRun(error)) {
            message += run.hasBegun && (run.mayBeFurther || run.rowsDone > 0)
                    ? "\nNo further row has run."
                    : "\nNothing has been run.";
        }
        boolean mayPass = hasRun(error)
                ? !run.isDry() && (isFile || run.mayBeFurther) && error.code() != CallpipeException.Code.CANNOT_UNDO
                : !error.isRefused() || isInUse;
        List<Offer> offers = new ArrayList<>();
        if (mayPass) {
            offers.add(new Offer(Offer.Kind.RESUME, resumeLabel(error, run)));
        }
        if (mayPass && isFile && !run.request.texts("commit").contains("end") && couldBeSetAside(error)) {
            offers.add(new Offer(Offer.Kind.REJECT, "Reject failing rows, and resume"));
        }
        return new Pause(
                error.isStopped()
                        ? State.STOPPED
                        : error.isRefused() && !run.mayBeFurther ? State.REFUSED : State.FAILED,
                message,
                offers,
                null);
    }

    private static String resumeLabel(CallpipeException error, RunState run) {
        if (run.mayBeFurther) {
            return "Find out, and resume";
        } else if (error.row() > 0 && !error.isStopped()) {
            return error.nextRow() > error.row() ? "Resume after that row" : "Try that row again, and resume";
        }
        return run.fileName == null ? "Try again" : "Resume";
    }

    private static boolean couldBeSetAside(CallpipeException error) {
        return error.remedies().stream()
                .anyMatch(remedy ->
                        remedy.action() == Remedy.Action.SET && remedy.setting().equals("rejects"));
    }
}
