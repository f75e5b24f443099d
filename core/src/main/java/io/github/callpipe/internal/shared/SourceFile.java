package io.github.callpipe.internal.shared;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.io.InputRow;
import io.github.callpipe.io.Source;
import java.io.IOException;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A source that reads a file, and can tell more than its rows. */
public interface SourceFile extends Source {
    /** Whether these are the fields of a file of rejects, which is read as Callpipe wrote it. */
    static boolean areRejects(Collection<?> names) {
        return names.contains("error_row") && names.contains("error_undone");
    }

    /** The line on which the last row began, or its row on the sheet; 0 if it has none. */
    default long line() {
        return 0;
    }

    default boolean isSheet() {
        return false;
    }

    /** Whether the delimiter, or the first lines, give reason to expect decimal commas in the field. */
    default boolean suggestsDecimalComma(String field) {
        return false;
    }

    /** The same rows from their start, or null if they cannot be read again. */
    default @Nullable Source again() {
        return null;
    }

    /** Leaves to another source whatever a subclass does not override. */
    class Forwarding implements SourceFile {
        private final Source file;

        /** Null for a source that is no file. */
        private final @Nullable SourceFile details;

        protected Forwarding(Source file) {
            this.file = file;
            this.details = file instanceof SourceFile own ? own : null;
        }

        @Override
        public List<Field> fields() {
            return file.fields();
        }

        @Override
        public @Nullable InputRow next() throws IOException {
            return file.next();
        }

        @Override
        public boolean isBlank() {
            return file.isBlank();
        }

        @Override
        public boolean isPipe() {
            return file.isPipe();
        }

        @Override
        public boolean readsAhead() {
            return file.readsAhead();
        }

        @Override
        public double progress() {
            return file.progress();
        }

        @Override
        public long line() {
            return details == null ? 0 : details.line();
        }

        @Override
        public boolean isSheet() {
            return details != null && details.isSheet();
        }

        @Override
        public boolean suggestsDecimalComma(String field) {
            return details != null && details.suggestsDecimalComma(field);
        }

        @Override
        public @Nullable Source again() {
            return details == null ? null : details.again();
        }

        @Override
        public void close() throws IOException {
            file.close();
        }
    }
}
