package io.github.callpipe.internal.cli;

import static java.util.stream.Collectors.joining;

import io.github.callpipe.internal.Problem;
import io.github.callpipe.internal.Words;
import io.github.callpipe.internal.config.Databases;
import io.github.callpipe.internal.config.FileEnds;
import io.github.callpipe.internal.config.Jobs;
import io.github.callpipe.internal.config.Key;
import io.github.callpipe.internal.config.Settings;
import io.github.callpipe.internal.config.Stats;
import io.github.callpipe.internal.io.Ends;
import io.github.callpipe.internal.io.Source;
import io.github.callpipe.internal.job.Job;
import io.github.callpipe.internal.job.Range;
import io.github.callpipe.internal.run.Halt;
import io.github.callpipe.internal.run.Report;
import io.github.callpipe.internal.run.Run;
import io.github.callpipe.internal.run.Session;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.stream.Stream;

/** Runs a job, and says how it ended. */
final class JobCommand {
    private final Request request;
    private final Settings settings;
    private final Terminal terminal;
    private final Signals signals;

    JobCommand(Request request, Terminal terminal, Signals signals) {
        this.request = request;
        this.settings = request.settings();
        this.terminal = terminal;
        this.signals = signals;
    }

    int run() {
        Job job = Jobs.call(request.operand(), settings);
        Ends ends = FileEnds.open(settings, terminal);
        Report report;
        try (Source source = ends.source();
                Session session = Databases.open(settings, terminal)) {
            report = Run.execute(
                    job,
                    session,
                    new Ends(source, ends.output(), ends.rejects(), ends.noResult()),
                    terminal,
                    signals.listen());
        } catch (Problem e) {
            if (!e.isRefusal()) {
                writeStats(Report.of(e));
            }
            throw e;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } finally {
            terminal.endProgress();
        }
        boolean statsWritten = writeStats(report);
        Halt halt = report.halt();
        if (halt == null) {
            terminal.say(report.tally().summary() + (job.policy().dryRun() ? "; dry run, rolled back" : ""));
            return !statsWritten ? Main.FAILED : report.tally().allRejected() > 0 ? Main.REJECTS : Main.DONE;
        }
        terminal.error(report.message() + advice(job, report, halt));
        terminal.trace(request.switches().contains("--debug") ? halt : null);
        return halt.isStop() ? Main.STOPPED : Main.FAILED;
    }

    private boolean writeStats(Report report) {
        Path file = settings.path(Key.STATS);
        try {
            if (file != null) {
                Stats.write(report, file);
            }
            return true;
        } catch (IOException e) {
            terminal.error("Cannot write the figures to " + file + ": " + Words.cause(e) + ".");
            return false;
        }
    }

    private String advice(Job job, Report report, Halt halt) {
        boolean hasInput = settings.has(Key.IN);
        String rejects = hasInput && halt.row() > 0 && !settings.has(Key.REJECTS)
                ? "\n--rejects FILE sets failing rows aside and goes on."
                : "";
        if (job.policy().checkpoint() != null && !halt.skipsRow()) {
            return rejects + "\nTo go on" + (halt.isUnknown() ? ", which also settles that" : "")
                    + ", run the same command again" + (job.policy().startOver() ? ", without --start-over." : ".");
        }
        if (job.policy().dryRun() || !hasInput) {
            return rejects;
        }
        if (halt.isUnknown()) {
            return "\nLook in the database for that work, then go on with --from-row K --append, where K is the first row that is not there."
                    + " With --checkpoint NAME, the next run settles such a doubt by itself.";
        }
        return rejects + "\nTo go on from row " + report.nextRow() + ":\n  " + command(job.range(), report.nextRow());
    }

    private String command(Range range, long nextRow) {
        Settings again = settings.copy();
        again.remove(Key.CHECKPOINT);
        again.remove(Key.START_OVER);
        again.add(Key.FROM_ROW, Long.toString(nextRow));
        again.add(Key.APPEND, "true");
        if (again.has(Key.LIMIT)) {
            again.add(Key.LIMIT, Long.toString(Math.max(0, range.last() - nextRow + 1)));
        }
        Stream<String> head = Stream.of(
                System.getProperty("callpipe.command", "callpipe"),
                request.command().word(),
                request.operand());
        return Stream.concat(head.filter(word -> !word.isEmpty()), again.flags().stream())
                .map(JobCommand::forShell)
                .collect(joining(" "));
    }

    private static String forShell(String word) {
        return word.matches("[\\w./:=@,+-]+") ? word : "'" + word.replace("'", "'\\''") + "'";
    }
}
