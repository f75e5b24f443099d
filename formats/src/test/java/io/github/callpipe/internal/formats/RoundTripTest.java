package io.github.callpipe.internal.formats;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.files.FileSinks;
import io.github.callpipe.internal.files.FileSources;
import io.github.callpipe.internal.value.ValueText;
import io.github.callpipe.internal.value.convert.TypeNameParser;
import io.github.callpipe.io.Sink;
import io.github.callpipe.io.Source;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Random typed rows come back from each format with the same text. */
class RoundTripTest {
    private static final String[] PIECES = {
        "a", "é", "😀", "\"", ",", ";", "\t", "\n", "\r", " ", "=", "#", "\\", "<&", "\u0001", "_x0041_", "1", "null"
    };
    private static final List<String> TYPES = List.of(
            "bigint",
            "text",
            "numeric(30,4)",
            "numeric",
            "double",
            "real",
            "boolean",
            "date",
            "time",
            "timestamp",
            "timestamptz",
            "bytea",
            "int[]");

    @TempDir
    Path folder;

    private static Object value(Type type, Random random) {
        LocalDateTime moment = LocalDateTime.ofEpochSecond(
                random.nextLong(-20_000_000_000L, 20_000_000_000L),
                random.nextInt(3) * random.nextInt(500) * 1_000_000 + random.nextInt(2) * 1000,
                ZoneOffset.UTC);
        return switch (type.kind()) {
            case INTEGER -> random.nextLong() >> random.nextInt(64);
            case DECIMAL ->
                new BigDecimal(new BigInteger(random.nextInt(90), random), 4)
                        .add(new BigDecimal("0.0001"))
                        .negate();
            case DOUBLE -> random.nextGaussian() * Math.pow(10, random.nextInt(-30, 30));
            case REAL -> random.nextFloat();
            case BOOLEAN -> random.nextBoolean();
            case DATE -> moment.toLocalDate();
            case TIME -> moment.toLocalTime();
            case TIMESTAMP -> moment.plusSeconds(moment.toLocalTime().equals(LocalTime.MIDNIGHT) ? 1 : 0);
            case TIMESTAMP_WITH_ZONE -> moment.atOffset(ZoneOffset.UTC);
            case BINARY -> BigInteger.valueOf(random.nextLong()).toByteArray();
            case ARRAY -> Arrays.asList(1L, null, (long) random.nextInt());
            default ->
                random.ints(random.nextInt(6), 0, PIECES.length)
                        .mapToObj(i -> PIECES[i])
                        .collect(joining());
        };
    }

    /** Numbers by their worth, since a spreadsheet keeps no trailing zero. */
    private static List<String> texts(Object[] row, List<Field> fields) {
        return IntStream.range(0, row.length)
                .mapToObj(i -> row[i] == null
                        ? null
                        : fields.get(i).type().kind().isNumber()
                                ? new BigDecimal(ValueText.of(row[i]))
                                        .stripTrailingZeros()
                                        .toString()
                                : ValueText.of(row[i]))
                .toList();
    }

    @ParameterizedTest
    @ValueSource(strings = {"csv", "tsv", "json", "jsonl", "xlsx", "parquet", "csv.gz", "json.gz", "jsonl.gz"})
    void rowsComeBack(String extension) throws IOException {
        List<Field> fields = IntStream.range(0, TYPES.size())
                .mapToObj(i -> new Field("field " + i, TypeNameParser.parse(TYPES.get(i))))
                .toList();
        for (int seed = 0; seed < 12; seed++) {
            Random random = new Random(seed);
            Path file = folder.resolve("rows." + extension);
            FileFormat fileFormat = FileFormat.fromFileName(file.toString());
            Sink sink = FileSinks.file(file, WriteOptions.of(fileFormat));
            sink.open();
            sink.begin(fields);
            List<List<String>> committed = new ArrayList<>();
            for (int transaction = random.nextInt(5); transaction > 0; transaction--) {
                List<Object[]> rows = Stream.generate(() -> fields.stream()
                                .map(field -> fields.indexOf(field) > 0 && random.nextInt(6) == 0
                                        ? null
                                        : value(field.type(), random))
                                .toArray())
                        .limit(1 + random.nextInt(300))
                        .toList();
                sink.prepare(fields, rows);
                if (random.nextInt(4) == 0) {
                    sink.undone();
                } else {
                    sink.committed();
                    rows.forEach(row -> committed.add(texts(row, fields)));
                }
            }
            sink.close();
            sink.release();
            try (Source source = FileSources.file(file, ReadOptions.of(fileFormat), note -> {})) {
                for (List<String> row : committed) {
                    assertThat(texts(source.next().values(), fields))
                            .as("seed " + seed)
                            .isEqualTo(row);
                }
                assertThat(source.next()).isNull();
                assertThat(Field.names(source.fields())).isEqualTo(source.isBlank() ? List.of() : Field.names(fields));
            }
        }
    }

    @Test
    void aSheetsLimitsAreErrorsBeforeTheCommit() throws IOException {
        Sink sink = FileSinks.file(folder.resolve("big.xlsx"), WriteOptions.of(FileFormat.XLSX));
        List<Field> fields = List.of(new Field("a", Type.TEXT));
        assertThatThrownBy(() -> sink.prepare(fields, Collections.nCopies(1_048_576, new Object[] {"x"})))
                .hasMessageContaining("1,048,576 rows");
        assertThatThrownBy(() -> sink.prepare(fields, List.<Object[]>of(new Object[] {"x".repeat(40_000)})))
                .hasMessageContaining("32,767");
    }
}
