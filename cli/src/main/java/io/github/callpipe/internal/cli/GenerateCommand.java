package io.github.callpipe.internal.cli;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.catalog.Catalog;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.internal.codegen.ClientGenerator;
import io.github.callpipe.internal.codegen.GeneratedSourceFolder;
import io.github.callpipe.internal.codegen.NamingStyle;
import io.github.callpipe.internal.jobfile.CommandSessions;
import io.github.callpipe.internal.jobfile.JobFactory;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Words;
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

    static int run(ParsedCommand request, Terminal terminal) {
        String packageName = request.flagValue("--package");
        String out = request.flagValue("--out");
        if (packageName == null || out == null) {
            throw JobErrors.refused(
                    "generate needs --package and --out, as in --package com.example.db --out src/main/java.");
        }
        NamingStyle namingStyle = new NamingStyle(
                packageName,
                requireNonNullElse(request.flagValue("--prefix"), NamingStyle.DEFAULT_PREFIX),
                request.hasFlag("--keep-names"));
        try {
            GeneratedSourceFolder folder = new GeneratedSourceFolder(
                    Path.of(out),
                    namingStyle,
                    ClientGenerator.generateSources(targets(request, terminal), namingStyle));
            SortedMap<Path, GeneratedSourceFolder.FileChange> changes = folder.findChanges();
            boolean check = request.hasFlag("--check");
            if (!check) {
                folder.apply(changes);
            }
            changes.forEach((file, fileChange) ->
                    terminal.print((check ? "would be " : "") + Words.lower(fileChange.name()) + " " + file + "\n"));
            boolean drifted = check && !changes.isEmpty();
            terminal.log(
                    drifted
                            ? "The files and the database have drifted apart. Run the same command without --check."
                            : Words.count(folder.size(), "file") + " up to date.");
            return drifted ? Main.FAILED : Main.DONE;
        } catch (IOException | InvalidPathException e) {
            throw JobErrors.failed("Cannot use " + out + ": " + Words.messageOf(e) + ".", e);
        }
    }

    private static List<ClientGenerator.RoutineToGenerate> targets(ParsedCommand request, Terminal terminal) {
        Routine.Kind kind = JobFactory.routineKind(request.settings());
        try (CommandSessions commandSessions = new CommandSessions(terminal)) {
            Catalog catalog = commandSessions.open(request.settings()).catalog();
            Set<Routine> routines = new LinkedHashSet<>();
            for (String name : request.operands()) {
                routines.addAll(
                        name.matches("[^\"]*[*?][^\"]*") ? matching(name, kind, catalog) : catalog.find(name, kind));
            }
            return routines.stream()
                    .map(routine -> new ClientGenerator.RoutineToGenerate(
                            catalog.describe(routine), catalog.isOverloaded(routine)))
                    .toList();
        }
    }

    private static List<Routine> matching(String pattern, Routine.@Nullable Kind kind, Catalog catalog) {
        List<Routine> found = catalog.matching(pattern).stream()
                .filter(routine -> !routine.system() && (kind == null || routine.kind() == kind))
                .toList();
        if (found.isEmpty()) {
            throw JobErrors.refused(
                    "No routine matches " + Words.quoted(pattern) + ". `callpipe list` shows the routines.");
        }
        return found;
    }
}
