package io.github.callpipe.internal.cli;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.Summary;
import io.github.callpipe.internal.hop.PipelineImporter;
import io.github.callpipe.internal.jobfile.JobRun;
import io.github.callpipe.internal.jobfile.JobText;
import io.github.callpipe.internal.jobfile.report.AccountText;
import io.github.callpipe.internal.jobfile.report.RunReportPage;
import io.github.callpipe.internal.jobfile.settings.JobKey;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Words;
import java.io.IOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Runs a job from the command line and reports how it ended. */
final class JobCommandRunner {
    private final ParsedCommand request;
    private final Terminal terminal;
    private final JobRun run;

    private JobCommandRunner(ParsedCommand request, Terminal terminal, JobRun run) {
        this.request = request;
        this.terminal = terminal;
        this.run = run;
    }

    static int run(ParsedCommand request, Terminal terminal, SignalHandlers signalHandlers, StatsFile stats) {
        if (request.command() == Subcommand.IMPORT) {
            if (!PipelineImporter.isPipelineFile(Path.of(request.operand()))) {
                throw JobErrors.refused("import takes a pipeline of Hop, FILE.hpl, or of Kettle, FILE.ktr.");
            }
            terminal.print(JobText.ofFileForPrinting(request.operand(), request.settings(), terminal)
                    .toYaml());
            return Main.DONE;
        }
        terminal.setQuiet(request.settings().isOn(JobKey.QUIET));
        JobText text = request.command() != Subcommand.RUN
                ? JobText.ofSingleStep(request.command().commandName(), request.operand(), request.settings())
                : request.hasFlag("--print-job")
                        ? JobText.ofFileForPrinting(request.operand(), request.settings(), terminal)
                        : JobText.ofFile(request.operand(), request.settings(), terminal);
        if (request.hasFlag("--print-job")) {
            terminal.print(JobRun.toYaml(text, terminal));
            return Main.DONE;
        }
        JobRun run;
        try {
            run = new JobRun(text, terminal);
        } catch (CallpipeException e) {
            stats.setPathIfAbsent(JobRun.statsFileOf(text, terminal));
            stats.unsetPathIf(file -> JobRun.wouldRead(text, terminal, file));
            throw e;
        }
        terminal.setLogFormat(run.settings().text(JobKey.LOG));
        terminal.setQuiet(run.settings().isOn(JobKey.QUIET));
        stats.begin(run.settings().path(JobKey.STATS));
        return new JobCommandRunner(request, terminal, run).run(signalHandlers, stats);
    }

    private int run(SignalHandlers signalHandlers, StatsFile stats) {
        Summary summary;
        terminal.beginProgress();
        try {
            summary = run.run(started -> signalHandlers.setStopCallbacks(started::cancel, started::abort));
        } catch (CallpipeException e) {
            terminal.endProgress();
            if (e.summary().hasStarted()) {
                showAccount(e.summary());
                writeReport(e.summary(), e.message().in(terminal.wording()));
            }
            return Main.report(
                    e,
                    terminal.callingProgram() == null
                            ? new ResumeWording(request, run.settings(), e.code(), e.remedies())
                            : terminal.wording(),
                    request.hasFlag("--debug"),
                    terminal,
                    stats);
        } finally {
            terminal.endProgress();
        }
        boolean statsWritten = stats.write(summary, run.quarantinedCount(), null);
        boolean reportWritten = writeReport(summary, null);
        showAccount(summary);
        int exit = !statsWritten || !reportWritten
                ? Main.FAILED
                : summary.rowsRejected() + summary.rowsRejectedEarlier() + run.quarantinedCount() > 0
                        ? Main.REJECTS
                        : Main.DONE;
        terminal.log(
                exit == Main.REJECTS ? LogEvent.REJECTS : LogEvent.SUMMARY,
                summary
                        + (run.quarantinedCount() == 0
                                ? ""
                                : "; " + Words.count(run.quarantinedCount(), "file") + " quarantined")
                        + (run.settings().isOn(JobKey.DRY_RUN) ? "; dry run, rolled back" : ""),
                Main.counts(summary, exit));
        return exit;
    }

    private void showAccount(Summary summary) {
        AccountText.of(summary, run.hasInput()).forEach(terminal::logAccountLine);
    }

    /** Returns false if the report was asked for, and could not be written. */
    private boolean writeReport(Summary summary, @Nullable String error) {
        Path file = run.settings().path(JobKey.REPORT);
        if (file == null) {
            return true;
        }
        String job = switch (request.command()) {
            case CALL, RUN -> request.operand();
            case SELECT -> "a query";
            default -> "an SQL script";
        };
        try {
            new RunReportPage(job, run.databaseName(), run.settings(), summary, error).write(file);
            return true;
        } catch (IOException e) {
            terminal.error("Cannot write the report to " + file + ": " + Words.messageOf(e) + ".");
            return false;
        }
    }
}
