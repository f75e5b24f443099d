package io.github.callpipe.internal.cli;

import static java.util.stream.Collectors.joining;

import io.github.callpipe.Checkpoints;
import io.github.callpipe.internal.jobfile.CommandSessions;
import io.github.callpipe.internal.jobfile.report.AccountText;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.value.AccountJson;
import io.github.callpipe.internal.value.JsonText;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Implements the {@code status}, {@code forget} and {@code init} commands. */
record CheckpointCommands(ParsedCommand request, Terminal terminal) {
    private static final Pattern AGE =
            Pattern.compile("(\\d{1,6})\\s*(?:(d|days?)|(h|hours?)|(m|min|minutes?)|s|seconds?)");

    int status() {
        List<Checkpoints.Status> all;
        try (CommandSessions commandSessions = new CommandSessions(terminal)) {
            Checkpoints checkpoints = commandSessions.open(request.settings()).checkpoints();
            all = request.operands().isEmpty() ? checkpoints.all() : List.of(checkpoints.status(request.operand()));
        }
        if (request.hasFlag("--json")) {
            terminal.print(
                    JsonText.pretty(all.stream().map(CheckpointCommands::asJson).toList()) + "\n");
        } else if (all.isEmpty()) {
            terminal.note("There are no checkpoints in this schema.");
        } else {
            terminal.print(all.stream()
                    .flatMap(status -> asText(status, !request.operands().isEmpty()))
                    .map(line -> Terminal.escapeControlChars(line) + "\n")
                    .collect(joining()));
        }
        return Main.DONE;
    }

    private static Map<String, @Nullable Object> asJson(Checkpoints.Status status) {
        Map<String, @Nullable Object> json = new LinkedHashMap<>();
        json.put("name", status.name());
        json.put("state", Words.lower(status.state().name()));
        json.put("rows_done", status.rowsDone());
        json.put("rows_rejected", status.rowsRejected());
        Optional.ofNullable(status.account()).map(AccountJson::of).ifPresent(json::putAll);
        json.put("runs", status.runs().stream().map(run -> asJson(run, status)).toList());
        return json;
    }

    private static Map<String, @Nullable Object> asJson(Checkpoints.PastRun run, Checkpoints.Status status) {
        Map<String, @Nullable Object> json = AccountJson.of(run);
        json.put("continued_by", laterRunsOfJob(run, status));
        return json;
    }

    /** Returns the numbers of the later runs that resumed the run or retried its rejects. */
    private static List<Long> laterRunsOfJob(Checkpoints.PastRun run, Checkpoints.Status status) {
        long first = run.origin() == null ? run.number() : run.origin().firstRun();
        return status.runs().stream()
                .filter(later -> later.number() > run.number()
                        && later.origin() != null
                        && later.origin().firstRun() == first)
                .map(Checkpoints.PastRun::number)
                .sorted()
                .toList();
    }

    /** @param inFull whether to show the account and every run, rather than only the last run */
    private static Stream<String> asText(Checkpoints.Status status, boolean inFull) {
        String head = status.name() + ": " + Words.lower(status.state().name()) + ", "
                + Words.count(status.rowsDone(), "row") + " done"
                + (status.rowsRejected() == 0 ? "" : ", " + Words.count(status.rowsRejected(), "reject"));
        // The account of a run without a recorded end lags behind its commits.
        boolean showsAccount = inFull && status.runs().stream().limit(1).allMatch(run -> run.end() != null);
        Stream<String> account = Stream.ofNullable(showsAccount ? status.account() : null)
                .filter(own -> !Objects.equals(own.rows(), 0L))
                .flatMap(own -> AccountText.of(own).stream());
        Stream<String> runs =
                status.runs().stream().limit(inFull ? Long.MAX_VALUE : 1).flatMap(run -> asText(run, status));
        return Stream.concat(Stream.of(head), Stream.concat(runs, account).map(line -> "  " + line));
    }

