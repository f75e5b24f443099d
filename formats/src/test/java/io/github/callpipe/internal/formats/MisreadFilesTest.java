package io.github.callpipe.internal.formats;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.callpipe.Remedy;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.files.FileSinks;
import io.github.callpipe.internal.files.FileSources;
import io.github.callpipe.internal.formats.table.TableLayout;
import io.github.callpipe.internal.input.MapToRowConverter;
import io.github.callpipe.internal.message.MessageText;
import io.github.callpipe.io.InputRow;
import io.github.callpipe.io.Sink;
import io.github.callpipe.io.Source;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Files that a careless reader would take for something else. Each is read right, or refused with the setting that reads it. */
class MisreadFilesTest {
    @TempDir
    Path folder;

    private Path save(String text) throws IOException {
        return Files.writeString(folder.resolve("in.csv"), text.replace('/', '\n'));
    }

    private List<String> read(String text, CsvDialect csv, TableLayout layout) throws IOException {
        return ReadRows.of(
                save(text),
                new ReadOptions(FileFormat.CSV, StandardCharsets.UTF_8, csv, layout, null, null),
                note -> {});
    }

    private List<String> read(String text, TableLayout layout) throws IOException {
        return read(text, CsvDialect.DEFAULT, layout);
    }

    private List<String> read(String text) throws IOException {
        return read(text, TableLayout.DEFAULT);
    }

    /** The settings that the first failing row asks for, with their values; null if none fails. A file and a pipe must agree. */
    private @Nullable String advice(String text) throws IOException {
        Path file = save(text);
        try (Source ofFile = FileSources.file(file, ReadOptions.of(FileFormat.CSV), note -> {});
                Source ofPipe = FileSources.stream(
                        new ByteArrayInputStream(Files.readAllBytes(file)),
                        ReadOptions.of(FileFormat.CSV),
                        note -> {})) {
            String advice = advice(ofFile);
            assertThat(advice(ofPipe)).isEqualTo(advice);
            return advice;
        }
    }

    private static @Nullable String advice(Source source) throws IOException {
        for (InputRow row = source.next(); row != null; row = source.next()) {
            if (row.fault() != null) {
                return row.remedies().stream()
                        .map(remedy -> remedy.setting() + String.join("", remedy.values()))
                        .collect(joining(" "));
            }
        }
        return null;
    }

    @ParameterizedTest
    @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE", "UTF-32LE", "UTF-32BE"})
    void aByteOrderMarkWinsOverTheEncoding(String encoding) throws IOException {
        Path file =
                Files.writeString(folder.resolve("in.csv"), "\uFEFFwho\tn\r\nŁukasz\t1\r\n", Charset.forName(encoding));
        assertThat(ReadRows.of(file, ReadOptions.of(FileFormat.CSV, Charset.forName("windows-1252")), note -> {}))
                .containsExactly("who|n", "Łukasz|1");
    }

    @ParameterizedTest
    @ValueSource(strings = {"\uFFFE", "\uFFFF", "\uFDD0", "a\0b", "\u001aa"})
    void noCharacterIsKeptForTheReadersOwnUse(String text) throws IOException {
        for (CsvDialect csv : List.of(CsvDialect.DEFAULT, new CsvDialect(null, null, null))) {
            assertThat(read("n/a/" + text + "/b/", csv, TableLayout.DEFAULT)).containsExactly("n", "a", text, "b");
        }
    }

    @Test
    void aShortRowFailsUnlessItIsToBePadded() throws IOException {
        String cut = "who,amount,day/Alder,10.00,2025-03-03/Birch,12";
        assertThat(advice(cut)).isEqualTo("pad-rows");
        assertThat(read(cut, new TableLayout(null, null, 0, true, false, Set.of())))
                .endsWith("Birch|12|∅");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            nullValues = "none",
            value = {
                "who,amount/Alder,10.50/Birch,20.25//Total,30.75/|skip-footer1",
                "who;amount/Alder;1.000,50/Birch;20,25/Gesamtsumme:;1.020,75 €//printed;today//|skip-footer3",
                "ref,who,amount/1,Alder,(10)/2,Birch,25/,Total général,15|skip-footer1",
                "who,amount/Alder,10/Subtotal,10/Birch,5/Subtotal,5/Grand total,15|skip-footer4",
                "who,amount/Alder,10/Birch,20/SUMA,30|skip-footer1",
                "who,amount/Shell,10/Esso,20/Total,31|none",
                "who,amount/Alder,10/Birch,20/Cedar,30|none",
                "who,rebate/Shell,0/Total,0|none",
                "who,amount/Shell,1/Total,1/a,1/b,1/c,1/d,1/e,1/f,1/g,1/h,1/i,1/j,1/k,1|none"
            })
    void aRowOfTotalsIsKnownByItsLabelItsSumAndItsPlace(String text, @Nullable String advice) throws IOException {
        assertThat(advice(text)).isEqualTo(advice);
    }

    @Test
    void aFooterIsCountedInLinesFromTheLastThatHasText() throws IOException {
        String text = "who,amount/Alder,10/Birch,20/Total,30//printed today///";
        assertThat(read(text, new TableLayout(null, null, 3, false, false, Set.of())))
                .containsExactly("who|amount", "Alder|10", "Birch|20");
        assertThat(read(text, new TableLayout(null, null, 9, false, false, Set.of())))
                .containsExactly("who|amount");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '!',
            value = {
                "day,Travel,,sum/,Air,Rail,/2025-01-01,1,2,3/2025-01-02,4,5,9!1!2!day|Travel Air|Travel Rail|sum",
                "Report//time,temp/s,degC/1,20.5/2,21!3!2!time s|temp degC",
                "dry,,wet,/X,Y,X,Y/1,2,3,4!1!2!dry X|dry Y|wet X|wet Y"
            })
    void aHeaderOfSeveralLinesIsRefusedWithTheSettingsThatJoinIt(String text, int first, int lines, String names)
            throws IOException {
        assertThatThrownBy(() -> read(text)).hasMessageContaining("header-row " + first + " and header-lines " + lines);
        List<String> rows = read(text, new TableLayout(first, lines, 0, false, false, Set.of()));
        assertThat(rows.get(0)).isEqualTo(names);
        assertThat(rows.get(1)).matches("[\\d|.-]+");
    }

