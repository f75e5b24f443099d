package io.github.callpipe.internal.cli;

import static java.util.stream.Collectors.joining;

import io.github.callpipe.internal.Problem;
import io.github.callpipe.internal.Words;
import io.github.callpipe.internal.config.Databases;
import io.github.callpipe.internal.config.Jobs;
import io.github.callpipe.internal.config.Key;
import io.github.callpipe.internal.plan.Overloads;
import io.github.callpipe.internal.routine.Routine;
import io.github.callpipe.internal.routine.RoutineKind;
import io.github.callpipe.internal.run.Aside;
import io.github.callpipe.internal.run.Session;
import io.github.callpipe.internal.step.Description;
import io.github.callpipe.internal.step.Descriptions;
import io.github.callpipe.internal.step.Finder;
import io.github.callpipe.internal.value.JsonText;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** {@code list} and {@code describe}. */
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
        RoutineKind kind = Jobs.kind(request.settings());
        List<Routine> routines;
        try (Databases databases = new Databases(terminal)) {
            Session session = databases.open(request.settings());
            try {
                routines = Finder.matching(request.operand(), session.catalog().routines(null)).stream()
                        .filter(routine -> kind == null || routine.kind() == kind)
                        .toList();
            } catch (SQLException e) {
                throw session.problem("read the catalog", e);
            }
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
            Session session = databases.open(request.settings());
            try {
                List<Routine> routines =
                        new Finder(session.catalog()).routines(request.operand(), Jobs.kind(request.settings()));
                for (Routine routine : routines) {
                    Description known =
                            Description.of(routine, session.catalog().signs(routine));
                    boolean probe = request.has("--probe") && !known.complete();
                    if (probe && routines.size() > 1) {
                        throw Overloads.tie(routines);
                    }
                    descriptions.add(probe ? probed(known, session) : known);
                }
            } catch (SQLException e) {
                throw session.problem("read the catalog", e);
            }
        }
        if (!printedJson(descriptions.stream().map(Descriptions::full).toList())) {
            terminal.print(descriptions.stream().map(DescriptionText::of).collect(joining("\n")));
        }
        return Main.DONE;
    }

    private Description probed(Description known, Session session) {
        terminal.note("--probe " + known.probeWarning());
        if (!request.has("--yes") && !terminal.confirms("Call it? [y/N] ")) {
            throw Problem.refused("The routine was not called. --yes probes without asking.");
        }
        return Aside.probe(session, known);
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
