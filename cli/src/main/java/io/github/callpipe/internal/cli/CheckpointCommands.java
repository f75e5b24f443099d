package io.github.callpipe.internal.cli;

import io.github.callpipe.Checkpoints;
import io.github.callpipe.internal.jobfile.CommandSessions;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.value.JsonText;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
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
            all.forEach(status -> terminal.print(asText(
                    status, request.operands().isEmpty() ? 1 : status.runs().size())));
        }
        return Main.DONE;
    }

    private static Map<String, Object> asJson(Checkpoints.Status status) {
        Map<String, Object> json = new LinkedHashMap<>();
        json.put("name", status.name());
        json.put("state", Words.lower(status.state().name()));
        json.put("rows_done", status.rowsDone());
        json.put("rows_rejected", status.rowsRejected());
        json.put("runs", status.runs().stream().map(CheckpointCommands::asJson).toList());
        return json;
    }

    private static Map<String, @Nullable Object> asJson(Checkpoints.PastRun run) {
        Optional<Checkpoints.End> end = Optional.ofNullable(run.end());
        Map<String, @Nullable Object> json = new LinkedHashMap<>();
        json.put("started", run.started().toString());
        json.put("ended", end.map(known -> known.time().toString()).orElse(null));
        json.put("rows_read", end.map(Checkpoints.End::rowsRead).orElse(null));
        json.put("rows_written", end.map(Checkpoints.End::rowsWritten).orElse(null));
        json.put("rows_rejected", end.map(Checkpoints.End::rowsRejected).orElse(null));
        json.put("rows_skipped", end.map(Checkpoints.End::rowsSkipped).orElse(null));
        json.put("exit_code", end.map(known -> (long) known.exitCode()).orElse(null));
        json.put("error", end.map(Checkpoints.End::error).orElse(null));
        return json;
    }

    private static String asText(Checkpoints.Status status, int runs) {
        return Terminal.escapeControlChars(status.name()) + ": "
                + Words.lower(status.state().name()) + ", " + Words.count(status.rowsDone(), "row") + " done"
                + (status.rowsRejected() == 0 ? "" : ", " + Words.count(status.rowsRejected(), "reject")) + "\n"
                + status.runs().stream()
                        .limit(runs)
                        .map(CheckpointCommands::asText)
                        .collect(Collectors.joining());
    }

    private static String asText(Checkpoints.PastRun run) {
        Checkpoints.End end = run.end();
        String start = "  " + run.started().truncatedTo(ChronoUnit.SECONDS) + "  ";
        if (end == null) {
            return start + "no end recorded\n";
        }
        return start
                + String.format(
                        Locale.ROOT,
                        "exit %d after %.1f s: %,d read, %,d written, %,d rejected, %,d skipped\n",
                        end.exitCode(),
                        Duration.between(run.started(), end.time()).toMillis() / 1000.0,
                        end.rowsRead(),
                        end.rowsWritten(),
                        end.rowsRejected(),
                        end.rowsSkipped())
                + Stream.ofNullable(end.error())
                        .flatMap(String::lines)
                        .map(line -> "    " + Terminal.escapeControlChars(line) + "\n")
                        .collect(Collectors.joining());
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
