package io.github.callpipe.internal.journal.marks;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.connection.StopRequest;
import io.github.callpipe.internal.engine.NumberedRows;
import io.github.callpipe.internal.engine.RejectsFileRows;
import io.github.callpipe.internal.input.MultiFileSource;
import io.github.callpipe.internal.input.NameMatch;
import io.github.callpipe.internal.input.RowLocations;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.MessageText;
import io.github.callpipe.internal.message.NoteListener;
import io.github.callpipe.internal.plan.row.WorkRow;
import io.github.callpipe.internal.spool.RowDigest;
import io.github.callpipe.io.Source;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** Computes checksums of a file's rows that depend on neither the order nor the spelling of its columns. */
final class FileChecksums {
    /** Maps each field's normalised name to its index. */
    private final Map<String, Integer> columns = new TreeMap<>();

    /**
     * Prepares the checksums for the given fields.
     *
     * @param nameField the field that holds the file's name, which is left out of the checksum
     */
    FileChecksums(List<Field> fields, @Nullable String nameField) {
        Set<String> taken = new HashSet<>();
        for (int i = 0; i < fields.size(); i++) {
            String field = fields.get(i).name();
            if (!field.equals(nameField)) {
                columns.put(Field.claim(NameMatch.normalize(field), taken), i);
            }
        }
    }

    long checksumOf(WorkRow line, long rowInFile) {
        List<@Nullable Object> content = new ArrayList<>();
        content.add(rowInFile);
        if (line.raw() != null) {
            content.add(line.raw());
        }
        columns.forEach((field, column) -> {
            if (line.raw() == null && line.values()[column] != null) {
                content.add(field);
                content.add(line.values()[column]);
            }
        });
        return RowDigest.checksum(content.toArray());
    }

    interface RowChecksumVisitor {
        /**
         * Receives a row.
         *
         * @param checksum computes the row's checksum on demand
         */
        void visitRow(long number, LongSupplier checksum);
    }

    /**
     * Reads a single file of a folder. A file that cannot be read is recorded as refused.
     *
     * @return whether the file was read to its end
     */
    static boolean read(MultiFileSource folder, String file, StopRequest stop, RowChecksumVisitor rowChecksumVisitor) {
        try (Source source = folder.open(file)) {
            NumberedRows rows = RejectsFileRows.wrapIfRejects(
                    NumberedRows.of(source, RowLocations.NONE, List.of()), true, NoteListener.NONE);
            FileChecksums sums =
                    new FileChecksums(rows.fields(), folder.places().nameField());
            for (WorkRow row = rows.next(); row != null && !stop.isRequested(); row = rows.next()) {
                WorkRow line = row;
                rowChecksumVisitor.visitRow(line.number(), () -> sums.checksumOf(line, line.number()));
            }
            return !stop.isRequested();
        } catch (IOException e) {
            folder.recordRefusal(
                    file, JobErrors.refused("Cannot read " + file + ": ", MessageText.ofException(e), "."));
            return false;
        }
    }
}
