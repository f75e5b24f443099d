package io.github.callpipe.internal.formats;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.internal.formats.table.TableLayout;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Workbooks as other programs than Excel write them. */
class XlsxReadingTest {
    private static final String SHEET = "xl/worksheets/sheet1.xml";
    private static final String LINKS = "xl/_rels/workbook.xml.rels";
    private static final String HEADER = "<row><c t='inlineStr'><is><t>x</t></is></c></row>";

    @TempDir
    Path folder;

    private final Map<String, String> parts = new HashMap<>(Map.of(
            "_rels/.rels",
            links(link("officeDocument", "xl/workbook.xml")),
            "xl/workbook.xml",
            workbook("<sheets><sheet name='Data' r:id='worksheet'/></sheets>"),
            LINKS,
            links(
                    link("worksheet", "worksheets/sheet1.xml"),
                    link("chartsheet", "chartsheets/sheet1.xml"),
                    link("styles", "styles.xml"),
                    link("sharedStrings", "sharedStrings.xml"))));

    private static String link(String kind, String target) {
        return "<Relationship Id='" + kind + "' Type='urn:relationships/" + kind + "' Target='" + target + "'/>";
    }

    private static String links(String... links) {
        return "<Relationships>" + String.join("\n", links) + "</Relationships>";
    }

    private static String workbook(String content) {
        return "<workbook xmlns:r='urn:relationships'>" + content + "</workbook>";
    }

    private Path save(byte[] before) throws IOException {
        Path file = folder.resolve("in.xlsx");
        try (OutputStream out = Files.newOutputStream(file);
                ZipOutputStream zip = new ZipOutputStream(out)) {
            out.write(before);
            for (Map.Entry<String, String> part : parts.entrySet()) {
                zip.putNextEntry(new ZipEntry(part.getKey()));
                zip.write(part.getValue().getBytes(StandardCharsets.UTF_8));
            }
        }
        return file;
    }

    private List<String> read() throws IOException {
        return ReadRows.of(save(new byte[0]), ReadOptions.of(FileFormat.XLSX), note -> {});
    }

    private List<String> rows(String rows) throws IOException {
        parts.put(SHEET, "<worksheet>\n <sheetData>\n" + rows + "\n </sheetData>\n</worksheet>");
        return read();
    }

