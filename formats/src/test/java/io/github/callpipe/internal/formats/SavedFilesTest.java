package io.github.callpipe.internal.formats;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.Remedy;
import io.github.callpipe.internal.files.FileSources;
import io.github.callpipe.internal.formats.table.TableLayout;
import io.github.callpipe.internal.message.MessageText;
import io.github.callpipe.io.Source;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.SequenceInputStream;
import java.math.BigDecimal;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import org.dhatim.fastexcel.Workbook;
import org.dhatim.fastexcel.Worksheet;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Files as people and other programs save them. */
class SavedFilesTest {
    @TempDir
    Path folder;

    private final List<String> notes = new ArrayList<>();

    private List<String> read(Path file, ReadOptions readOptions) throws IOException {
        return ReadRows.of(file, readOptions, note -> notes.add(note.toString()));
    }

    private static ReadOptions laidOut(FileFormat fileFormat, TableLayout layout) {
        return new ReadOptions(fileFormat, StandardCharsets.UTF_8, CsvDialect.DEFAULT, layout, null, null);
    }

    private static ReadOptions ofSheet(String sheet) {
        return new ReadOptions(
                FileFormat.XLSX, StandardCharsets.UTF_8, CsvDialect.DEFAULT, TableLayout.DEFAULT, sheet, null);
    }

