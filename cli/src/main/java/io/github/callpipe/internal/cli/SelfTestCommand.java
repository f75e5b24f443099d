package io.github.callpipe.internal.cli;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.github.callpipe.Callpipe;
import io.github.callpipe.Session;
import io.github.callpipe.internal.config.Databases;
import io.github.callpipe.internal.config.Settings;
import io.github.callpipe.internal.selftest.Finding.Verdict;
import io.github.callpipe.internal.selftest.Kit;
import io.github.callpipe.internal.selftest.SelfTest;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Secrets;
import io.github.callpipe.internal.shared.Words;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Implements the {@code selftest} command. */
record SelfTestCommand(Request request, Terminal terminal, Signals signals) {
    int run() {
        Path report = Settings.toPath(requireNonNullElse(request.option("--report"), "callpipe-selftest.txt"));
        Callpipe callpipe = new Databases(terminal).callpipe(request.settings());
        String product;
        try (Session session = callpipe.open()) {
            product = session.productName();
        }
        Kit kit = Kit.of(product);
        SelfTest test = new SelfTest(callpipe, kit);
        terminal.say(test.plan());
        Problem.require(
                request.has("--yes") || terminal.confirms("Go on? [y/N] "),
                "Nothing was created. --yes runs the test without asking.");
        String head = "Callpipe " + Commands.version() + " on Java " + Runtime.version() + ", "
                + System.getProperty("os.name") + "\n" + product + " " + test.version() + "\n\n";
        // Writing the heading now refuses an unwritable report file before anything is created in the database.
        write(report, head, true);
        signals.listen(test::stop, () -> terminal.error("Stopped at once. What the test created may be left."));
        SelfTest.Result result = test.run(finding -> terminal.print(Terminal.visible(finding.text()) + "\n"));
        String end = summary(result, kit);
        terminal.say(end + "\nThe report, without passwords, is in " + report + ".");
        write(
                report,
                head + result.findings().stream().map(one -> one.text() + "\n").collect(joining()) + "\n" + end + "\n",
                false);
        boolean sound = result.count(Verdict.FAILED) + result.count(Verdict.DENIED) == 0
                && result.left().isEmpty();
        return result.stopped() ? Main.STOPPED : sound ? Main.DONE : Main.FAILED;
    }

    private static String summary(SelfTest.Result result, Kit kit) {
        long denied = result.count(Verdict.DENIED);
        return (result.stopped() ? "Stopped. " : "") + result.count(Verdict.PASSED) + " passed, "
                + result.count(Verdict.FAILED) + " failed, " + (result.count(Verdict.SKIPPED) + denied) + " skipped."
                + (denied == 0 ? "" : "\nPrivileges are missing. The test needs " + kit.rights() + ".")
                + (result.left().isEmpty()
                        ? "\nNothing is left in the database."
                        : Secrets.hide("\nThis is left in the database:\n" + String.join("\n", result.left())));
    }

    private static void write(Path report, String text, boolean isFirst) {
        try {
            Files.writeString(report, text);
        } catch (IOException e) {
            String words = "Cannot write the report: " + Words.cause(e) + ".";
            throw isFirst ? Problem.refused(words) : Problem.failed(words, e);
        }
    }
}
