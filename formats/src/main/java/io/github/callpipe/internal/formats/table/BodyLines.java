package io.github.callpipe.internal.formats.table;

import io.github.callpipe.internal.shared.Notes;
import io.github.callpipe.internal.shared.Words;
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
final class BodyLines {
    /** DOS uses this character as an end-of-file marker. */
    private static final char CTRL_Z = '\u001a';

    /**
     * A data line.
     *
     * @param emptyBefore how many empty lines precede it in a one-column table, where each empty line is a null
     */
    record Entry(Line line, long emptyBefore) {}

    private final Lines lines;
    private final Header header;
    private final Notes notes;
    private final Set<String> names = new HashSet<>();

    /**
     * This mask has a bit for each length that a header name may have, so that most rows need no comparison with the
     * header.
     */
    private long nameLengths;

    private final Deque<Entry> ahead = new ArrayDeque<>();
    private final Set<String> noted = new HashSet<>();
    private boolean ended;
    private long lastWithText;

    /** This error is thrown only after the lines before it have been consumed. */
    private @Nullable IOException trouble;

    BodyLines(Lines lines, Header header, Notes notes) {
        this.lines = lines;
        this.header = header;
        this.notes = notes;
        for (Line line : header.lines()) {
            for (int column = 0; column < line.cells().length; column++) {
                names.add(Words.lower(line.name(column)));
                nameLengths |= lengthBit(line.name(column))
                        | lengthBit(line.cells()[column] instanceof String text ? text : "");
            }
        }
    }

    private static long lengthBit(String text) {
        return 1L << text.length();
    }

    @Nullable
    Entry next() throws IOException {
        if (ahead.isEmpty() && !readOne() && trouble != null) {
            throw trouble;
        }
        return ahead.poll();
    }

    /** Returns whether at most {@code count} lines are left. */
    boolean endsWithin(int count) {
        boolean hasMore = true;
        while (hasMore && ahead.size() <= count) {
            hasMore = readOne();
        }
        return ahead.size() <= count && trouble == null;
    }

    /**
     * Returns the number of file lines from this line to the last non-empty one. It is valid after {@link #endsWithin}
     * has found the end.
     */
    long linesFrom(Line line) {
        return lastWithText - line.number() + 1;
    }

    private boolean readOne() {
        try {
            long empty = 0;
            for (Line line = ended ? null : lines.next(); line != null; line = lines.next()) {
                if (line.number() <= header.line()) {
                    continue;
                }
                lastWithText = isEmpty(line) ? lastWithText : line.number();
                if (line.role() == Line.Role.SKIPPED) {
                    continue;
                }
                if (lastWithText < line.number()) {
                    empty++;
                    if (header.width() > 1) {
                        noteOnce("empty", "Empty rows are skipped, the first at line " + line.number() + ".");
                    }
                } else if (!repeatsHeader(line)) {
                    ahead.add(new Entry(line, header.width() == 1 ? empty : 0));
                    return true;
                }
            }
        } catch (IOException e) {
            trouble = e;
        }
        ended = true;
        return false;
    }

    private boolean isEmpty(Line line) {
        Object first = line.cell(0);
        if (line.cells().length == 1
                && first instanceof String text
                && text.indexOf(CTRL_Z) == 0
                && text.chars().allMatch(c -> c == CTRL_Z)) {
            return true;
        }
        return line.width() == 0 && (header.width() > 1 || first == null);
    }

    /**
     * Returns whether a line repeats the header. Concatenated files each bring their own header, possibly after a byte
     * order mark.
     */
    private boolean repeatsHeader(Line line) throws IOException {
        String last = line.cell(line.width() - (line.width() > 0 ? 1 : 0)) instanceof String text ? text : null;
        if (last == null
                || ((nameLengths & lengthBit(last)) == 0 && last.indexOf('\ufeff') != 0)
                || !names.contains(Words.lower(line.name(Math.max(0, line.width() - 1))))) {
            return false;
        }
        List<String> cells = namesIn(line);
        if (header.lines().stream().map(this::namesIn).anyMatch(cells::equals)) {
            noteOnce("header", "The header is repeated at line " + line.number() + ". Such lines are skipped.");
            return true;
        } else if (header.width() > 1
                && Set.copyOf(cells).equals(Set.copyOf(namesIn(header.lines().get(0))))) {
            throw new IOException("line " + line.number()
                    + " repeats the header with its columns in another order. Give each table a file of its own");
        }
        return false;
    }

    /**
     * Returns a line's cells for comparison with the header. In a one-column table, only the exact spelling counts as
     * the header.
     */
    private List<String> namesIn(Line line) {
        return IntStream.range(0, line.width())
                .mapToObj(column -> header.width() == 1
                        ? line.name(column)
                        : Words.lower(line.name(column)).replace("\"", ""))
                .toList();
    }

    private void noteOnce(String key, String note) {
        if (noted.add(key)) {
            notes.accept(note);
        }
    }
}