    private String cell(String cell) throws IOException {
        return rows(HEADER + "<row>\n" + cell + "\n</row>").get(1);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "<t>A &amp; B</t>",
                "\n <t>A &amp; B</t>\n",
                "\n <r>\n  <rPr>\n   <b/>\n  </rPr>\n  <t>A </t>\n </r>\n <r>\n  <t>&amp; B</t>\n </r>\n",
                "<t>A</t> <r><t xml:space='preserve'> </t></r> <r><t>&amp; B</t></r>",
                "<t>A <![CDATA[&]]><!-- remark --> B</t>",
                "<t>A _x0026_ B</t>\n<rPh sb='0' eb='1'><t>ei</t></rPh>\n<phoneticPr fontId='1'/>"
            })
    void aStringIsItsTextWhateverItsLayout(String string) throws IOException {
        assertThat(cell("<c t='inlineStr'>\n <is>" + string + "</is>\n</c>")).isEqualTo("A & B");
        parts.put("xl/sharedStrings.xml", "<sst>\n<si/>\n<si>" + string + "</si>\n</sst>");
        assertThat(cell("<c t='s'>\n <v> 1 </v>\n</c>")).isEqualTo("A & B");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            <c> <v> 1.5E-3 </v> </c>                        | 0.0015
            <c t='b'> <f>1=1</f> <v>1</v> </c>              | true
            <c t='str'><f>A1</f><v>007</v></c>              | 007
            <c t='str'><f>A1</f><v>#FFF</v></c>             | #FFF
            <c t='str'><f>A1</f><v/></c>                    | ""
            <c t='inlineStr'><v>a</v></c>                   | a
            <c t='inlineStr'><is><t>_x005F_x0041_</t></is></c> | _x0041_
            <c t='d'><v>2024-03-05T00:00:00</v></c>         | 2024-03-05
            <c t='d'><v>2024-03-05T06:07:08.009</v></c>     | 2024-03-05T06:07:08.009
            """)
    void aCellKeepsItsValue(String cell, String value) throws IOException {
        assertThat(cell(cell)).isEqualTo(value);
    }

    @Test
    void aFormulasNumberThatIsStoredAsTextIsANumberOnlyIfItHasTheDigitsOfADouble() throws IOException {
        assertThat(cell("<c t='str'><f>A1</f><v>1.1000000000000001</v></c>")).isEqualTo("1.1");
        for (String text : List.of("1.10", "1.1000000000000002", "01.1000000000000001", "12345678901234567")) {
            assertThat(cell("<c t='str'><f>A1</f><v>" + text + "</v></c>")).isEqualTo(text);
        }
        assertThat(cell("<c t='str'><v>1.1000000000000001</v></c>")).isEqualTo("1.1000000000000001");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            <c t='e'><v>#DIV/0!</v></c>         | holds the error #DIV/0!
            <c t='str'><f>B1</f><v>#N/A</v></c> | holds the error #N/A
            <c><f>B1</f><v/></c>                | has a formula without a stored value
            <c><v>1,5</v></c>                   | which is no number
            <c t='b'><v>2</v></c>               | neither true nor false
            <c><v>1</v></c><c r='A2'><v>2</v></c> | is stored twice
            """)
    void aBadCellFailsItsRow(String cell, String reason) throws IOException {
        assertThat(cell(cell)).contains("cell A2", reason);
    }

    @Test
    void stylesMayBeMissingOrEmpty() throws IOException {
        String number = "<c s='1'><v>45356</v></c>";
        assertThat(cell(number)).isEqualTo("45356");
        parts.put("xl/styles.xml", "<styleSheet/>");
        assertThat(cell(number)).isEqualTo("45356");
        parts.remove("xl/styles.xml");
        parts.put(LINKS, links(link("worksheet", "worksheets/sheet1.xml")));
        assertThat(cell(number)).isEqualTo("45356");
    }

    @Test
    void onlyACellsOwnFormatMakesItADate() throws IOException {
        parts.put("xl/styles.xml", """
                <styleSheet>
                 <numFmts><numFmt numFmtId='164' formatCode='0.0'/></numFmts>
                 <cellStyleXfs><xf numFmtId='14'/></cellStyleXfs>
                 <cellXfs><xf numFmtId='164'/><xf numFmtId='22'><alignment/></xf><xf numFmtId='46'/></cellXfs>
                 <dxfs><dxf><numFmt numFmtId='164' formatCode='yyyy'/></dxf></dxfs>
                </styleSheet>""");
        assertThat(cell("<c><v>1.5</v></c>")).isEqualTo("1.5");
        assertThat(cell("<c s='1'><v>45356.5</v></c>")).isEqualTo("2024-03-05T12:00:00");
        assertThat(cell("<c s='2'><v>1.5</v></c>")).isEqualTo("36:00:00");
        parts.put(
                "xl/workbook.xml",
                workbook("<workbookPr date1904='true'/><sheets><sheet name='Data' r:id='worksheet'/></sheets>"));
        assertThat(cell("<c s='1'><v>1</v></c>")).isEqualTo("1904-01-02");
    }

    @Test
    void aCellWithoutAnAddressFollowsTheOneBefore() throws IOException {
        assertThat(rows("""
                        <row><c t='str'><v>a</v></c><c t='str'><v>b</v></c><c t='str'><v>c</v></c></row>
                        <row><c r='B2'><v>1</v></c><c><v>2</v></c></row>
                        <row><c><v>3</v></c><c/><c><v>4</v></c></row>""")).containsExactly("a|b|c", "∅|1|2", "3|∅|4");
    }

    @ParameterizedTest
    @ValueSource(strings = {"Data.xml", "./data.xml", "/book/Data.xml", "../book/Data.xml"})
    void partsAreFoundByTheirLinks(String target) throws IOException {
        parts.put("_rels/.rels", links(link("officeDocument", "/book/main.xml")));
        parts.put("book/main.xml", workbook("<sheets><sheet name='Data' r:id='worksheet'/></sheets>"));
        parts.put("book/_rels/main.xml.rels", links(link("worksheet", target)));
        parts.put("book\\Data.xml", """
                <x:worksheet xmlns:x='urn:strict'><x:sheetData>
                 <x:row><x:c t='str'><x:v>a</x:v></x:c></x:row><x:row><x:c><x:v>1</x:v></x:c></x:row>
                </x:sheetData></x:worksheet>""");
        assertThat(read()).containsExactly("a", "1");
    }

    @Test
    void aChartIsSkippedOrNamed() throws IOException {
        parts.put(
                "xl/workbook.xml",
                workbook(
                        "<sheets><sheet name='Pie' r:id='chartsheet'/><sheet name='Data' r:id='worksheet'/></sheets>"));
        assertThat(cell("<c><v>1</v></c>")).isEqualTo("1");
        ReadOptions first = new ReadOptions(
                FileFormat.XLSX, StandardCharsets.UTF_8, CsvDialect.DEFAULT, TableLayout.DEFAULT, "1", null);
        assertThatThrownBy(() -> ReadRows.of(save(new byte[0]), first, note -> {}))
                .hasMessageContaining("Pie is a chart");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "<row><c t='s'><v>0</v></c></row>",
                "<row r='1'/>",
                "<row r='2000000000'/>",
                "<row><c r='ZZZZZZZZZ2'/></row>",
                "<row><c><v>1</c></row>",
                "<row><c t='str'><v>&other;</v></c></row>"
            })
    void damageIsRefused(String row) {
        assertThatThrownBy(() -> rows(HEADER + row))
                .isInstanceOf(CallpipeException.class)
                .hasMessageContaining("damaged");
    }

    @Test
    void otherKindsOfWorkbookAreNamed() throws IOException {
        Path old = save(HexFormat.of().parseHex("d0cf11e0a1b11ae1"));
        assertThatThrownBy(() -> ReadRows.of(old, ReadOptions.of(FileFormat.XLSX), note -> {}))
                .hasMessageContaining("old .xls");
        parts.put("_rels/.rels", links(link("officeDocument", "xl/workbook.bin")));
        parts.put("xl/workbook.bin", "");
        assertThatThrownBy(this::read).hasMessageContaining(".xlsb");
    }

    /** A row of text cells and, for what begins with a digit, number cells. An empty text is no cell. */
    private static String row(int number, String attributes, String... cells) {
        StringBuilder xml = new StringBuilder("<row r='" + number + "' " + attributes + ">");
        for (int i = 0; i < cells.length; i++) {
            String start = "<c r='" + (char) ('A' + i) + number + "'";
            xml.append(
                    cells[i].isEmpty()
                            ? start + "/>"
                            : cells[i].startsWith("<")
                                    ? start + ">" + cells[i] + "</c>"
                                    : Character.isDigit(cells[i].charAt(0))
                                            ? start + "><v>" + cells[i] + "</v></c>"
                                            : start + " t='inlineStr'><is><t>" + cells[i] + "</t></is></c>");
        }
        return xml + "</row>";
    }

    @Test
    void mergedCellsGiveEachRowTheirValueButMakeNoRow() throws IOException {
        parts.put(
                SHEET,
                "<worksheet><sheetData>" + row(1, "", "who", "amount") + row(2, "", "Alder", "10")
                        + row(3, "", "", "20")
                        + row(4, "", "Birch", "5") + row(5, "", "", "") + row(6, "", "", "7")
                        + "</sheetData><mergeCells><mergeCell ref='B4:B5'/><mergeCell ref='A4:A5'/><mergeCell ref='A2:A3'/></mergeCells></worksheet>");
        assertThat(read()).containsExactly("who|amount", "Alder|10", "Alder|20", "Birch|5", "∅|7");
    }

    @Test
    void hiddenRowsCountOnlyIfTheUserSaysSo() throws IOException {
        String rows = row(1, "", "n")
                + row(2, "", "1")
                + row(3, "hidden='1'", "2")
                + row(4, "", "3")
                + row(5, "hidden='true'", "");
        assertThatThrownBy(() -> rows(rows)).hasMessageContaining("hidden or filtered out, beginning with row 3");
        for (boolean takes : List.of(true, false)) {
            ReadOptions readOptions = new ReadOptions(
                    FileFormat.XLSX, StandardCharsets.UTF_8, CsvDialect.DEFAULT, TableLayout.DEFAULT, null, takes);
            assertThat(ReadRows.of(save(new byte[0]), readOptions, note -> {}))
                    .isEqualTo(takes ? List.of("n", "1", "2", "3") : List.of("n", "1", "3"));
        }
        assertThat(rows(row(1, "", "n") + row(2, "", "1") + row(3, "hidden='1'", "")))
                .containsExactly("n", "1");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "SUM(B2:B3)|true",
                "ROUND(SUM($B$2:$B$3),2)|true",
                "SUBTOTAL(109,Sales[amount])|true",
                "SUM(A2:A3)|false",
                "SUM(B2:B3)/2|false",
                "A4*2|false"
            })
    void aFormulaThatSumsItsColumnFailsItsRow(String formula, boolean isTotal) throws IOException {
        List<String> rows = rows(row(1, "", "n", "amount")
                + row(2, "", "1", "10")
                + row(3, "", "2", "20")
                + row(4, "", "", "<f>" + formula + "</f><v>30</v>"));
        assertThat(rows.get(3)).startsWith(isTotal ? "it is a row of totals" : "∅|30");
    }

    @Test
    void theTotalsRowOfATableIsSkipped() throws IOException {
        parts.put("xl/worksheets/_rels/sheet1.xml.rels", links(link("table", "../tables/table1.xml")));
        parts.put("xl/tables/table1.xml", "<table ref='A1:B3' totalsRowCount='1'/>");
        assertThat(rows(row(1, "", "who", "amount") + row(2, "", "Alder", "10") + row(3, "", "All", "10")))
                .containsExactly("who|amount", "Alder|10");
        TableLayout footer = new TableLayout(null, null, 1, false, false, Set.of());
        assertThat(ReadRows.of(
                        save(new byte[0]),
                        new ReadOptions(
                                FileFormat.XLSX, StandardCharsets.UTF_8, CsvDialect.DEFAULT, footer, null, null),
                        note -> {}))
                .containsExactly("who|amount", "Alder|10");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "00000|1067|01067",
                "00000|80331|80331",
                "00000\\-0000|12345678|012345678",
                "000;-0|7|007",
                "0.00|7|7",
                "#,##0|7|7",
                "000|1.5|1.5"
            })
    void aFormatsLeadingZerosAreKept(String format, String stored, String read) throws IOException {
        parts.put(
                "xl/styles.xml",
                "<styleSheet><numFmts><numFmt numFmtId='164' formatCode='" + format
                        + "'/></numFmts><cellXfs><xf numFmtId='164'/></cellXfs></styleSheet>");
        assertThat(cell("<c s='0'><v>" + stored + "</v></c>")).isEqualTo(read);
    }
}
