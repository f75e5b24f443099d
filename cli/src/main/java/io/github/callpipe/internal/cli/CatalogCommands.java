package io.github.callpipe.internal.cli;

import static java.util.stream.Collectors.joining;

import io.github.callpipe.catalog.Catalog;
import io.github.callpipe.catalog.Description;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.internal.config.Databases;
import io.github.callpipe.internal.config.Jobs;
import io.github.callpipe.internal.config.Key;
import io.github.callpipe.internal.report.Descriptions;
import io.github.callpipe.internal.shared.JsonText;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Words;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Implements the {@code list} and {@code describe} commands. */
final class CatalogCommands {
    private final Request request;
    private final Terminal terminal;

    CatalogCommands(Request request, Terminal terminal) {
        this.request = request;
        this.terminal = terminal;
        String format = request.settings().text(Key.FORMAT, "table");
        if (!List.of("table", "json", "jsonl").contains(format)) {
            throw Problem.refused(request.command().word() + " prints text or JSON, not " + format + ".");
        }
    }

    int list() {
        Routine.Kind kind = Jobs.kind(request.settings());
        List<Routine> routines;
        try (Databases databases = new Databases(terminal)) {
            routines = databases.open(request.settings()).catalog().matching(request.operand()).stream()
                    .filter(routine -> kind == null || routine.kind() == kind)
                    .toList();
        }
        if (!printedJson(routines.stream().map(Descriptions::brief).toList())) {
            terminal.print(routines.stream()
                    .map(routine ->
                            String.format("%-10s%s\n", routine.kind().word(), Terminal.visible(routine.signature())))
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
        try (Databases databases = new Databases(terminal)) {
            Catalog catalog = databases.open(request.settings()).catalog();
            Routine.Kind kind = Jobs.kind(request.settings());
            for (Routine routine : catalog.find(request.operand(), kind)) {
                Description known = catalog.describe(routine);
                if (request.has("--probe") && !known.complete()) {
                    // This throws if the name has several overloads, so that none of them is called.
                    catalog.findOne(request.operand(), kind);
                    known = probed(known, catalog);
                }
                descriptions.add(known);
            }
        }
        if (!printedJson(descriptions.stream().map(Descriptions::full).toList())) {
            terminal.print(descriptions.stream().map(DescriptionText::of).collect(joining("\n")));
        }
        return Main.DONE;
    }

    private Description probed(Description known, Catalog catalog) {
        terminal.note("--probe " + Descriptions.probeWarning(known, "nulls"));
        if (!request.has("--yes") && !terminal.confirms("Call it? [y/N] ")) {
            throw Problem.refused("The routine was not called. --yes probes without asking.");
        }
        return catalog.probe(known.routine());
    }

    private boolean printedJson(List<Map<String, @Nullable Object>> objects) {
        String format = request.settings().text(Key.FORMAT, request.has("--json") ? "json" : "table");
        if (format.equals("jsonl")) {
            terminal.print(
                    objects.stream().map(object -> JsonText.of(object) + "\n").collect(joining()));
        } else if (format.equals("json")) {
            terminal.print(JsonText.pretty(objects) + "\n");
        }
        return !format.equals("table");
    }
}
