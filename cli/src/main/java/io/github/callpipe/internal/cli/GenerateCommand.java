package io.github.callpipe.internal.cli;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.catalog.Catalog;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.internal.codegen.Generator;
import io.github.callpipe.internal.codegen.SourceFolder;
import io.github.callpipe.internal.codegen.Style;
import io.github.callpipe.internal.config.Databases;
import io.github.callpipe.internal.config.Jobs;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Words;
import java.io.IOException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.SortedMap;
import org.jspecify.annotations.Nullable;

/** Implements the {@code generate} command. */
final class GenerateCommand {
    private GenerateCommand() {}

    static int run(Request request, Terminal terminal) {
        String packageName = request.option("--package");
        String out = request.option("--out");
        if (packageName == null || out == null) {
            throw Problem.refused(
                    "generate needs --package and --out, as in --package com.example.db --out src/main/java.");
        }
        Style style = new Style(
                packageName,
                requireNonNullElse(request.option("--prefix"), Style.DEFAULT_PREFIX),
                request.has("--keep-names"));
        try {
            SourceFolder folder =
                    new SourceFolder(Path.of(out), style, Generator.sources(targets(request, terminal), style));
            SortedMap<Path, SourceFolder.Change> changes = folder.changes();
            boolean check = request.has("--check");
            if (!check) {
                folder.apply(changes);
            }
            changes.forEach((file, change) ->
                    terminal.print((check ? "would be " : "") + Words.lower(change.name()) + " " + file + "\n"));
            boolean drifted = check && !changes.isEmpty();
            terminal.say(
                    drifted
                            ? "The files and the database have drifted apart. Run the same command without --check."
                            : Words.count(folder.size(), "file") + " up to date.");
            return drifted ? Main.FAILED : Main.DONE;
        } catch (IOException | InvalidPathException e) {
            throw Problem.failed("Cannot use " + out + ": " + Words.cause(e) + ".", e);
        }
    }

    private static List<Generator.Target> targets(Request request, Terminal terminal) {
        Routine.Kind kind = Jobs.kind(request.settings());
        try (Databases databases = new Databases(terminal)) {
            Catalog catalog = databases.open(request.settings()).catalog();
            Set<Routine> routines = new LinkedHashSet<>();
            for (String name : request.operands()) {
                routines.addAll(
                        name.matches("[^\"]*[*?][^\"]*") ? matching(name, kind, catalog) : catalog.find(name, kind));
            }
            return routines.stream()
                    .map(routine -> new Generator.Target(catalog.describe(routine), catalog.isOverloaded(routine)))
                    .toList();
        }
    }

    private static List<Routine> matching(String pattern, Routine.@Nullable Kind kind, Catalog catalog) {
        List<Routine> found = catalog.matching(pattern).stream()
                .filter(routine -> !routine.system() && (kind == null || routine.kind() == kind))
                .toList();
        if (found.isEmpty()) {
            throw Problem.refused(
                    "No routine matches " + Words.quoted(pattern) + ". `callpipe list` shows the routines.");
        }
        return found;
    }
}
