package io.github.callpipe.internal.value;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.Account;
import io.github.callpipe.Checkpoints;
import io.github.callpipe.Effects;
import io.github.callpipe.internal.message.Words;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Converts accounts and runs to the JSON that statistics, status and checkpoints share, and back. */
public final class AccountJson {
    private AccountJson() {}

    /** Returns an object with the members {@code account}, {@code reject_causes} and {@code sums}. */
    public static Map<String, @Nullable Object> of(Account account) {
        Map<String, @Nullable Object> sums = new LinkedHashMap<>();
        account.sums().forEach(sum -> sums.put(sum.field(), of(sum)));
        Map<String, @Nullable Object> counts = new LinkedHashMap<>();
        counts.put("rows", account.rows());
        counts.put("done", account.done());
        counts.put("rejected", account.rejected());
        counts.put("skipped", account.skipped());
        counts.put("not_run", account.notRun());
        counts.put("in_doubt", account.inDoubt());
        counts.put("kept_from_step", account.keptFromStep());
        counts.put("without_output", account.withoutOutput());
        Map<String, @Nullable Object> json = new LinkedHashMap<>();
        json.put("account", counts);
        json.put(
                "reject_causes",
                account.rejectCauses().stream().map(AccountJson::of).toList());
        json.put("sums", sums);
        return json;
    }

    private static Map<String, @Nullable Object> of(Account.Sum sum) {
        Map<String, @Nullable Object> json = new LinkedHashMap<>();
        json.put("read", sum.read());
        json.put("done", sum.done());
        json.put("rejected", sum.rejected());
        json.put("skipped", sum.skipped());
        json.put("not_run", sum.notRun());
        json.put("not_numbers", sum.notNumbers());
        return json;
    }

    private static Map<String, @Nullable Object> of(Account.RejectCause cause) {
        Map<String, @Nullable Object> json = new LinkedHashMap<>();
        json.put("code", cause.code());
        json.put("message", cause.message());
        json.put("count", cause.count());
        json.put("first_row", cause.firstRow());
        json.put("file", cause.file());
        return json;
    }

    public static Map<String, @Nullable Object> of(Effects.Table table) {
        Map<String, @Nullable Object> json = new LinkedHashMap<>();
        json.put("table", table.name());
        json.put("inserted", table.inserted());
        json.put("updated", table.updated());
        json.put("deleted", table.deleted());
        return json;
    }

    public static Map<String, @Nullable Object> of(Checkpoints.PastRun run) {
        Optional<Checkpoints.End> end = Optional.ofNullable(run.end());
        Map<String, @Nullable Object> json = new LinkedHashMap<>();
        json.put("number", run.number());
        json.put("started", run.started().toString());
        json.put("ended", end.map(known -> known.time().toString()).orElse(null));
        json.put("rows_read", end.map(Checkpoints.End::rowsRead).orElse(null));
        json.put("rows_written", end.map(Checkpoints.End::rowsWritten).orElse(null));
        json.put("rows_rejected", end.map(Checkpoints.End::rowsRejected).orElse(null));
        json.put("rows_skipped", end.map(Checkpoints.End::rowsSkipped).orElse(null));
        json.put("exit_code", end.map(known -> (long) known.exitCode()).orElse(null));
        json.put("error", end.map(Checkpoints.End::error).orElse(null));
        json.putAll(of(run.origin()));
        return json;
    }

    public static Map<String, @Nullable Object> of(Checkpoints.@Nullable Origin known) {
        Optional<Checkpoints.Origin> origin = Optional.ofNullable(known);
        Map<String, @Nullable Object> json = new LinkedHashMap<>();
        json.put("purpose", origin.map(own -> Words.lower(own.purpose().name())).orElse(null));
        json.put("first_run", origin.map(Checkpoints.Origin::firstRun).orElse(null));
        json.put("user", origin.map(Checkpoints.Origin::user).orElse(null));
        json.put(
                "inputs",
                origin.map(own -> own.inputs().stream().map(AccountJson::of).toList())
                        .orElse(null));
        return json;
    }

    private static Map<String, @Nullable Object> of(Checkpoints.Input input) {
        Map<String, @Nullable Object> json = new LinkedHashMap<>();
        json.put("name", input.name());
        json.put("sha256", input.sha256());
        return json;
    }

    public static Account toAccount(Map<?, ?> json) {
        Map<?, ?> counts = object(json.get("account"));
        return new Account(
                (Long) counts.get("rows"),
                number(counts, "done"),
                number(counts, "rejected"),
                number(counts, "skipped"),
                number(counts, "in_doubt"),
                number(counts, "kept_from_step"),
                number(counts, "without_output"),
                objects(json, "reject_causes")
                        .map(cause -> new Account.RejectCause(
                                text(cause, "code"),
                                text(cause, "message"),
                                number(cause, "count"),
                                number(cause, "first_row"),
                                (String) cause.get("file")))
                        .toList(),
                object(json.get("sums")).entrySet().stream()
                        .map(sum -> toSum(String.valueOf(sum.getKey()), object(sum.getValue())))
                        .toList());
    }

    private static Account.Sum toSum(String field, Map<?, ?> json) {
        Function<String, BigDecimal> total = key -> Numbers.toDecimal((Number) requireNonNull(json.get(key)));
        return new Account.Sum(
                field,
                total.apply("read"),
                total.apply("done"),
                total.apply("rejected"),
                total.apply("skipped"),
                json.get("not_run") == null ? null : total.apply("not_run"),
                number(json, "not_numbers"));
    }

    /** Reads the runs in the member {@code runs}. */
    public static List<Checkpoints.PastRun> toRuns(Map<?, ?> json) {
        return objects(json, "runs")
                .map(run -> new Checkpoints.PastRun(
                        number(run, "number"),
                        Instant.parse(text(run, "started")),
                        run.get("ended") == null
                                ? null
                                : new Checkpoints.End(
                                        Instant.parse(text(run, "ended")),
                                        number(run, "rows_read"),
                                        number(run, "rows_written"),
                                        number(run, "rows_rejected"),
                                        number(run, "rows_skipped"),
                                        (int) number(run, "exit_code"),
                                        (String) run.get("error")),
                        toOrigin(run)))
                .toList();
    }

    public static Checkpoints.Origin toOrigin(Map<?, ?> json) {
        return new Checkpoints.Origin(
                Checkpoints.Purpose.valueOf(text(json, "purpose").toUpperCase(Locale.ROOT)),
                number(json, "first_run"),
                (String) json.get("user"),
                objects(json, "inputs")
                        .map(input -> new Checkpoints.Input(text(input, "name"), (String) input.get("sha256")))
                        .toList());
    }

    private static Map<?, ?> object(@Nullable Object json) {
        return (Map<?, ?>) requireNonNull(json);
    }

    private static Stream<Map<?, ?>> objects(Map<?, ?> json, String key) {
        return ((List<?>) requireNonNull(json.get(key))).stream().map(AccountJson::object);
    }

    private static long number(Map<?, ?> json, String key) {
        return (Long) requireNonNull(json.get(key));
    }

    private static String text(Map<?, ?> json, String key) {
        return (String) requireNonNull(json.get(key));
    }
}
