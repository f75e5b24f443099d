package io.github.callpipe.internal.input;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.io.InputRow;
import io.github.callpipe.io.Source;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the columns of one file that contain a decimal comma anywhere. The file is scanned only when a value such as
 * 1.200 depends on the answer.
 */
public final class DecimalCommaScanner {
    private static final Pattern DECIMAL_COMMA = Pattern.compile("[(+\\-\u2212\\p{Sc}\\h]*"
            + "(?:\\d{1,3}(?:[.'\u2019\\h]\\d{3})+,\\d+|[1-9]\\d{0,2}(?:\\.\\d{3}){2,}|\\d+,(?:\\d{1,2}|\\d{4,})|(?:0|\\d{4,}),\\d+)"
            + "(?:[eE][+-]?\\d+)?[)\\-\\p{Sc}\\h]*");

    private final Supplier<Source> reopen;
    private final Map<String, Boolean> cache = new HashMap<>();
    private @Nullable List<String> columns;

    DecimalCommaScanner(Supplier<Source> reopen) {
        this.reopen = reopen;
    }

    /**
     * Returns whether the column contains a decimal comma.
     *
     * @param column the column's name, as spelled in this file or in another file of the input
     */
    synchronized boolean hasDecimalComma(String column) {
        return cache.computeIfAbsent(column, name -> {
            try {
                columns = columns != null ? columns : scanForCommaColumns();
                return !NameMatch.bestMatches(name, columns).isEmpty();
            } catch (CallpipeException e) {
                // A file that cannot be reopened cannot be scanned, so the value stays ambiguous.
                return true;
            }
        });
    }

    private List<String> scanForCommaColumns() {
        Source source = reopen.get();
        List<Field> fields = source.fields();
        boolean[] shows = new boolean[fields.size()];
        int undecided = 0;
        for (int i = 0; i < shows.length; i++) {
            shows[i] = source instanceof FileBackedSource file
                    && file.suggestsDecimalComma(fields.get(i).name());
            undecided += shows[i] ? 0 : 1;
        }
        try (source) {
            for (InputRow row = undecided == 0 ? null : source.next(); row != null; row = source.next()) {
                for (int i = 0; i < shows.length; i++) {
                    shows[i] = shows[i] || (row.values()[i] instanceof String text && showsDecimalComma(text));
                }
            }
        } catch (IOException e) {
            // The run reports this error when it reaches it, and takes no later row.
        }
        return IntStream.range(0, shows.length)
                .filter(i -> shows[i])
                .mapToObj(i ->
                        requireNonNullElse(fields.get(i).origin(), fields.get(i).name()))
                .toList();
    }

    /** Returns whether the text is a number that makes sense only in a locale with decimal commas. */
    public static boolean showsDecimalComma(String text) {
        return text.length() < 2000
                && (text.indexOf(',') > 0 || text.indexOf('.') != text.lastIndexOf('.'))
                && DECIMAL_COMMA.matcher(text).matches();
    }
}