    @ParameterizedTest
    @ValueSource(strings = {"Alder,10/Birch,20", "1/2/3", "399.1,74.3/401.1,73.7", "2025-01-01,a/2025-01-02,b"})
    void aRowIsNotLostToTheHeader(String text) {
        assertThatThrownBy(() -> read(text)).hasMessageContaining("line 1 seems to be a row");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "who,2024/Alder,10",
                "who,2024-01,2024-02/Alder,10,20",
                "n,m/twelve,1/1,2/3,4",
                "who,a,b/Alder,NA,n.a/Birch,1,2/Cedar,3,4",
                "n/twelve/1/2"
            })
    void anOrdinaryHeaderRaisesNoDoubt(String text) throws IOException {
        assertThat(read(text)).hasSameSizeAs(text.split("/", -1));
    }

    @Test
    void joinedFilesMustHaveTheirColumnsInOneOrder() {
        assertThatThrownBy(() -> read("from,to/a,b/to,from/c,d")).hasMessageContaining("line 3 repeats the header");
    }

    @Test
    void rowNamesAndEscapesAreReadWhenAskedFor() throws IOException {
        String ofR = "\"n\",\"who\"/\"1\",5,\"Alder\"/\"2\",7,\"Birch\"";
        assertThat(advice(ofR)).startsWith("row-names");
        assertThat(read(ofR, new TableLayout(null, null, 0, false, true, Set.of())))
                .containsExactly("column1|n|who", "1|5|Alder", "2|7|Birch");
        String escaped = "n,said/1,\"a \\\"b\\\" c\"/2,x\\,y/3,/4,\"\"";
        assertThatThrownBy(() -> read(escaped))
                .satisfies(error -> assertThat(MessageText.ofException(error).remedies())
                        .extracting(Remedy::setting)
                        .contains("escape"));
        assertThat(read(escaped, new CsvDialect(null, '"', '\\'), TableLayout.DEFAULT))
                .containsExactly("n|said", "1|a \"b\" c", "2|x,y", "3|∅", "4|");
    }

    @Test
    void aHeaderMayHaveAllItsFields() throws IOException {
        String header = IntStream.range(0, MapToRowConverter.MAX_FIELDS)
                .mapToObj(i -> "question_" + i + "_response")
                .collect(joining(";"));
        assertThat(read("Survey//" + header + "/1" + ";x".repeat(MapToRowConverter.MAX_FIELDS - 1)))
                .containsExactly(header.replace(';', '|'), "1" + "|x".repeat(MapToRowConverter.MAX_FIELDS - 1));
    }

    private Path zip(Map<String, byte[]> files) throws IOException {
        Path archive = folder.resolve("in.zip");
        try (ZipOutputStream zip = new ZipOutputStream(Files.newOutputStream(archive))) {
            for (Map.Entry<String, byte[]> file : new TreeMap<>(files).entrySet()) {
                zip.putNextEntry(new ZipEntry(file.getKey()));
                zip.write(file.getValue());
            }
        }
        return archive;
    }

    @Test
    void aZipGivesItsOneFileInThatFilesFormat() throws IOException {
        ReadOptions byName =
                new ReadOptions(null, StandardCharsets.UTF_8, CsvDialect.DEFAULT, TableLayout.DEFAULT, null, null);
        for (FileFormat fileFormat : FileFormat.values()) {
            Path file = folder.resolve("in." + fileFormat.lowerCaseName());
            List<Field> fields = List.of(new Field("who", Type.TEXT));
            Sink sink = FileSinks.file(file, WriteOptions.of(fileFormat));
            sink.open();
            sink.begin(fields);
            sink.prepare(fields, List.<Object[]>of(new Object[] {"Alder"}));
            sink.committed();
            sink.close();
            Path archive = zip(Map.of(
                    "day/",
                    new byte[0],
                    "day/" + file.getFileName(),
                    Files.readAllBytes(file),
                    "__MACOSX/._in",
                    new byte[1]));
            assertThat(ReadRows.of(archive, byName, note -> {})).containsExactly("who", "Alder");
        }
        assertThatThrownBy(
                        () -> ReadRows.of(zip(Map.of("a.csv", new byte[1], "b.csv", new byte[1])), byName, note -> {}))
                .hasMessageContaining("a.csv, b.csv");
    }

    @Test
    void aFileIsReadOnlyAsFarAsItWent() throws IOException {
        try (Source source = FileSources.file(
                InputFile.upTo(save("n/1250/12"), "n/1250/".length()), ReadOptions.of(FileFormat.CSV), note -> {})) {
            assertThat(source.next().values()).containsExactly("1250");
            assertThat(source.next()).isNull();
        }
    }

    @Test
    void rejectsHaveTheirOwnLayout() throws IOException {
        String rejects = "\"Amount/(EUR)\",error_row,error_code,error_message,error_undone,error_raw/NA,1,x,y,true,";
        assertThat(read(
                        rejects,
                        new CsvDialect(';', null, null),
                        new TableLayout(3, null, 1, false, false, Set.of("NA"))))
                .hasSize(2)
                .endsWith("NA|1|x|y|true|∅");
    }
}
