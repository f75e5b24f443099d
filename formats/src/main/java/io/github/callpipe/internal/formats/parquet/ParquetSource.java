package io.github.callpipe.internal.formats.parquet;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.input.FileBackedSource;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.value.BadValueException;
import io.github.callpipe.io.InputRow;
import java.io.EOFException;
import java.io.IOException;
import java.nio.file.Path;
import java.time.DateTimeException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.parquet.ParquetReadOptions;
import org.apache.parquet.column.page.PageReadStore;
import org.apache.parquet.conf.PlainParquetConfiguration;
import org.apache.parquet.crypto.ParquetCryptoRuntimeException;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.convert.GroupRecordConverter;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.io.ColumnIOFactory;
import org.apache.parquet.io.LocalInputFile;
import org.apache.parquet.io.RecordReader;
import org.apache.parquet.schema.MessageType;
import org.jspecify.annotations.Nullable;

/** Reads a Parquet file one row group at a time. */
public final class ParquetSource implements FileBackedSource {
    private final ParquetFileReader file;
    private final MessageType schema;
    private final List<ParquetColumnReader> columns;
    private @Nullable RecordReader<Group> records;
    private long leftInGroup;
    private long rowsRead;

    private ParquetSource(ParquetFileReader file) {
        this.file = file;
        schema = file.getFileMetaData().getSchema();
        columns = IntStream.range(0, schema.getFieldCount())
                .mapToObj(i -> ParquetColumnReader.of(schema, i))
                .toList();
        file.getRowGroups()
                .forEach(group ->
                        group.getColumns().forEach(column -> new ParquetCodecs().getDecompressor(column.getCodec())));
    }

    public static ParquetSource open(Path path) throws IOException {
        try {
            ParquetFileReader file = ParquetFileReader.open(
                    new LocalInputFile(path),
                    ParquetReadOptions.builder(new PlainParquetConfiguration())
                            .withCodecFactory(new ParquetCodecs())
                            .usePageChecksumVerification()
                            .build());
            try {
                return new ParquetSource(file);
            } catch (RuntimeException | StackOverflowError e) {
                file.close();
                throw e;
            }
        } catch (ParquetCryptoRuntimeException e) {
            throw new IOException("it is encrypted, and Callpipe takes no keys. Export it without encryption", e);
        } catch (IllegalArgumentException e) {
            throw new IOException(e.getMessage(), e);
        } catch (RuntimeException | StackOverflowError e) {
            throw new IOException("it is not a Parquet file, or it is damaged", e);
        }
    }

    @Override
    public List<Field> fields() {
        Set<String> taken = new HashSet<>();
        return IntStream.range(0, columns.size())
                .mapToObj(i -> new Field(
                        Field.claim(schema.getFieldName(i), taken),
                        columns.get(i).type(),
                        null,
                        schema.getFieldName(i)))
                .toList();
    }

    @Override
    public @Nullable InputRow next() throws IOException {
        Group record;
        try {
            while (leftInGroup == 0) {
                records = null;
                PageReadStore group = file.readNextRowGroup();
                if (group == null) {
                    return null;
                }
                leftInGroup = group.getRowCount();
                records = new ColumnIOFactory()
                        .getColumnIO(schema)
                        .getRecordReader(group, new GroupRecordConverter(schema));
            }
            leftInGroup--;
            record = requireNonNull(records).read();
        } catch (EOFException e) {
            throw new IOException("the Parquet file is damaged: a column is longer than its footer says", e);
        } catch (RuntimeException e) {
            // The library wraps the exceptions that {@link ParquetCodecs} throws.
            Throwable reason = e.getCause() instanceof IOException inner ? inner : e;
            throw new IOException("the Parquet file is damaged, or beyond a limit: " + Words.messageOf(reason), e);
        }
        rowsRead++;
        @Nullable Object[] values = new Object[columns.size()];
        for (int i = 0; i < values.length; i++) {
            try {
                values[i] = columns.get(i).reader().read(record, i, 0);
            } catch (BadValueException | DateTimeException e) {
                return InputRow.unparsed(
                        values.length, "column " + schema.getFieldName(i) + ": " + e.getMessage(), record.toString());
            }
        }
        return new InputRow(values);
    }

    @Override
    public boolean readsAhead() {
        return true;
    }

    @Override
    public long rowCount() {
        return file.getRecordCount();
    }

    @Override
    public double progress() {
        return (double) rowsRead / Math.max(1, file.getRecordCount());
    }

    @Override
    public void close() throws IOException {
        file.close();
    }
}
