package io.github.callpipe.internal.sql;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.IntFunction;

/**
 * A statement cut at its {@code :name} marks.
 *
 * @param pieces one more than there are names
 */
public record Binds(List<String> pieces, List<String> names) {
    public static Binds of(String sql, Set<Syntax> syntax) {
        List<String> pieces = new ArrayList<>();
        List<String> names = new ArrayList<>();
        Code code = new Code(sql, syntax);
        int from = 0;
        for (int i = 0; i < code.size(); i++) {
            Token colon = code.at(i);
            Token name = code.at(i + 1);
            // Not a cast (a::text), a slice (a[1:n]) or a label (top:LOOP).
            boolean attached = i > 0
                    && code.at(i - 1).end() == colon.start()
                    && (code.at(i - 1).isAny(":", ")", "]") || code.at(i - 1).isName());
            boolean named = name.isName()
                    || (name.sort() == Token.Sort.STRING && name.text().startsWith("\""));
            if (colon.is(":")
                    && !attached
                    && named
                    && name.start() == colon.end()
                    && !Character.isDigit(name.text().charAt(0))) {
                pieces.add(sql.substring(from, colon.start()));
                names.add(name.content());
                from = name.end();
            }
        }
        pieces.add(sql.substring(from));
        return new Binds(pieces, names);
    }

    /** The statement with the given SQL in place of the nth mark. */
    public String fill(IntFunction<String> sql) {
        StringBuilder text = new StringBuilder(pieces.get(0));
        for (int i = 0; i < names.size(); i++) {
            text.append(' ').append(sql.apply(i)).append(' ').append(pieces.get(i + 1));
        }
        return text.toString();
    }
}
