package io.github.callpipe.internal.input;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.shared.NameMatch;
import io.github.callpipe.internal.shared.Numbers;
import io.github.callpipe.internal.shared.SourceFile;
import io.github.callpipe.io.InputRow;
import io.github.callpipe.io.Source;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Which columns of one file show a decimal comma anywhere. The file is read for that only once a value like 1.200 depends on it. */
final class DecimalCommas {
    private final Supplier<Source> reopen;
    private final Map<String, Boolean> answers = new HashMap<>();
    private @Nullable List<String> columns;

    DecimalCommas(Supplier<Source> reopen) {
        this.reopen = reopen;
    }

    /** @param column as this or another file of the input spells it */
    synchronized boolean areIn(String column) {
        return answers.computeIfAbsent(column, name -> {
            try {
                columns = columns != null ? columns : find();
                return !NameMatch.best(name, columns).isEmpty();
            } catch (CallpipeException e) {
                // Nothing is known of a file that cannot be opened again, so the doubt remains.
                return true;
            }
        });
    }

    private List<String> find() {
        Source source = reopen.get();
        List<Field> fields = source.fields();
        boolean[] shows = new boolean[fields.size()];
        int undecided = 0;
        for (int i = 0; i < shows.length; i++) {
            shows[i] = source instanceof SourceFile file
                    && file.suggestsDecimalComma(fields.get(i).name());
            undecided += shows[i] ? 0 : 1;
        }
        try (source) {
            for (InputRow row = undecided == 0 ? null : source.next(); row != null; row = source.next()) {
                for (int i = 0; i < shows.length; i++) {
                    shows[i] = shows[i] || (row.values()[i] instanceof String text && Numbers.showsDecimalComma(text));
                }
            }
        } catch (IOException e) {
            // The run reports this fault when it comes to it, and takes no later row.
        }
        return IntStream.range(0, shows.length)
                .filter(i -> shows[i])
                .mapToObj(i ->
                        requireNonNullElse(fields.get(i).origin(), fields.get(i).name()))
                .toList();
    }
}
