package io.github.callpipe.internal.cli;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.github.callpipe.Callpipe;
import io.github.callpipe.Session;
import io.github.callpipe.internal.jobfile.CommandSessions;
import io.github.callpipe.internal.jobfile.settings.JobSettings;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Secrets;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.selftest.SelfTest;
import io.github.callpipe.internal.selftest.SelfTestFixture;
import io.github.callpipe.internal.selftest.SelfTestOutcome.Verdict;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Implements the {@code selftest} command. */
record SelfTestCommand(ParsedCommand request, Terminal terminal, SignalHandlers signals) {
    int run() {
        Path report = JobSettings.toPath(requireNonNullElse(request.flagValue("--report"), "callpipe-selftest.txt"));
        Callpipe callpipe = new CommandSessions(terminal).callpipe(request.settings());
        String product;
        try (Session session = callpipe.open()) {
            product = session.productName();
        }
        SelfTestFixture selfTestFixture = SelfTestFixture.of(product);
        SelfTest test = new SelfTest(callpipe, selfTestFixture);
        terminal.log(test.describePlan());
        JobErrors.require(
                request.hasFlag("--yes") || terminal.askToConfirm("Go on? [y/N] "),
                "Nothing was created. --yes runs the test without asking.");
        String head = "Callpipe " + CommandLineParser.version() + " on Java " + Runtime.version() + ", "
                + System.getProperty("os.name") + "\n" + product + " " + test.version() + "\n\n";
        // Writing the heading now refuses an unwritable report file before anything is created in the database.
        write(report, head, true);
        signals.setStopCallbacks(
                test::stop, () -> terminal.error("Stopped at once. What the test created may be left."));
        SelfTest.SelfTestResult selfTestResult =
                test.run(selfTestOutcome -> terminal.print(Terminal.escapeControlChars(selfTestOutcome.text()) + "\n"));
        String end = summary(selfTestResult, selfTestFixture);
        terminal.log(end + "\nThe report, without passwords, is in " + report + ".");
        write(
                report,
                head
                        + selfTestResult.findings().stream()
                                .map(one -> one.text() + "\n")
                                .collect(joining()) + "\n" + end + "\n",
                false);
        boolean sound = selfTestResult.count(Verdict.FAILED) + selfTestResult.count(Verdict.DENIED) == 0
                && selfTestResult.leftovers().isEmpty();
        return selfTestResult.stopped() ? Main.STOPPED : sound ? Main.DONE : Main.FAILED;
    }

    private static String summary(SelfTest.SelfTestResult selfTestResult, SelfTestFixture selfTestFixture) {
        long denied = selfTestResult.count(Verdict.DENIED);
        return (selfTestResult.stopped() ? "Stopped. " : "") + selfTestResult.count(Verdict.PASSED) + " passed, "
                + selfTestResult.count(Verdict.FAILED) + " failed, " + (selfTestResult.count(Verdict.SKIPPED) + denied)
                + " skipped."
                + (denied == 0
                        ? ""
                        : "\nPrivileges are missing. The test needs " + selfTestFixture.requiredPrivileges() + ".")
                + (selfTestResult.leftovers().isEmpty()
                        ? "\nNothing is left in the database."
                        : Secrets.hide(
                                "\nThis is left in the database:\n" + String.join("\n", selfTestResult.leftovers())));
    }

    private static void write(Path report, String text, boolean isFirst) {
        try {
            Files.writeString(report, text);
        } catch (IOException e) {
            String words = "Cannot write the report: " + Words.messageOf(e) + ".";
            throw isFirst ? JobErrors.refused(words) : JobErrors.failed(words, e);
        }
    }
}
