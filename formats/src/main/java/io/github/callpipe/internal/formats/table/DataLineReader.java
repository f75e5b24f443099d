package io.github.callpipe.internal.formats.table;

import io.github.callpipe.internal.message.NoteListener;
import io.github.callpipe.internal.message.Words;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Reads the data lines below a header, with a lookahead of a few lines. Empty lines and repeated headers are skipped.
 */
final class DataLineReader {
    /** DOS uses this character as an end-of-file marker. */
    private static final char CTRL_Z = '\u001a';

    /**
     * A data line.
     *
     * @param emptyBefore how many empty lines precede it in a one-column table, where each empty line is a null
     */
    record DataLine(TableLine line, long emptyBefore) {}

    private final TableLineReader tableLineReader;
    private final TableHeader tableHeader;
    private final NoteListener noteListener;
    private final Set<String> names = new HashSet<>();

    /**
     * This mask has a bit for each length that a header name may have, so that most rows need no comparison with the
     * header.
     */
    private long nameLengthMask;

    private final Deque<DataLine> ahead = new ArrayDeque<>();
    private final Set<String> noted = new HashSet<>();
    private boolean ended;
    private long lastNonEmptyLineNumber;

    /** This error is thrown only after the lines before it have been consumed. */
    private @Nullable IOException deferredError;

    DataLineReader(TableLineReader tableLineReader, TableHeader tableHeader, NoteListener noteListener) {
        this.tableLineReader = tableLineReader;
        this.tableHeader = tableHeader;
        this.noteListener = noteListener;
        for (TableLine tableLine : tableHeader.lines()) {
            for (int column = 0; column < tableLine.cells().length; column++) {
                names.add(Words.lower(tableLine.cellAsName(column)));
                nameLengthMask |= lengthBit(tableLine.cellAsName(column))
                        | lengthBit(tableLine.cells()[column] instanceof String text ? text : "");
            }
        }
    }

    private static long lengthBit(String text) {
        return 1L << text.length();
    }

    @Nullable
    DataLine next() throws IOException {
        if (ahead.isEmpty() && !readOne() && deferredError != null) {
            throw deferredError;
        }
        return ahead.poll();
    }

    /** Returns whether at most {@code count} lines are left. */
    boolean endsWithin(int count) {
        boolean hasMore = true;
        while (hasMore && ahead.size() <= count) {
            hasMore = readOne();
        }
        return ahead.size() <= count && deferredError == null;
    }

    /**
     * Returns the number of file lines from this line to the last non-empty one. It is valid after {@link #endsWithin}
     * has found the end.
     */
    long linesFrom(TableLine tableLine) {
        return lastNonEmptyLineNumber - tableLine.number() + 1;
    }

    private boolean readOne() {
        try {
            long empty = 0;
            for (TableLine tableLine = ended ? null : tableLineReader.next();
                    tableLine != null;
                    tableLine = tableLineReader.next()) {
                if (tableLine.number() <= tableHeader.lastLineNumber()) {
                    continue;
                }
                lastNonEmptyLineNumber = isEmpty(tableLine) ? lastNonEmptyLineNumber : tableLine.number();
                if (tableLine.role() == TableLine.TableLineRole.SKIPPED) {
                    continue;
                }
                if (lastNonEmptyLineNumber < tableLine.number()) {
                    empty++;
                    if (tableHeader.width() > 1) {
                        noteOnce("empty", "Empty rows are skipped, the first at line " + tableLine.number() + ".");
                    }
                } else if (!repeatsHeader(tableLine)) {
                    ahead.add(new DataLine(tableLine, tableHeader.width() == 1 ? empty : 0));
                    return true;
                }
            }
        } catch (IOException e) {
            deferredError = e;
        }
        ended = true;
        return false;
    }

    private boolean isEmpty(TableLine tableLine) {
        Object first = tableLine.cell(0);
        if (tableLine.cells().length == 1
                && first instanceof String text
                && text.indexOf(CTRL_Z) == 0
                && text.chars().allMatch(c -> c == CTRL_Z)) {
            return true;
        }
        return tableLine.width() == 0 && (tableHeader.width() > 1 || first == null);
    }

    /**
     * Returns whether a line repeats the header. Concatenated files each bring their own header, possibly after a byte
     * order mark.
     */
    private boolean repeatsHeader(TableLine tableLine) throws IOException {
        String last = tableLine.cell(tableLine.width() - (tableLine.width() > 0 ? 1 : 0)) instanceof String text
                ? text
                : null;
        if (last == null
                || ((nameLengthMask & lengthBit(last)) == 0 && last.indexOf('\ufeff') != 0)
                || !names.contains(Words.lower(tableLine.cellAsName(Math.max(0, tableLine.width() - 1))))) {
            return false;
        }
        List<String> cells = namesIn(tableLine);
        if (tableHeader.lines().stream().map(this::namesIn).anyMatch(cells::equals)) {
            noteOnce("header", "The header is repeated at line " + tableLine.number() + ". Such lines are skipped.");
            return true;
        } else if (tableHeader.width() > 1
                && Set.copyOf(cells)
                        .equals(Set.copyOf(namesIn(tableHeader.lines().get(0))))) {
            throw new IOException("line " + tableLine.number()
                    + " repeats the header with its columns in another order. Give each table a file of its own");
        }
        return false;
    }

    /**
     * Returns a line's cells for comparison with the header. In a one-column table, only the exact spelling counts as
     * the header.
     */
    private List<String> namesIn(TableLine tableLine) {
        return IntStream.range(0, tableLine.width())
                .mapToObj(column -> tableHeader.width() == 1
                        ? tableLine.cellAsName(column)
                        : Words.lower(tableLine.cellAsName(column)).replace("\"", ""))
                .toList();
    }

    private void noteOnce(String key, String note) {
        if (noted.add(key)) {
            noteListener.accept(note);
        }
    }
}
