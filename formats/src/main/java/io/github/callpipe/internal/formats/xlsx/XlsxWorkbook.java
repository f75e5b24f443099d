package io.github.callpipe.internal.formats.xlsx;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.github.callpipe.internal.formats.xlsx.XlsxArchive.PartRelationship;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.MessageText;
import io.github.callpipe.internal.message.NoteListener;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.internal.message.Words;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A workbook's list of sheets, with the strings and styles that they share. */
final class XlsxWorkbook {
    private record SheetTab(
            String name, boolean visible, @Nullable PartRelationship link) {
        boolean isChart() {
            return link != null && link.kind().equals("chartsheet");
        }
    }

    private final XlsxArchive archive;
    private final List<PartRelationship> links;
    private final List<SheetTab> tabs = new ArrayList<>();
    private boolean uses1904Dates;

    XlsxWorkbook(XlsxArchive archive) throws IOException {
        this.archive = archive;
        String main = findPart(archive.relationships(""), "officeDocument").orElse("xl/workbook.xml");
        if (main.endsWith(".bin") || !archive.has(main)) {
            throw new IOException("it is not an xlsx workbook. An .xlsb or .ods must be saved again as .xlsx");
        }
        links = archive.relationships(main);
        try (XlsxPartReader xml = archive.openForLoading(main)) {
            while (xml.enter()) {
                if (xml.name().equals("sheets")) {
                    readTabs(xml);
                } else {
                    uses1904Dates |= xml.isOn("date1904");
                    xml.leave();
                }
            }
        }
        if (tabs.isEmpty()) {
            throw new IOException("it is not an xlsx workbook, or one without sheets");
        }
    }

    private Optional<String> findPart(List<PartRelationship> among, String kind) {
        return among.stream()
                .filter(link -> link.kind().equals(kind))
                .map(PartRelationship::part)
                .filter(archive::has)
                .findFirst();
    }

    private void readTabs(XlsxPartReader xml) throws IOException {
        while (xml.enter("sheet")) {
            String id = xml.attribute("id");
            tabs.add(new SheetTab(
                    XlsxCellDecoder.unescape(requireNonNullElse(xml.attribute("name"), "")),
                    requireNonNullElse(xml.attribute("state"), "visible").equals("visible"),
                    links.stream()
                            .filter(link -> link.id().equals(id))
                            .findFirst()
                            .orElse(null)));
            xml.leave();
        }
    }

    List<String> sheetNames() {
        return tabs.stream()
                .filter(sheetTab -> !sheetTab.isChart())
                .map(SheetTab::name)
                .toList();
    }

    boolean hasOneSheet() {
        return tabs.size() == 1;
    }

    /**
     * Returns the decoder for the workbook's cells.
     *
     * @param strings receives the workbook's shared strings
     */
    XlsxCellDecoder loadCellDecoder(SharedStrings strings) throws IOException {
        Optional<String> part = findPart(links, "sharedStrings");
        if (part.isPresent()) {
            try (XlsxPartReader xml = archive.openForLoading(part.get())) {
                strings.read(xml);
            }
        }
        return new XlsxCellDecoder(uses1904Dates, strings, styles());
    }

    /**
     * Returns the name of the part that holds a sheet.
     *
     * @param wanted the sheet's name or number, or null for the first visible sheet
     */
    String findPart(@Nullable String wanted, NoteListener noteListener) throws IOException {
        SheetTab sheetTab = wanted == null ? first(noteListener) : named(wanted);
        PartRelationship link = sheetTab.link();
        if (link == null) {
            throw XlsxPartReader.damaged("sheet " + sheetTab.name() + " is missing");
        } else if (sheetTab.isChart()) {
            throw new IOException("sheet " + sheetTab.name() + " is a chart, and has no cells");
        }
        return link.part();
    }

    private SheetTab first(NoteListener noteListener) {
        List<SheetTab> visible = tabs.stream()
                .filter(sheetTab -> sheetTab.visible() && !sheetTab.isChart())
                .toList();
        SheetTab first = visible.isEmpty() ? tabs.get(0) : visible.get(0);
        if (visible.size() > 1) {
            noteListener.add(MessageText.of(
                    "Reading sheet " + first.name() + ", of " + names() + ".", Setting.SHEET.set("pick another")));
        }
        return first;
    }

    private SheetTab named(String wanted) {
        return Stream.concat(
                        tabs.stream().filter(sheetTab -> sheetTab.name().equalsIgnoreCase(wanted)),
                        IntStream.range(0, tabs.size())
                                .filter(i -> Integer.toString(i + 1).equals(wanted))
                                .mapToObj(tabs::get))
                .findFirst()
                .orElseThrow(() -> JobErrors.refused(
                        "The workbook has no sheet " + Words.quoted(wanted) + ", only " + names() + "."));
    }

    private String names() {
        return tabs.stream().map(SheetTab::name).collect(joining(", "));
    }

    private List<XlsxStyle> styles() throws IOException {
        Optional<String> part = findPart(links, "styles");
        if (part.isEmpty()) {
            return List.of();
        }
        try (XlsxPartReader xml = archive.openForLoading(part.get())) {
            return XlsxStyle.read(xml);
        }
    }
}
