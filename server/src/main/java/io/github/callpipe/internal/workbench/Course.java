package io.github.callpipe.internal.workbench;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.CallpipeException.Code;
import io.github.callpipe.Run;
import io.github.callpipe.Session;
import io.github.callpipe.Summary;
import io.github.callpipe.catalog.Description;
import io.github.callpipe.internal.config.Jobs;
import io.github.callpipe.internal.shared.Notes;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Words;
import io.github.callpipe.io.Source;
import java.io.IOException;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Takes a run through the engine, a turn at a time, and knows between turns how far it has got. It uses a checkpoint where it
 * can: not for a routine that commits by itself, nor for a user who may not have the table.
 */
final class Course {
    private final Work work;
    private final Likeness likeness;
    private final String checkpoint;

    /** Null before the first turn, and once nobody knows where to go on. */
    private @Nullable Place place;

    private boolean isNew = true;
    private boolean mustForget;
    private final AtomicLong done = new AtomicLong();
    private long doneBefore;
    private long rejected;
    private boolean inDoubt;
    private boolean keptWork;

    /** @param takesOver whether it goes on from the checkpoint of an earlier run, in place of forgetting that */
    Course(Work work, Likeness likeness, boolean takesOver) {
        this.work = work;
        this.likeness = likeness;
        this.checkpoint = Stretch.checkpoint(likeness, work.firstRow());
        this.mustForget = !takesOver && !work.isDry();
        this.place = takesOver ? new Place.Recorded(checkpoint) : null;
        this.isNew = !takesOver;
        this.done.set(work.firstRow() - 1);
    }

    private Place start() {
        return new Place.AtRow(work.firstRow(), null);
    }

    /**
     * @param ready gives the run its sinks and its listener
     * @throws CallpipeException unless the run came to its end
     */
    Summary turn(Consumer<Run> ready, Notes notes) throws IOException {
        return work.inSession(session -> {
            if (isNew) {
                place = canRecord(session) ? new Place.Recorded(checkpoint) : start();
            }
            if (mustForget) {
                forget(session);
            }
            try {
                return execute(session, ready, notes);
            } catch (CallpipeException e) {
                if (!failsForCheckpoint(e, session)) {
                    throw e;
                }
                place = isNew ? start() : place;
                mustForget = true;
                forget(session);
                return execute(session, ready, notes);
            } finally {
                tidy(session);
            }
        });
    }

    /** A single call whose result sets only a call can tell has no output that a checkpoint could follow. */
    private boolean canRecord(Session session) {
        if (work.isDry()) {
            return false;
        } else if (work.target().isJob() || work.upload() != null) {
            return true;
        }
        Description known = session.catalog()
                .describe(session.catalog().findOne(work.target().name(), Jobs.kind(work.flags())));
        return known.complete();
    }

    /** Whether nothing is lost if the run goes on without one, and it may then succeed. */
    private boolean failsForCheckpoint(CallpipeException error, Session session) {

        boolean mayBe = error.code() == Code.NEEDS_ROLLBACK
                || error.code() == Code.CANNOT_START
                || (error.code() == Code.INVALID_JOB && Words.cause(error).contains("callpipe_"));
        return isNew && place instanceof Place.Recorded && mayBe && session.isAlive();
    }

    private Summary execute(Session session, Consumer<Run> ready, Notes notes) throws IOException {
        Place from = requireNonNull(place);
        if (from instanceof Place.Recorded && !isNew) {
            readRecord(session, notes);
        }
        doneBefore = done();
        Run run = work.plan().database().newRun(from.of(work.plan().job()));
        try (Source rows = work.rows(notes)) {
            Optional.ofNullable(rows).ifPresent(run::from);
            ready.accept(run.on(session).wording(work.wording()));
            Summary summary = run.execute();
            done.addAndGet(summary.rowsRead());
            rejected = summary.rowsRejected() + summary.rowsRejectedEarlier();
            inDoubt = false;
            isNew = false;
            return summary;
        } catch (CallpipeException e) {
            if (!e.isRefused() && e.code() != Code.CANNOT_START) {
                ended(from, e, notes);
            }
            throw e;
        }
    }

