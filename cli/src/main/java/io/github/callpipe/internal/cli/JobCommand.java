package io.github.callpipe.internal.cli;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.Summary;
import io.github.callpipe.internal.config.JobRun;
import io.github.callpipe.internal.config.JobText;
import io.github.callpipe.internal.config.Key;
import io.github.callpipe.internal.pipeline.Pipeline;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Words;
import java.nio.file.Path;

/** Runs a job from the command line and reports how it ended. */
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
        } catch (CallpipeException e) {
            stats.named(JobRun.statsOf(text, terminal));
            stats.dropIf(file -> JobRun.wouldRead(text, terminal, file));
            throw e;
        }
        terminal.logAs(run.settings().text(Key.LOG));
        stats.begin(run.settings().path(Key.STATS));
        return new JobCommand(request, terminal, run).run(signals, stats);
    }

    private int run(Signals signals, StatsFile stats) {
        Summary summary;
        terminal.beginProgress();
        try {
            summary = run.run(started -> signals.listen(started::cancel, started::abort));
        } catch (CallpipeException e) {
            terminal.endProgress();
            return Main.report(
                    e,
                    new ResumeWording(request, run.settings(), e.code(), e.remedies()),
                    request.has("--debug"),
                    terminal,
                    stats);
        } finally {
            terminal.endProgress();
        }
        boolean statsWritten = stats.write(summary, run.quarantined(), null);
        int exit = !statsWritten
                ? Main.FAILED
                : summary.rowsRejected() + summary.rowsRejectedEarlier() + run.quarantined() > 0
                        ? Main.REJECTS
                        : Main.DONE;
        terminal.say(
                exit == Main.REJECTS ? Event.REJECTS : Event.SUMMARY,
                summary
                        + (run.quarantined() == 0 ? "" : "; " + Words.count(run.quarantined(), "file") + " quarantined")
                        + (run.settings().isOn(Key.DRY_RUN) ? "; dry run, rolled back" : ""),
                Main.counts(summary, exit));
        return exit;
    }
}
