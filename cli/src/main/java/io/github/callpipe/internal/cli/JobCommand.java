package io.github.callpipe.internal.cli;

import io.github.callpipe.internal.Problem;
import io.github.callpipe.internal.config.JobRun;
import io.github.callpipe.internal.config.JobText;
import io.github.callpipe.internal.config.Key;
import io.github.callpipe.internal.config.Settings;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.job.Hook;
import io.github.callpipe.internal.job.Job;
import io.github.callpipe.internal.job.Range;
import io.github.callpipe.internal.job.RowSet;
import io.github.callpipe.internal.pipeline.Pipeline;
import io.github.callpipe.internal.run.Halt;
import io.github.callpipe.internal.run.Report;
import java.nio.file.Path;
import java.util.List;

/** Runs a job, and says how it ended. */
final class JobCommand {
    private final Request request;
    private final Terminal terminal;
    private final JobRun run;

    private JobCommand(Request request, Terminal terminal, JobRun run) {
        this.request = request;
        this.terminal = terminal;
        this.run = run;
    }

    static int run(Request request, Terminal terminal, Signals signals, StatsFile stats) {
        if (request.command() == Action.IMPORT) {
            if (!Pipeline.isOne(Path.of(request.operand()))) {
                throw Problem.refused("import takes a pipeline of Hop, FILE.hpl, or of Kettle, FILE.ktr.");
            }
            terminal.print(JobText.toPrint(request.operand(), request.settings(), terminal)
                    .yaml());
            return Main.DONE;
        }
        JobText text = request.command() != Action.RUN
                ? JobText.ofStep(request.command().word(), request.operand(), request.settings())
                : request.has("--print-job")
                        ? JobText.toPrint(request.operand(), request.settings(), terminal)
                        : JobText.ofFile(request.operand(), request.settings(), terminal);
        if (request.has("--print-job")) {
            terminal.print(JobRun.print(text, terminal));
            return Main.DONE;
        }
        JobRun run;
        try {
            run = new JobRun(text, terminal);
        } catch (Problem e) {
            stats.named(JobRun.statsOf(text, terminal));
            throw e;
        }
        stats.begin(run.settings().path(Key.STATS));
        return new JobCommand(request, terminal, run).run(signals, stats);
    }

    private int run(Signals signals, StatsFile stats) {
        Report report;
        try {
            report = run.run(signals::listen);
        } finally {
            terminal.endProgress();
        }
        Job job = run.job();
        boolean statsWritten = stats.write(report, false);
        Halt halt = report.halt();
        if (halt == null) {
            terminal.say(report.tally().summary() + (job.policy().dryRun() ? "; dry run, rolled back" : ""));
            return !statsWritten ? Main.FAILED : report.tally().allRejected() > 0 ? Main.REJECTS : Main.DONE;
        }
        terminal.error(report.message() + advice(job, report, halt));
        terminal.trace(request.has("--debug") ? halt : null);
        return halt.isStop() ? Main.STOPPED : Main.FAILED;
    }

    private String advice(Job job, Report report, Halt halt) {
        boolean hasInput =
                run.hasInput() && (halt.failure() == null || halt.failure().vendorCode() != Failure.EMPTY_INPUT);
        String rejects = hasInput
                        && halt.row() > 0
                        && !halt.isNoReject()
                        && !run.settings().has(Key.REJECTS)
                ? "\n--rejects FILE sets failing rows aside and goes on."
                : "";
        if (job.policy().checkpoint() != null && !halt.skipsRow() && !halt.isUnkeepable()) {
            return rejects + "\nTo go on"
                    + (halt.isOfOwnCommit()
                            ? ", which also settles that"
                            : halt.isUnknown() ? ", if the routine commits nothing by itself" : "")
                    + ", run the same command again" + (job.policy().startOver() ? ", without --start-over." : ".");
        }
        if (job.policy().dryRun() || !hasInput) {
            return rejects;
        }
        if (halt.isUnknown() && job.policy().lanes() > 1) {
            return "\nLook in the database for that work, then go on with --append, --from-row and --skip-rows, leaving out what is there."
                    + (report.settled().isEmpty() ? "" : " These later rows are known to be: " + report.settled());
        }
        if (halt.isUnknown()) {
            return "\nLook in the database for that work, then go on with --from-row K --append, where K is the first row that is not there."
                    + (halt.isOfOwnCommit()
                            ? " With --checkpoint NAME, the next run settles such a doubt by itself."
                            : "");
        }
        String provided =
                run.settings().has(Key.QUERY) ? ", if the query still gives the same rows in the same order" : "";
        String hook = job.hooks().containsKey(Hook.BEFORE_LOOP) ? " (hook before-loop will run again)" : "";
        RowSet skipped = job.range().skipped().with(report.settled());
        long nextRow = skipped.firstOutside(report.nextRow());
        return rejects + "\nTo go on from row " + nextRow + provided + hook + ":\n  "
                + command(job.range(), nextRow, skipped.after(nextRow), halt);
    }

    private String command(Range range, long nextRow, RowSet skipped, Halt halt) {
        Settings again = request.settings().copy();
        if (halt.isUnkeepable()) {
            again.add(Key.COMMIT, "auto");
            again.remove(Key.RETRIES);
        }
        again.remove(Key.CHECKPOINT);
        again.remove(Key.START_OVER);
        again.add(Key.FROM_ROW, Long.toString(nextRow));
        again.remove(Key.SKIP_ROWS);
        if (!skipped.isEmpty()) {
            again.add(Key.SKIP_ROWS, skipped.toString());
        }
        again.add(Key.APPEND, "true");
        for (Key key : List.of(Key.OUT, Key.REJECTS, Key.NO_RESULT_OUT)) {
            // What cannot be added to gets a second file.
            String file = run.settings().text(key, "");
            if (file.matches("(?i)[^{]*\\.(xlsx|parquet|json\\.gz)")) {
                again.add(
                        key,
                        file.replaceFirst(
                                "(?i)(-from-\\d+)?(\\.(xlsx|parquet|json\\.gz))$", "-from-" + nextRow + "$2"));
            }
        }
        if (run.settings().has(Key.LIMIT)) {
            again.add(Key.LIMIT, Long.toString(Math.max(0, range.last() - nextRow + 1)));
        }
        return again.command(
                System.getProperty("callpipe.command", "callpipe"),
                request.command().word(),
                request.operand());
    }
}