    private List<String> read(String name, String text) throws IOException {
        return read(Files.writeString(folder.resolve(name), text), ReadOptions.of(FileFormat.fromFileName(name)));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "id,name\n1,\"a, b\"\n2,\n",
                "\uFEFFid;name\r\n1;a, b\r\n2;\r\n;\r\n",
                "id\tname\r1\ta, b\r2\t",
                "id|name\n\n1|a, b\n\n2|\n\n",
                "sep=;\nid;name\n1;a, b\n2;",
                " id , name \n1,\"a, b\"\n2,",
                "id,name\r\n1,\"a, b\"\r\n2,\r\n\u001a",
                "id,name\n1,\"a, b\"\n2,\u001a",
                "id,name\n1,\"a, b\"\n\uFEFFID,Name\n2,\n",
                "id,name\n=\"1\",\"a, b\"\n\"=\"\"2\"\"\",\n",
                "Orders, March\n\nid;name\n1;a, b\n2;\n",
                "Orders,,\n,,\nid,name,\n1,\"a, b\",\n2,,\n",
                "Orders\nid,name\n1,\"a, b\"\n2,\n",
                "id, name\n1, \"a, b\"\n2, \n",
                "\"id\",\"name\"\n\"1\",\"a, b\",\n\"2\",,\n"
            })
    void eachWayOfSavingGivesTheSameRows(String text) throws IOException {
        assertThat(read("in.csv", text)).containsExactly("id|name", "1|a, b", "2|∅");
    }

    @Test
    void aSingleColumnKeepsItsLinesWhole() throws IOException {
        assertThat(read("in.csv", "name\nSmith, Jo\n\nDoe, Al\n\"\"\n\n"))
                .containsExactly("name", "Smith, Jo", "∅", "Doe, Al", "");
        assertThat(read("in.csv", "name\nSmith,Jo\nDoe,Al\n")).containsExactly("name", "Smith,Jo", "Doe,Al");
        assertThat(read("in.csv", "amount\n1,5\n2,5\n")).containsExactly("amount", "1,5", "2,5");
        assertThat(read("in.csv", "sql\nSELECT a\nSELECT b; SELECT c\nSELECT d\n"))
                .hasSize(4)
                .startsWith("sql");
    }

    @Test
    void headersCanBeOddMissingOrNamedOutright() throws IOException {
        assertThat(read("in.csv", ",a,a,a_1\n0,1,2,3\n")).containsExactly("column1|a|a_2|a_1", "0|1|2|3");
        assertThat(read("in.csv", "name,,\nann,1,2\nbob,3,4\n")).hasSize(3).startsWith("name|column2|column3");
        assertThatThrownBy(() -> read("in.csv", "name,,\nann,a,b\nbob,c,d\n")).hasMessageContaining("may be a title");
        assertThat(read("in.csv", "n,,\n" + "1,,\n".repeat(300) + "2,late,\n"))
                .startsWith("n|column2")
                .endsWith("2|late");
        assertThat(read("in.csv", "a, b, c\n1,2, \"x, y\"\n3,4,z\n")).containsExactly("a|b|c", "1|2|x, y", "3|4|z");
        assertThat(read("in.csv", "id,name\nA1,Smith,Jo\nA2,Doe,Al\n"))
                .hasSize(3)
                .startsWith("id|name");
        assertThat(read("in.csv", "Report March\n\nid,v\n1,a\n2,b,c\n3,d\n"))
                .hasSize(4)
                .startsWith("id|v", "1|a");
        assertThat(read("in.csv", "Report\n\nid,v,2024\n1,a,2\n")).containsExactly("id|v|2024", "1|a|2");
        assertThat(read("in.csv", "Who,,What,\na,b,c,d\n1,2,3,4\n")).containsExactly("a|b|c|d", "1|2|3|4");
        Path file = Files.writeString(folder.resolve("in.csv"), "x,y\n1,NA\n3,4\n");
        assertThat(read(file, laidOut(FileFormat.CSV, new TableLayout(0, null, 0, false, false, Set.of("NA")))))
                .containsExactly("column1|column2", "x|y", "1|∅", "3|4");
        assertThat(read(file, laidOut(FileFormat.CSV, new TableLayout(2, null, 0, false, false, Set.of()))))
                .containsExactly("1|NA", "3|4");
    }

    @Test
    void whatCannotBeReadIsNamed() throws IOException {
        assertThat(read("in.csv", "a,b\n1,x,\"y,z\"\n2,w\n").get(1)).contains("line 2 has 3 cells", "<1,x,\"y,z\">");
        assertThatThrownBy(() -> read("in.csv", "a,b\n1,\"x\ny\"\n2,\"open\n3,z\n"))
                .hasMessageContaining("opens on line 4");
        assertThatThrownBy(() -> read("in.csv", "a,b\n1,\"open\n2,\"x\"\n")).hasMessageContaining("line 2");
        for (Charset encoding :
                List.of(StandardCharsets.ISO_8859_1, StandardCharsets.UTF_16BE, StandardCharsets.UTF_16LE)) {
            Path file = Files.writeString(folder.resolve("in.csv"), "a\n" + "x\n".repeat(15_000) + "é\n", encoding);
            assertThatThrownBy(() ->
                            FileSources.file(file, ReadOptions.of(FileFormat.CSV), note -> notes.add(note.toString())))
                    .isInstanceOf(CallpipeException.class)
                    .satisfies(
                            error -> assertThat(MessageText.ofException(error).remedies())
                                    .extracting(Remedy::setting)
                                    .containsExactly("encoding"));
            assertThat(read(file, ReadOptions.of(FileFormat.CSV, encoding))).endsWith("é");
        }
        for (String name : List.of("in.xlsx", "in.parquet", "in.csv.gz", "in.json", "in.jsonl")) {
            assertThatThrownBy(() -> read(name, "a,b\n1,2\n"))
                    .isInstanceOf(CallpipeException.class)
                    .hasMessageContaining(name);
        }
    }

    @Test
    void jsonFieldsAreThoseOfAllObjectsExceptOnAPipe() throws IOException {
        String lines = "{\"a\":0.30000000000000000001}\n\n{\"b\":[1],\"a\":2}\n{oops\n";
        assertThat(read("in.jsonl", lines))
                .hasSize(4)
                .startsWith("a|b", "0.30000000000000000001|∅", "2|[1]")
                .last()
                .asString()
                .contains("line 4", "<{oops>");
        assertThat(read("in.json", "[{\"a\":1},\n{\"b\":2}]")).containsExactly("a|b", "1|∅", "∅|2");
        assertThatThrownBy(() -> read("in.json", "[{\"a\":1},\n{\"a\":"))
                .isInstanceOf(CallpipeException.class)
                .hasMessageContaining("line 2");
        assertThatThrownBy(() -> read("in.json", "[{\"a\":" + "[".repeat(2000)))
                .isInstanceOf(CallpipeException.class)
                .hasMessageContaining("depth");
        Source pipe = FileSources.stream(
                new ByteArrayInputStream(lines.getBytes(StandardCharsets.UTF_8)),
                ReadOptions.of(FileFormat.JSONL),
                note -> notes.add(note.toString()));
        assertThat(pipe.next().fault()).isNull();
        assertThat(pipe.next().fault()).contains("'b'");
    }

    @ParameterizedTest
    @CsvSource({"CSV,'a\n\"'", "JSONL,'{\"a\":1}\n\"'", "JSON,'[{\"a\":1},\"'"})
    void aRecordWithoutEndIsRefused(FileFormat fileFormat, String start) {
        InputStream endless = new SequenceInputStream(
                new ByteArrayInputStream(start.getBytes(StandardCharsets.UTF_8)), new InputStream() {
                    @Override
                    public int read() {
                        return 'x';
                    }

                    @Override
                    public int read(byte[] buffer, int offset, int length) {
                        Arrays.fill(buffer, offset, offset + length, (byte) 'x');
                        return length;
                    }
                });
        Source source = FileSources.stream(endless, ReadOptions.of(fileFormat), note -> notes.add(note.toString()));
        assertThatThrownBy(() -> {
                    while (source.next() != null) {
                        notes.add("a row");
                    }
                })
                .hasMessageContaining("67,108,864 characters");
    }

    @Test
    void aSheetHasTitlesTypesAndFormulas() throws IOException {
        Path file = folder.resolve("in.xlsx");
        try (OutputStream out = Files.newOutputStream(file);
                Workbook workbook = new Workbook(out, "test", null)) {
            workbook.newWorksheet("Cover").value(0, 0, "nothing here");
            Worksheet sheet = workbook.newWorksheet("Data");
            sheet.value(0, 0, "Orders for March");
            sheet.value(2, 0, "due");
            sheet.value(2, 1, "amount");
            sheet.value(3, 0, 45356);
            sheet.style(3, 0).format("d-mmm-yy").set();
            sheet.value(3, 1, new BigDecimal("1.1000000000000001"));
            sheet.style(3, 1).format("#,##0.00 \"days\"").set();
            sheet.value(5, 1, "007");
            sheet.formula(6, 1, "B4*2");
        }
        List<String> rows = read(file, ofSheet("data"));
        assertThat(rows).hasSize(4).startsWith("due|amount", "2024-03-05|1.1", "∅|007");
        assertThat(rows.get(3)).contains("B7", "without a stored value");
        assertThatThrownBy(() -> read(file, ofSheet("x"))).hasMessageContaining("Cover, Data");
    }
}
