package io.github.callpipe.internal.formats.xlsx;

import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * The facts about a sheet that are needed before its first row is read. They take a separate pass, because merged cells
 * are stored after the rows.
 *
 * @param mergedRanges the merged ranges that span several rows, sorted by their first row
 * @param hiddenRows the non-empty rows that are hidden, manually or by a filter
 * @param totalsRows the rows that a table declares as its totals rows
 */
record SheetOutline(List<CellRange> mergedRanges, BitSet hiddenRows, Set<Long> totalsRows) {
    static SheetOutline read(XlsxArchive archive, String sheet) throws IOException {
        SheetOutline outline = new SheetOutline(new ArrayList<>(), new BitSet(), new HashSet<>());
        try (XlsxPartReader xml = archive.openForStreaming(sheet)) {
            while (xml.enter()) {
                switch (xml.name()) {
                    case "sheetData" -> outline.readRows(xml);
                    case "mergeCells" -> outline.readMerged(xml);
                    default -> xml.leave();
                }
            }
        }
        for (XlsxArchive.PartRelationship link : archive.relationships(sheet)) {
            if (link.kind().equals("table") && archive.has(link.part())) {
                try (XlsxPartReader table = archive.openForLoading(link.part())) {
                    if (table.intAttribute("totalsRowCount", 0) > 0) {
                        outline.totalsRows.add((long) CellRange.parse(requireNonNullElse(table.attribute("ref"), ""))
                                .lastRow());
                    }
                }
            }
        }
        return outline;
    }

    private void readRows(XlsxPartReader xml) throws IOException {
        int row = 0;
        while (xml.enter("row")) {
            row = XlsxSheetReader.rowNumber(xml, row);
            if (!xml.isOn("hidden") && !"0".equals(xml.attribute("ht"))) {
                xml.leave();
                continue;
            }
            while (xml.enter("c")) {
                while (xml.enter()) {
                    hiddenRows.set(row);
                    xml.leave();
                }
            }
        }
    }

    private void readMerged(XlsxPartReader xml) throws IOException {
        while (xml.enter("mergeCell")) {
            CellRange range = CellRange.parse(requireNonNullElse(xml.attribute("ref"), ""));
            if (range.lastRow() > range.firstRow()) {
                mergedRanges.add(range);
            }
            xml.leave();
        }
        mergedRanges.sort(Comparator.comparingInt(CellRange::firstRow));
    }
}
