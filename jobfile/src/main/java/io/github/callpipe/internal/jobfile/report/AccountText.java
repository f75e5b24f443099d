package io.github.callpipe.internal.jobfile.report;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.github.callpipe.Account;
import io.github.callpipe.Checkpoints;
import io.github.callpipe.Effects;
import io.github.callpipe.Summary;
import io.github.callpipe.internal.message.Words;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Stream;

/** Puts a run's account into words, one fact on each line. */
public final class AccountText {
    private static final int MAX_CAUSES = 5;

    private AccountText() {}

    /**
     * Returns what a run's one-line summary leaves open.
     *
     * @param hasInput false if the steps ran once, without any input
     */
    public static List<String> of(Summary summary, boolean hasInput) {
        Account account = summary.account();
        boolean addsUpByItself = Objects.equals(account.rows(), summary.rowsRead())
                && account.done() == summary.rowsRead()
                && account.done() <= summary.rowsWritten();
        List<String> lines = new ArrayList<>();
        if (hasInput) {
            of(account).stream().skip(addsUpByItself ? 1 : 0).forEach(lines::add);
        }
        if (summary.isDryRun()) {
            lines.addAll(summary.effects()
                    .map(AccountText::of)
                    .orElse(List.of("Would change: unknown, because the database did not count the changed rows")));
        }
        return lines;
    }

    /** Returns the lines of an account, the first of which adds up the rows. */
    public static List<String> of(Account account) {
        List<String> lines = new ArrayList<>(List.of("Input: " + equation(account)));
        String ofDone = terms(
                ", ",
                term(account.keptFromStep(), "kept from a step by a condition"),
                term(account.withoutOutput(), "without output"));
        if (!ofDone.isEmpty()) {
            lines.add("Of the rows done: " + ofDone);
        }
        account.sums().forEach(sum -> lines.add(of(sum)));
        List<Account.RejectCause> causes =
                account.rejectCauses().stream().limit(MAX_CAUSES).toList();
        causes.forEach(
                cause -> lines.add("Rejected: " + Words.count(cause.count(), "row") + ", first at " + firstRow(cause)
                        + ": " + cause.message().replaceAll("\\s+", " ") + " (SQLSTATE " + cause.code() + ")"));
        long others = account.rejected()
                - causes.stream().mapToLong(Account.RejectCause::count).sum();
        if (others > 0) {
            lines.add("Rejected: " + Words.count(others, causes.isEmpty() ? "row" : "more row")
                    + ", whose causes are in the rejects");
        }
        return lines;
    }

    private static String equation(Account account) {
        Long rows = account.rows();
        String outcomes = terms(
                " + ",
                number(account.done()) + " done",
                term(account.rejected(), "rejected"),
                term(account.skipped(), "skipped"),
                rows == null ? "an unknown number not run" : term(requireNonNull(account.notRun()), "not run"));
        return (rows == null ? "" : Words.count(rows, "row") + " = ")
                + outcomes
                + (account.inDoubt() == 0
                        ? ""
                        : ", of which " + number(account.inDoubt()) + " may have left work in the database");
    }

    private static String of(Account.Sum sum) {
        return "Sum of " + sum.field() + ": " + amount(sum.read()) + " read = "
                + terms(
                        " + ",
                        amount(sum.done()) + " done",
                        term(sum.rejected(), "rejected"),
                        term(sum.skipped(), "skipped"),
                        term(requireNonNullElse(sum.notRun(), BigDecimal.ZERO), "not run"))
                + (sum.notNumbers() == 0
                        ? ""
                        : ", without " + Words.count(sum.notNumbers(), "value") + " that cannot be read as a number");
    }

    private static List<String> of(Effects effects) {
        List<String> lines = new ArrayList<>();
        for (Effects.Table table : effects.tables()) {
            lines.add("Would change " + table.name() + ": " + (effects.areUpperBounds() ? "at most " : "")
                    + terms(
                            ", ",
                            term(table.inserted(), "inserted"),
                            term(table.updated(), "updated"),
                            term(table.deleted(), "deleted")));
        }
        effects.uncountedTables().forEach(table -> lines.add("Would change " + table + ": an unknown number of rows"));
        return lines.isEmpty() ? List.of("Would change: no rows") : lines;
    }

    /** Returns a phrase such as "resumes run 1", which is empty for a run that starts its job. */
    public static String purposeOf(Checkpoints.PastRun run) {
        Checkpoints.Origin origin = run.origin();
        if (origin == null || origin.purpose() == Checkpoints.Purpose.START) {
            return "";
        }
        return (origin.purpose() == Checkpoints.Purpose.RESUME ? "resumes " : "retries the rejects of ")
                + (origin.firstRun() == run.number() ? "an earlier run" : "run " + origin.firstRun());
    }

    static String firstRow(Account.RejectCause cause) {
        return Words.rows(cause.firstRow(), cause.firstRow()) + (cause.file() == null ? "" : " of " + cause.file());
    }

    static String number(long count) {
        return String.format(Locale.ROOT, "%,d", count);
    }

    /** A total has no thousands separators, so that it can be compared with the result of a query. */
    static String amount(BigDecimal total) {
        return total.toPlainString();
    }

    private static String term(long count, String what) {
        return count == 0 ? "" : number(count) + " " + what;
    }

    private static String term(BigDecimal total, String what) {
        return total.signum() == 0 ? "" : amount(total) + " " + what;
    }

    private static String terms(String separator, String... terms) {
        return Stream.of(terms).filter(term -> !term.isEmpty()).collect(joining(separator));
    }
}
