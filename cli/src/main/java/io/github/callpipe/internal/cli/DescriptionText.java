package io.github.callpipe.internal.cli;

import io.github.callpipe.catalog.Description;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Parameter;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.internal.message.Words;
import java.util.ArrayList;
import java.util.List;

/** Formats the description of a routine as text for the terminal. */
public final class DescriptionText {
    private DescriptionText() {}

    public static String of(Description description) {
        Routine routine = description.routine();
        StringBuilder text = new StringBuilder(
                routine.kind().word() + " " + Terminal.escapeControlChars(routine.signature()) + "\n");
        if (routine.comment() != null) {
            routine.comment()
                    .lines()
                    .forEach(line -> text.append("  ")
                            .append(Terminal.escapeControlChars(line))
                            .append('\n'));
        }
        List<List<String>> parameters = new ArrayList<>();
        for (Parameter parameter : routine.parameters()) {
            String extra = parameter.fallback() != null
                    ? "default " + parameter.fallback()
                    : parameter.variadic() ? "variadic" : "";
            parameters.add(List.of(
                    parameter.position() + " " + parameter.name(),
                    parameter.type().name(),
                    Words.lower(parameter.direction().name()),
                    extra));
            addFields(parameters, parameter.type().attributes(), "    ");
        }
        appendSection(text, "Parameters", parameters);
        List<List<Field>> sets = description.resultSets();
        for (int i = 0; i < Math.max(1, sets.size()); i++) {
            List<List<String>> rows = new ArrayList<>();
            addFields(rows, i == 0 ? description.resultFields() : sets.get(i), "");
            if (description.complete() || !rows.isEmpty()) {
                appendSection(
                        text,
                        i > 0
                                ? "Result set " + (i + 1)
                                : sets.isEmpty() ? "Result fields" : "Result fields, for each result row",
                        rows);
            }
        }
        if (!description.complete()) {
            text.append("\nIt may return rows whose columns are known only after a call. --probe makes such a call.\n");
        }
        return text.toString();
    }

    private static void addFields(List<List<String>> rows, List<Field> fields, String indent) {
        for (Field field : fields) {
            rows.add(List.of(indent + field.name(), field.type().name(), "", ""));
            addFields(rows, field.type().attributes(), indent + "  ");
        }
    }

    private static void appendSection(StringBuilder text, String heading, List<List<String>> rows) {
        text.append('\n').append(heading).append(rows.isEmpty() ? ": none\n" : ":\n");
        for (List<String> row : rows) {
            StringBuilder line = new StringBuilder();
            for (int i = 0; i < row.size(); i++) {
                int column = i;
                int width = rows.stream()
                        .mapToInt(other -> other.get(column).length())
                        .max()
                        .orElse(0);
                line.append("  ")
                        .append(Terminal.escapeControlChars(row.get(i)))
                        .append(" ".repeat(width - row.get(i).length()));
            }
            text.append(line.toString().stripTrailing()).append('\n');
        }
    }
}
