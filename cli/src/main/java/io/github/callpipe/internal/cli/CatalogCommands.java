package io.github.callpipe.internal.cli;

import static java.util.stream.Collectors.joining;

import io.github.callpipe.catalog.Catalog;
import io.github.callpipe.catalog.Description;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.internal.jobfile.CommandSessions;
import io.github.callpipe.internal.jobfile.JobFactory;
import io.github.callpipe.internal.jobfile.report.RoutineJson;
import io.github.callpipe.internal.jobfile.settings.JobKey;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.value.JsonText;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Implements the {@code list} and {@code describe} commands. */
final class CatalogCommands {
    private final ParsedCommand request;
    private final Terminal terminal;

    CatalogCommands(ParsedCommand request, Terminal terminal) {
        this.request = request;
        this.terminal = terminal;
        String format = request.settings().text(JobKey.FORMAT, "table");
        if (!List.of("table", "json", "jsonl").contains(format)) {
            throw JobErrors.refused(request.command().commandName() + " prints text or JSON, not " + format + ".");
        }
    }

    int list() {
        Routine.Kind kind = JobFactory.routineKind(request.settings());
        List<Routine> routines;
        try (CommandSessions commandSessions = new CommandSessions(terminal)) {
            routines = commandSessions.open(request.settings()).catalog().matching(request.operand()).stream()
                    .filter(routine -> kind == null || routine.kind() == kind)
                    .toList();
        }
        if (!printJsonIfRequested(routines.stream().map(RoutineJson::brief).toList())) {
            terminal.print(routines.stream()
                    .map(routine -> String.format(
                            "%-10s%s\n", routine.kind().word(), Terminal.escapeControlChars(routine.signature())))
                    .collect(joining()));
        }
        if (routines.isEmpty()) {
            terminal.note(
                    request.operand().isEmpty()
                            ? "There are no routines but the database's own. `callpipe list '*'` shows those."
                            : "No routine matches " + Words.quoted(request.operand()) + ".");
        }
        return Main.DONE;
    }

    int describe() {
        List<Description> descriptions = new ArrayList<>();
        try (CommandSessions commandSessions = new CommandSessions(terminal)) {
            Catalog catalog = commandSessions.open(request.settings()).catalog();
            Routine.Kind kind = JobFactory.routineKind(request.settings());
            for (Routine routine : catalog.find(request.operand(), kind)) {
                Description known = catalog.describe(routine);
                if (request.hasFlag("--probe") && !known.complete()) {
                    // This throws if the name has several overloads, so that none of them is called.
                    catalog.findOne(request.operand(), kind);
                    known = confirmAndProbe(known, catalog);
                }
                descriptions.add(known);
            }
        }
        if (!printJsonIfRequested(descriptions.stream().map(RoutineJson::full).toList())) {
            terminal.print(descriptions.stream().map(DescriptionText::of).collect(joining("\n")));
        }
        return Main.DONE;
    }

    private Description confirmAndProbe(Description known, Catalog catalog) {
        terminal.note("--probe " + RoutineJson.probeWarning(known, "nulls"));
        if (!request.hasFlag("--yes") && !terminal.askToConfirm("Call it? [y/N] ")) {
            throw JobErrors.refused("The routine was not called. --yes probes without asking.");
        }
        return catalog.probe(known.routine());
    }

    private boolean printJsonIfRequested(List<Map<String, @Nullable Object>> objects) {
        String format = request.settings().text(JobKey.FORMAT, request.hasFlag("--json") ? "json" : "table");
        if (format.equals("jsonl")) {
            terminal.print(
                    objects.stream().map(object -> JsonText.of(object) + "\n").collect(joining()));
        } else if (format.equals("json")) {
            terminal.print(JsonText.pretty(objects) + "\n");
        }
        return !format.equals("table");
    }
}
