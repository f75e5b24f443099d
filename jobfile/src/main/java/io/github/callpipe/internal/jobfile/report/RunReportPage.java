package io.github.callpipe.internal.jobfile.report;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import freemarker.template.Configuration;
import freemarker.template.TemplateException;
import freemarker.template.TemplateExceptionHandler;
import io.github.callpipe.Account;
import io.github.callpipe.Checkpoints;
import io.github.callpipe.Effects;
import io.github.callpipe.Summary;
import io.github.callpipe.internal.jobfile.settings.JobKey;
import io.github.callpipe.internal.jobfile.settings.JobSettings;
import io.github.callpipe.internal.journal.ExitCodes;
import io.github.callpipe.internal.message.Secrets;
import io.github.callpipe.internal.message.Words;
import java.io.IOException;
import java.io.StringWriter;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Writes a run's report as one HTML page that needs no network. The template escapes every value.
 *
 * @param job what was run, without any SQL or argument, either of which might hold a secret
 * @param database the connection's name, or its URL without the password
 * @param error why the run ended early, or null
 */
public record RunReportPage(
        String job,
        String database,
        JobSettings settings,
        Summary summary,
        @Nullable String error) {
    private static final DateTimeFormatter TIME = DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss 'UTC'", Locale.ROOT)
            .withZone(ZoneOffset.UTC);

    public void write(Path file) throws IOException {
        Configuration configuration = new Configuration(Configuration.VERSION_2_3_34);
        configuration.setClassForTemplateLoading(RunReportPage.class, "");
        configuration.setDefaultEncoding("UTF-8");
        configuration.setTemplateExceptionHandler(TemplateExceptionHandler.RETHROW_HANDLER);
        StringWriter page = new StringWriter();
        try {
            configuration.getTemplate("report.ftlh").process(model(), page);
        } catch (TemplateException e) {
            throw new IllegalStateException(e);
        }
        // Unlike a writer, getBytes accepts half of a surrogate pair, which a rejected value may hold.
        Files.write(file, page.toString().getBytes(StandardCharsets.UTF_8));
    }

    private Map<String, @Nullable Object> model() {
        Account account = summary.account();
        Map<String, @Nullable Object> model = new HashMap<>();
        model.put("job", job);
        model.put("isDryRun", summary.isDryRun());
        model.put("tone", error != null ? "bad" : account.rejected() > 0 ? "warn" : "good");
        model.put("verdict", verdict(account));
        model.put("error", error == null ? null : Secrets.hide(error));
        model.put("facts", facts());
        model.put("inputs", inputs());
        model.put("outcomes", outcomes(account));
        model.put("keptFromStep", nonZero(account.keptFromStep()));
        model.put("withoutOutput", nonZero(account.withoutOutput()));
        model.put("inDoubt", nonZero(account.inDoubt()));
        model.put("sums", account.sums().stream().map(RunReportPage::row).toList());
        model.put(
                "causes",
                account.rejectCauses().stream().map(RunReportPage::row).toList());
        model.put("otherRejects", nonZero(account.rejectsOfOtherCauses()));
        model.put("effects", summary.effects().map(RunReportPage::rows).orElse(null));
        model.put(
                "areUpperBounds", summary.effects().map(Effects::areUpperBounds).orElse(false));
        model.put("runs", summary.runs().stream().map(RunReportPage::row).toList());
        RateChart chart = RateChart.of(summary.progress());
        model.put("chart", chart == null ? null : List.of(chart.outline(), chart.topLabel(), chart.endLabel()));
        return model;
    }

    private String verdict(Account account) {
        Long notRun = account.notRun();
        String end;
        if (error != null) {
            end = "The run ended early.";
        } else if (account.rejected() > 0) {
            end = "The run finished, with " + Words.count(account.rejected(), "reject") + ".";
        } else {
            end = "The run finished, without rejects.";
        }
        return end
                + (error == null && (notRun == null || notRun > 0) ? " It was told to leave out some rows." : "")
                + (summary.isDryRun() ? " It was a dry run, so nothing was committed." : "");
    }

    private List<List<String>> facts() {
        List<List<String>> facts = new ArrayList<>();
        Checkpoints.PastRun last = summary.runs().get(summary.runs().size() - 1);
        String user = requireNonNull(last.origin()).user();
        facts.add(List.of("Last run", TIME.format(last.started()) + (user == null ? "" : ", by " + user)));
        facts.add(List.of("Database", Secrets.hideInAddress(database)));
        for (JobKey key : List.of(JobKey.CHECKPOINT, JobKey.OUT, JobKey.OUT_TABLE, JobKey.REJECTS)) {
            String label = switch (key) {
                case CHECKPOINT -> "Checkpoint";
                case OUT -> "Output";
                case OUT_TABLE -> "Output table";
                default -> "Rejects";
            };
            Optional.ofNullable(settings.text(key))
                    .filter(value -> !value.equals("-"))
                    .ifPresent(value -> facts.add(List.of(label, value)));
        }
        return facts;
    }

    /** Returns each distinct input with the runs that read it. */
    private List<List<String>> inputs() {
        Map<Checkpoints.Input, List<String>> readers = new LinkedHashMap<>();
        for (Checkpoints.PastRun run : summary.runs()) {
            for (Checkpoints.Input input : requireNonNull(run.origin()).inputs()) {
                readers.computeIfAbsent(input, any -> new ArrayList<>()).add(Long.toString(run.number()));
            }
        }
        return readers.entrySet().stream()
                .map(input -> List.of(
                        input.getKey().name(),
                        requireNonNullElse(input.getKey().sha256(), "none"),
                        String.join(", ", input.getValue())))
                .toList();
    }

    private static List<String> outcomes(Account account) {
        return Stream.of(account.rows(), account.done(), account.rejected(), account.skipped(), account.notRun())
                .map(count -> count == null ? "unknown" : AccountText.number(count))
                .toList();
    }

    private static @Nullable String nonZero(long count) {
        return count == 0 ? null : Words.count(count, "row");
    }

    private static List<List<String>> rows(Effects effects) {
        return Stream.concat(
                        effects.tables().stream().map(RunReportPage::row),
                        effects.uncountedTables().stream()
                                .map(table -> List.of(table, "unknown", "unknown", "unknown")))
                .toList();
    }

    private static List<String> row(Account.Sum sum) {
        Stream<String> totals = Stream.of(sum.read(), sum.done(), sum.rejected(), sum.skipped(), sum.notRun())
                .map(total -> total == null ? "unknown" : AccountText.amount(total));
        return Stream.of(Stream.of(sum.field()), totals, Stream.of(AccountText.number(sum.notNumbers())))
                .flatMap(cells -> cells)
                .toList();
    }

    private static List<String> row(Account.RejectCause cause) {
        return List.of(
                AccountText.number(cause.count()),
                AccountText.firstRow(cause),
                cause.code(),
                Secrets.hide(cause.message()));
    }

    private static List<String> row(Effects.Table table) {
        return List.of(
                table.name(),
                AccountText.number(table.inserted()),
                AccountText.number(table.updated()),
                AccountText.number(table.deleted()));
    }

    private static List<String> row(Checkpoints.PastRun run) {
        Checkpoints.End end = run.end();
        String purpose = AccountText.purposeOf(run);
        return List.of(
                Long.toString(run.number()),
                TIME.format(run.started()),
                requireNonNullElse(requireNonNull(run.origin()).user(), "unknown"),
                purpose.isEmpty() ? "starts the job" : purpose,
                end == null ? "no end recorded" : describeExitCode(end.exitCode()),
                end == null ? "" : duration(Duration.between(run.started(), end.time())),
                end == null ? "" : AccountText.number(end.rowsRead() - end.rowsRejected()),
                end == null ? "" : AccountText.number(end.rowsRejected()));
    }

    private static String describeExitCode(int code) {
        return switch (code) {
            case ExitCodes.DONE -> "finished";
            case ExitCodes.REJECTS -> "finished with rejects";
            case ExitCodes.STOPPED -> "stopped";
            default -> "failed";
        };
    }

    static String duration(Duration time) {
        return time.toMinutes() < 2
                ? String.format(Locale.ROOT, time.toSeconds() < 1 ? "%.3f s" : "%.1f s", time.toMillis() / 1000.0)
                : time.toHours() < 2
                        ? time.toMinutes() + " min"
                        : time.toHours() + " h " + time.toMinutesPart() + " min";
    }
}
