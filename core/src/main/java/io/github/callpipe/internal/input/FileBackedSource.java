package io.github.callpipe.internal.input;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.io.InputRow;
import io.github.callpipe.io.Source;
import java.io.IOException;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A source that reads a file, and can report details about the file in addition to its rows. */
public interface FileBackedSource extends Source {
    /** Returns whether these are the field names of a rejects file, which is read back exactly as Callpipe wrote it. */
    static boolean isRejectsHeader(Collection<?> names) {
        return names.contains("error_row") && names.contains("error_undone");
    }

    /** Returns the line on which the last row began, or that row's number on the sheet, or 0 if there is neither. */
    default long lastLineNumber() {
        return 0;
    }

    default boolean isSheet() {
        return false;
    }

    /** Returns whether the delimiter or the first lines suggest that the field uses decimal commas. */
    default boolean suggestsDecimalComma(String field) {
        return false;
    }

    /** Returns a source with the same rows from the beginning, or null if the rows cannot be read again. */
    default @Nullable Source reopen() {
        return null;
    }

    /** Delegates every method that a subclass does not override to another source. */
    class ForwardingSource implements FileBackedSource {
        private final Source file;

        /** This is null if the wrapped source is not a file. */
        private final @Nullable FileBackedSource details;

        protected ForwardingSource(Source file) {
            this.file = file;
            this.details = file instanceof FileBackedSource own ? own : null;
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
        public long rowCount() {
            return file.rowCount();
        }

        @Override
        public double progress() {
            return file.progress();
        }

        @Override
        public long lastLineNumber() {
            return details == null ? 0 : details.lastLineNumber();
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
        public @Nullable Source reopen() {
            return details == null ? null : details.reopen();
        }

        @Override
        public void close() throws IOException {
            file.close();
        }
    }
}