    private void ended(Place from, CallpipeException error, Notes notes) {
        done.addAndGet(error.summary().rowsRead());
        isNew = false;
        inDoubt = error.nextRow() == 0;
        keptWork |= error.nextRow() > work.firstRow();
        place = from.after(error).orElse(null);
        if (place instanceof Place.AtRow next && next.row() > done() + 1) {
            notes.accept("Part of the work of " + Words.rows(done() + 1, next.row() - 1)
                    + " may be committed, so it is not run again, and is in no download: "
                    + error.reason().in(work.wording()));
            done.set(next.row() - 1);
        }
        if (work.upload() == null && error.code() == Code.CANNOT_UNDO && error.nextRow() == 1) {
            place = start();
        }
        // A checkpoint that the run leaves behind would tell a later one to do rows again.
        mustForget = from instanceof Place.Recorded && !(place instanceof Place.Recorded);
    }

    private void readRecord(Session session, Notes notes) {
        Stretch record = Stretch.all(session, likeness).stream()
                .filter(this::isOwn)
                .findFirst()
                .orElse(null);
        long recorded = record == null ? work.firstRow() - 1 : record.lastRow();
        Problem.require(
                recorded >= done(),
                "The database's record of this run has been changed or removed, so it cannot go on.");
        if (record != null && !hasDoneRows() && recorded > done() && !inDoubt) {
            long rejects = record.status().rowsRejected();
            notes.accept("An earlier run has done " + Words.rows(work.firstRow(), recorded)
                    + ". This run's downloads lack its results"
                    + (rejects == 0 ? "." : " and its " + Words.count(rejects, "reject") + "."));
        }
        done.set(recorded);
    }

    private boolean isOwn(Stretch record) {
        return record.firstRow() == work.firstRow();
    }

    /** After a run without a checkpoint, any that is unfinished would offer rows which that run may have done. */
    private void forget(Session session) {
        for (Stretch record : Stretch.all(session, likeness)) {
            try {
                if (isOwn(record) || (!record.isFinished() && !(place instanceof Place.Recorded))) {
                    session.checkpoints().forget(record.status().name());
                }
            } catch (CallpipeException e) {
                // A user who may only read the table has recorded nothing in it.
                if (hasDoneRows() || e.code() != Code.CANNOT_START || !session.isAlive()) {
                    throw e;
                }
            }
        }
        mustForget = false;
    }

    /** A file's checkpoint stays once a row is done, so that the file is known again after a restart. */
    private void tidy(Session session) {
        boolean isSpent = place instanceof Place.Recorded && work.upload() == null && !inDoubt;
        if (mustForget || isSpent) {
            try {
                forget(session);
            } catch (CallpipeException e) {
                // The turn's own outcome says more, and the next turn tries again.
            }
        }
    }

    boolean canGoOn() {
        return isNew || (place != null && !work.isDry() && (work.upload() != null || inDoubt));
    }

    boolean isInDoubt() {
        return inDoubt;
    }

    boolean mayHaveCommitted() {
        return !work.isDry() && (hasDoneRows() || inDoubt || keptWork);
    }

    private boolean hasDoneRows() {
        return done() >= work.firstRow();
    }

    /** Input rows, with the rejects, and with those of a run that it took over. */
    long done() {
        return done.get();
    }

    /** The rows that are done, and that the engine's account of the last turn leaves out. */
    long doneUntold() {
        return place instanceof Place.Recorded || work.firstRow() > 1 ? 0 : doneBefore;
    }

    /** With those of a run that it took over. Only a checkpoint adds up those of all turns. */
    long rejected() {
        return rejected;
    }

    Earlier.Extent extent() {
        if (inDoubt || (keptWork && !hasDoneRows())) {
            return Earlier.Extent.IN_DOUBT;
        }
        return mayHaveCommitted() ? Earlier.Extent.PART : Earlier.Extent.NOTHING;
    }

    String checkpoint() {
        return checkpoint;
    }
}
