package io.github.callpipe.internal.formats.xlsx;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.github.callpipe.internal.formats.xlsx.XlsxArchive.Link;
import io.github.callpipe.internal.shared.Notes;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Setting;
import io.github.callpipe.internal.shared.Text;
import io.github.callpipe.internal.shared.Words;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A workbook's list of sheets, with the strings and styles that they share. */
final class XlsxWorkbook {
    private record Tab(
            String name, boolean visible, @Nullable Link link) {
        boolean isChart() {
            return link != null && link.kind().equals("chartsheet");
        }
    }

    private final XlsxArchive archive;
    private final List<Link> links;
    private final List<Tab> tabs = new ArrayList<>();
    private boolean from1904;

    XlsxWorkbook(XlsxArchive archive) throws IOException {
        this.archive = archive;
        String main = part(archive.links(""), "officeDocument").orElse("xl/workbook.xml");
        if (main.endsWith(".bin") || !archive.has(main)) {
            throw new IOException("it is not an xlsx workbook. An .xlsb or .ods must be saved again as .xlsx");
        }
        links = archive.links(main);
        try (XlsxPart xml = archive.hold(main)) {
            while (xml.enter()) {
                if (xml.name().equals("sheets")) {
                    readTabs(xml);
                } else {
                    from1904 |= xml.isOn("date1904");
                    xml.leave();
                }
            }
        }
        if (tabs.isEmpty()) {
            throw new IOException("it is not an xlsx workbook, or one without sheets");
        }
    }

    private Optional<String> part(List<Link> among, String kind) {
        return among.stream()
                .filter(link -> link.kind().equals(kind))
                .map(Link::part)
                .filter(archive::has)
                .findFirst();
    }

    private void readTabs(XlsxPart xml) throws IOException {
        while (xml.enter("sheet")) {
            String id = xml.attribute("id");
            tabs.add(new Tab(
                    XlsxCells.unescape(requireNonNullElse(xml.attribute("name"), "")),
                    requireNonNullElse(xml.attribute("state"), "visible").equals("visible"),
                    links.stream()
                            .filter(link -> link.id().equals(id))
                            .findFirst()
                            .orElse(null)));
            xml.leave();
        }
    }

    List<String> sheetNames() {
        return tabs.stream().filter(tab -> !tab.isChart()).map(Tab::name).toList();
    }

    boolean hasOneSheet() {
        return tabs.size() == 1;
    }

    /**
     * Returns the decoder for the workbook's cells.
     *
     * @param strings receives the workbook's shared strings
     */
    XlsxCells cells(SharedStrings strings) throws IOException {
        Optional<String> part = part(links, "sharedStrings");
        if (part.isPresent()) {
            try (XlsxPart xml = archive.hold(part.get())) {
                strings.read(xml);
            }
        }
        return new XlsxCells(from1904, strings, styles());
    }

    /**
     * Returns the name of the part that holds a sheet.
     *
     * @param wanted the sheet's name or number, or null for the first visible sheet
     */
    String part(@Nullable String wanted, Notes notes) throws IOException {
        Tab tab = wanted == null ? first(notes) : named(wanted);
        Link link = tab.link();
        if (link == null) {
            throw XlsxPart.damaged("sheet " + tab.name() + " is missing");
        } else if (tab.isChart()) {
            throw new IOException("sheet " + tab.name() + " is a chart, and has no cells");
        }
        return link.part();
    }

    private Tab first(Notes notes) {
        List<Tab> visible =
                tabs.stream().filter(tab -> tab.visible() && !tab.isChart()).toList();
        Tab first = visible.isEmpty() ? tabs.get(0) : visible.get(0);
        if (visible.size() > 1) {
            notes.add(Text.of(
                    "Reading sheet " + first.name() + ", of " + names() + ".", Setting.SHEET.set("pick another")));
        }
        return first;
    }

    private Tab named(String wanted) {
        return Stream.concat(
                        tabs.stream().filter(tab -> tab.name().equalsIgnoreCase(wanted)),
                        IntStream.range(0, tabs.size())
                                .filter(i -> Integer.toString(i + 1).equals(wanted))
                                .mapToObj(tabs::get))
                .findFirst()
                .orElseThrow(() -> Problem.refused(
                        "The workbook has no sheet " + Words.quoted(wanted) + ", only " + names() + "."));
    }

    private String names() {
        return tabs.stream().map(Tab::name).collect(joining(", "));
    }

    private List<XlsxStyle> styles() throws IOException {
        Optional<String> part = part(links, "styles");
        if (part.isEmpty()) {
            return List.of();
        }
        try (XlsxPart xml = archive.hold(part.get())) {
            return XlsxStyle.read(xml);
        }
    }
}