    private static Stream<String> asText(Checkpoints.PastRun run, Checkpoints.Status status) {
        Checkpoints.End end = run.end();
        String outcome = end == null
                ? "no end recorded"
                : String.format(
                        Locale.ROOT,
                        "exit %d after %.1f s: %,d read, %,d written, %,d rejected, %,d skipped",
                        end.exitCode(),
                        Duration.between(run.started(), end.time()).toMillis() / 1000.0,
                        end.rowsRead(),
                        end.rowsWritten(),
                        end.rowsRejected(),
                        end.rowsSkipped());
        List<String> details = new ArrayList<>();
        Stream.ofNullable(end == null ? null : end.error())
                .flatMap(String::lines)
                .forEach(details::add);
        Checkpoints.Origin origin = run.origin();
        if (origin != null) {
            List<Long> later = laterRunsOfJob(run, status);
            details.add(Stream.of(
                            "run " + run.number() + (origin.user() == null ? "" : " by " + origin.user()),
                            AccountText.purposeOf(run),
                            later.isEmpty()
                                    ? ""
                                    : later.stream()
                                            .map(String::valueOf)
                                            .collect(joining(
                                                    " and ",
                                                    later.size() == 1 ? "continued by run " : "continued by runs ",
                                                    "")))
                    .filter(part -> !part.isEmpty())
                    .collect(joining(", ")));
            origin.inputs()
                    .forEach(input -> details.add(
                            "input " + input.name() + (input.sha256() == null ? "" : ", SHA-256 " + input.sha256())));
        }
        return Stream.concat(
                Stream.of(run.started().truncatedTo(ChronoUnit.SECONDS) + "  " + outcome),
                details.stream().map(line -> "  " + line));
    }

    int init() {
        String schema = request.flagValue("--schema");
        List<String> roles = request.flagValues("--grant-to");
        try (CommandSessions commandSessions = new CommandSessions(terminal)) {
            Checkpoints checkpoints = commandSessions.open(request.settings()).checkpoints();
            if (request.hasFlag("--print")) {
                checkpoints.sqlToCreateTables(schema, roles).forEach(statement -> terminal.print(statement + ";\n"));
            } else {
                checkpoints.createTables(schema, roles);
                terminal.log("Callpipe's tables are ready"
                        + (roles.isEmpty() ? "." : ", and " + String.join(" and ", roles) + " may use them."));
            }
        }
        return Main.DONE;
    }

    int forget() {
        String name = request.operand();
        String age = request.flagValue("--older-than");
        JobErrors.require(age == null || !request.hasFlag("--steps"), "Pass either --older-than or --steps.");
        Instant before = age == null ? null : Instant.now().minus(parseAge(age));
        try (CommandSessions commandSessions = new CommandSessions(terminal)) {
            Checkpoints checkpoints = commandSessions.open(request.settings()).checkpoints();
            long rows = checkpoints.status(name).rowsDone();
            if (before != null) {
                Checkpoints.Marks marks = checkpoints.doneBefore(name, before);
                String when = " from before " + before.truncatedTo(ChronoUnit.SECONDS);
                if (marks.keys() + marks.files() == 0) {
                    terminal.log("Checkpoint " + name + " has nothing" + when + ".");
                    return Main.DONE;
                }
                confirm((marks.keys() > 0 ? Words.count(marks.keys(), "key") : Words.count(marks.files(), "file"))
                        + " of checkpoint " + name + when + ". Their rows would run again if they came in the input.");
                checkpoints.forgetBefore(name, before);
            } else if (request.hasFlag("--steps")) {
                confirm("the steps of checkpoint " + name
                        + ". Its next run may have others, and would still skip the " + Words.count(rows, "row")
                        + " done.");
                checkpoints.forgetSteps(name);
            } else {
                confirm("checkpoint " + name + ", with " + Words.count(rows, "row")
                        + " done. Its next run would run every row again, and replace its outputs.");
                checkpoints.forget(name);
            }
        }
        terminal.log("Forgotten.");
        return Main.DONE;
    }

    private void confirm(String what) {
        terminal.log("This forgets " + what);
        JobErrors.require(
                request.hasFlag("--yes") || terminal.askToConfirm("Forget? [y/N] "),
                "Nothing was forgotten. --yes forgets without asking.");
    }

    private static Duration parseAge(String text) {
        Matcher age = AGE.matcher(Words.lower(text.strip()));
        JobErrors.require(
                age.matches(),
                "--older-than takes a number with d, h, m or s, such as 90d; not " + Words.quoted(text) + ".");
        return Duration.of(
                Long.parseLong(age.group(1)),
                age.group(2) != null
                        ? ChronoUnit.DAYS
                        : age.group(3) != null
                                ? ChronoUnit.HOURS
                                : age.group(4) != null ? ChronoUnit.MINUTES : ChronoUnit.SECONDS);
    }
}
