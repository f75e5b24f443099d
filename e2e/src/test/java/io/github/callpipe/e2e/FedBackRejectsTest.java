package io.github.callpipe.e2e;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.files.FileSinks;
import io.github.callpipe.internal.formats.FileFormat;
import io.github.callpipe.internal.formats.WriteOptions;
import io.github.callpipe.io.Sink;
import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Any row gives the same arguments from the rejects as from the input, under the same flags. */
class FedBackRejectsTest {
    private static final int ROWS = 25;
    private static final List<String> NAMES = List.of("id", "note", "amount", "ratio", "due", "doc");
    private static final List<String> TEXTS = List.of(
            "Müller",
            "=1+1",
            "'=1+1",
            "+49 30",
            "@x",
            "-",
            "NA",
            "",
            " ",
            "a;b",
            "a,b",
            "say \"hi\"",
            "two\nlines",
            "007",
            "1.200",
            "€ß",
            "\ttab",
            "true",
            "=\"007\"",
            "Total",
            "back\\slash");
    private static final List<String> NUMBERS =
            List.of("1.125", "1.200", "1,5", "1.200,50", "1,234", "12", "-3.500", "1e3", "(2.50)", "1.2E+12", "x");
    private static final List<String> DATES =
            List.of("2025-04-03", "03.04.2025", "03/04/2025", "28/04/2025", "2025-04-03T00:00:00", "");

    @TempDir
    Path folder;

    private Random random;

    private <T> T any(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    static LongStream seeds() {
        long first = Long.getLong("callpipe.seed", 1);
        return LongStream.range(first, first + Integer.getInteger("callpipe.seeds", 400) / 10);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void theyGiveTheArgumentsOfTheInput(long seed) throws IOException {
        random = new Random(seed * 7919);
        Database database = Database.fresh(
                Engine.POSTGRESQL,
                "CREATE TABLE t (id int, arguments text); CREATE TABLE closed (); INSERT INTO closed DEFAULT VALUES",
                "CREATE PROCEDURE put(id int, note text, amount numeric, ratio float8, due date, doc jsonb) LANGUAGE plpgsql AS $$ BEGIN"
                        + " IF EXISTS (SELECT FROM closed) THEN RAISE 'closed %', id; END IF; INSERT INTO t VALUES (id, (note, amount, ratio, due, doc)::text); END $$");
        FileFormat fileFormat = any(List.of(
                FileFormat.CSV, FileFormat.CSV, FileFormat.CSV, FileFormat.JSONL, FileFormat.XLSX, FileFormat.PARQUET));
        String input = "in." + fileFormat.lowerCaseName();
        String flags = (fileFormat == FileFormat.CSV ? writeCsv(input) : writeTyped(input, fileFormat))
                + any(List.of("", "", " --locale de", " --locale en-US", " --date-format yyyy-dd-MM"))
                + any(List.of("", " --spreadsheet-safe"))
                + any(List.of("", " --out-delimiter ';'"))
                + any(List.of("", " --in-format " + fileFormat.lowerCaseName()));
        String rejects = "bad." + any(List.of("csv", "csv", "csv.gz", "tsv", "jsonl", "json", "xlsx", "parquet"));
        Shell shell = Shell.on(folder, database.url());
        String call = "call put --no-checkpoint" + flags + " --in ~/";
        shell.run(call + input + " --rejects ~/" + rejects).exits(3);
        database.run("DELETE FROM closed");
        assertThat(shell.run(call + input + " --rejects ~/first.csv").exit()).isIn(0, 3);
        List<String> expected = database.rows("SELECT * FROM t ORDER BY id");
        database.run("DELETE FROM t");
        Shell.Result fedBack = shell.run(call + rejects + " --rejects ~/second.csv");
        assertThat(fedBack.exit()).as(fedBack.err()).isIn(0, 3);
        assertThat(database.rows("SELECT * FROM t ORDER BY id"))
                .as(input + " to " + rejects + flags)
                .isNotEmpty()
                .isEqualTo(expected);
    }

    /** @return the flags that read it */
    private String writeCsv(String name) throws IOException {
        String delimiter = any(List.of(",", ";", "\t"));
        String quote = any(List.of("\"", "\"", "'"));
        String encoding = any(List.of("UTF-8", "windows-1252", "UTF-16LE"));
        boolean isFramed = random.nextBoolean();
        // Some files show no decimal comma, so that their 1.200 is not in doubt.
        List<String> numbers = random.nextBoolean() ? NUMBERS : List.of("1.200", "1.125", "3");
        StringBuilder text = new StringBuilder((isFramed ? "Payments\n" : "") + String.join(delimiter, NAMES) + "\n");
        for (int id = 1; id <= ROWS; id++) {
            // The first row is sure to succeed.
            List<String> own = id == 1 ? List.of("5") : numbers;
            text.append(Stream.of(
                            "" + id,
                            any(TEXTS),
                            any(own),
                            any(own),
                            id == 1 ? "" : any(DATES),
                            any(List.of("{\"a\": 1.50}", "\"x\"", "12", "")))
                    .map(cell -> quote + cell.replace(quote, quote + quote) + quote)
                    .collect(joining(delimiter, "", "\n")));
        }
        Files.writeString(folder.resolve(name), text + (isFramed ? "The end\n" : ""), Charset.forName(encoding));
        return " --encoding " + encoding + " --delimiter '" + delimiter + "'"
                + (quote.equals("'") ? " --quote \"'\"" : "") + (isFramed ? " --header-row 2 --skip-footer 1" : "")
                + any(List.of("", " --null NA"));
    }

    private String writeTyped(String name, FileFormat fileFormat) throws IOException {
        boolean isUniform = fileFormat == FileFormat.PARQUET;
        List<Type> types = List.of(
                Type.BIGINT,
                Type.TEXT,
                Type.of(Type.Kind.DECIMAL, "numeric").sized(20, 3),
                Type.of(Type.Kind.DOUBLE, "double"),
                Type.of(Type.Kind.DATE, "date"),
                Type.TEXT);
        List<Field> fields = IntStream.range(0, NAMES.size())
                .mapToObj(i -> new Field(NAMES.get(i), isUniform ? types.get(i) : Type.ANY))
                .toList();
        List<Object[]> rows = new ArrayList<>();
        for (long id = 1; id <= ROWS; id++) {
            boolean isTyped = isUniform || random.nextBoolean();
            rows.add(new Object[] {
                id,
                isUniform || !isTyped
                        ? any(TEXTS)
                        : any(List.of(new BigDecimal("1.50"), true, LocalDate.of(2025, 4, 3))),
                isTyped
                        ? new BigDecimal(any(List.of("1.125", "1.500", "1200", "12345678901234567.891")))
                        : any(NUMBERS),
                isTyped ? any(List.of(1.125, 0.1 + 0.2, 1e300)) : any(NUMBERS),
                isTyped ? LocalDate.of(2025, 4, 3) : any(DATES),
                fileFormat == FileFormat.JSONL
                        ? any(List.of("12", "{}", 12L, List.of(1L, "a"), Map.of("a", "b")))
                        : any(List.of("12", "{}", "\"x\""))
            });
        }
        Sink sink = FileSinks.file(folder.resolve(name), WriteOptions.of(fileFormat));
        sink.open();
        sink.begin(fields);
        sink.prepare(fields, rows);
        sink.committed();
        sink.close();
        return any(List.of("", " --null NA")) + (fileFormat == FileFormat.XLSX ? any(List.of("", " --sheet 1")) : "");
    }

    @Test
    void aRejectHasItsLineAndMayBeEdited() {
        Database database = Database.fresh(Engine.POSTGRESQL, "CREATE TABLE t (amount numeric CHECK (amount > 1.2))");
        Shell shell =
                Shell.on(folder, database.url()).write("in.jsonl", "\n{\"amount\": 1.125}\n\n{\"amount\": 1.125}\n");
        String insert = "script --sql 'INSERT INTO t VALUES (:amount)' --locale de --in ~/";
        shell.run(insert + "in.jsonl --rejects ~/bad.csv").exits(3);
        assertThat(shell.wholeLines("bad.csv").get(2)).contains(",true,,4,");
        shell.write(
                "bad.csv",
                shell.read("bad.csv").replaceFirst("\n1.125", "\n1.250").replace("\n1.125", "\n\"2,5\""));
        shell.run(insert + "bad.csv").exits(0);
        assertThat(database.rows("SELECT amount FROM t")).containsExactly("1.250", "2.5");
    }
}
