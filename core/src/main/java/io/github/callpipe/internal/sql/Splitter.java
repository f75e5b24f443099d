package io.github.callpipe.internal.sql;

import io.github.callpipe.internal.shared.BadValue;
import io.github.callpipe.internal.shared.Words;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Splits a script into statements in one pass, as the database's own client would. */
public final class Splitter {
    private static final Pattern SET_TERM = Pattern.compile("(?is)SET\\s+TERM\\s+(\\S+)");
    private static final Pattern TERMINATOR = Pattern.compile("(?i)--#SET\\s+TERMINATOR\\s+(\\S+)\\s*");
    private static final Pattern BLANK_OR_COMMENT = Pattern.compile("\\s*(?:--.*)?");
    private static final Pattern AFTER_GO = Pattern.compile("\\s*+(\\d{1,4})?\\s*(?:--.*)?");
    private static final Pattern SLASH_LINE = Pattern.compile("(?m)^\\h*+/\\h*+$");

    private final String script;
    private final Set<Syntax> syntax;
    private final Lexer lexer;
    private final List<Command> commands = new ArrayList<>();
    private CommandReader reader;
    private String delimiter = ";";
    private int start = -1;
    private int end;
    private int lastTokenEnd;
    private int line = 1;
    private int lineCountedTo;

    private Splitter(String script, Set<Syntax> syntax) {
        this.script = script;
        this.syntax = syntax;
        this.lexer = new Lexer(script, syntax);
        this.reader = new CommandReader(syntax);
        lexer.delimitBy(delimiter);
    }

    /**
     * @throws BadValue if a quote or comment is not closed, or if the script has a command that only the database's
     *     client understands
     */
    public static List<Command> split(String script, Set<Syntax> syntax) {
        Splitter splitter = new Splitter(script, syntax);
        for (Token token = splitter.lexer.next(); token != null; token = splitter.lexer.next()) {
            splitter.take(token);
            splitter.lastTokenEnd = token.end();
        }
        splitter.finish();
        return splitter.commands;
    }

    private void take(Token token) {
        if (token.sort() == Token.Sort.UNCLOSED) {
            throw BadValue.of("the " + (token.text().startsWith("/*") ? "comment" : "quote") + " that opens on line "
                    + lineAt(token.start()) + " of the script is never closed");
        } else if (token.sort() == Token.Sort.COMMENT) {
            // An optimizer hint, or a marker of an executable comment, belongs to the statement.
            if (script.startsWith("/*+", token.start())
                    || (script.startsWith("*/", token.start()) || token.text().matches("/\\*M?!\\d*"))) {
                extend(token);
            } else if (syntax.contains(Syntax.TERMINATOR_COMMENTS)) {
                TERMINATOR.matcher(token.text()).results().forEach(found -> delimitBy(found.group(1), token));
            }
        } else if (token.sort() == Token.Sort.DELIMITER && syntax.contains(Syntax.NO_SEMICOLONS)) {
            end = token.end();
        } else if (token.sort() == Token.Sort.DELIMITER && !(delimiter.equals(";") && reader.isInsideBody())) {
            finish();
        } else if (token.is("\\") && syntax.contains(Syntax.CLIENT_COMMANDS) && !script.startsWith("N", token.end())) {
            clientCommand(token);
        } else if (token.is("DELIMITER") && reader.isEmpty() && syntax.contains(Syntax.DELIMITER_LINES)) {
            delimitBy(
                    lexer.restOfLine().strip().replaceFirst("\\s.*", "").replaceFirst("^(['\"`])(.+)\\1$", "$2"),
                    token);
        } else if (token.is("/") && syntax.contains(Syntax.SLASH_LINES) && standsAlone(token, BLANK_OR_COMMENT)) {
            finish();
        } else if (token.is("GO") && syntax.contains(Syntax.GO_LINES) && standsAlone(token, AFTER_GO)) {
            go();
        } else {
            extend(token);
            reader.add(token);
            if (syntax.contains(Syntax.BLOCKS_TO_SLASH) && reader.opensBlock()) {
                block(token);
            }
        }
    }

    private void go() {
        int before = commands.size();
        finish();
        Matcher rest = AFTER_GO.matcher(lexer.restOfLine());
        if (rest.matches() && rest.group(1) != null && commands.size() > before) {
            commands.addAll(Collections.nCopies(Integer.parseInt(rest.group(1)), commands.remove(before)));
        }
    }

    /** The databases' own clients do not parse a block as SQL, and the block may be in another language. */
    private void block(Token last) {
        Matcher slash = SLASH_LINE.matcher(script);
        boolean closed = slash.find(last.end());
        String body = script.substring(last.end(), closed ? slash.start() : script.length())
                .stripTrailing();
        Lexer.code(body, syntax).forEach(reader::add);
        end = last.end() + body.length();
        lexer.skipTo(closed ? slash.end() : script.length());
        finish();
    }

    private void extend(Token token) {
        start = start < 0 ? token.start() : start;
        end = token.end();
    }

    private boolean standsAlone(Token token, Pattern rest) {
        boolean first = lastTokenEnd == 0
                || script.substring(lastTokenEnd, token.start()).chars().anyMatch(c -> c == '\n' || c == '\r');
        if (!first) {
            return false;
        }
        int lineEnd = token.end();
        while (lineEnd < script.length() && script.charAt(lineEnd) != '\n' && script.charAt(lineEnd) != '\r') {
            lineEnd++;
        }
        return rest.matcher(script).region(token.end(), lineEnd).matches();
    }

    private void clientCommand(Token backslash) {
        String command = "\\" + lexer.restOfLine().replaceFirst("(?s)\\s.*", "");
        // These two commands are ignored. A dump has them only to protect the client from commands within the dump.
        if (!command.equals("\\restrict") && !command.equals("\\unrestrict")) {
            throw BadValue.of("line " + lineAt(backslash.start()) + " of the script has " + Words.quoted(command)
                    + ", a command of the database's own client, which is not SQL");
        }
    }

    private void delimitBy(String text, Token at) {
        if (text.isEmpty() || text.length() > 16) {
            throw BadValue.of("line " + lineAt(at.start()) + " of the script sets no delimiter of 1 to 16 characters");
        }
        delimiter = text;
        lexer.delimitBy(text);
    }

    private void finish() {
        if (!reader.isEmpty()) {
            Command command = reader.command(script.substring(start, end), lineAt(start));
            Matcher term = SET_TERM.matcher(command.text());
            if (syntax.contains(Syntax.SET_TERM) && term.matches()) {
                delimitBy(term.group(1), new Token(Token.Sort.WORD, script, start, end));
            } else if (command.starts("COPY") && (command.has("STDIN") || command.has("STDOUT"))) {
                throw BadValue.of(
                        "line " + command.line()
                                + " of the script has a COPY with the client, whose rows are not SQL; make the dump with pg_dump's --inserts");
            } else {
                commands.add(command);
            }
            reader = new CommandReader(syntax);
        }
        start = -1;
    }

    /** Positions must be requested in ascending order. */
    private int lineAt(int position) {
        for (; lineCountedTo < position; lineCountedTo++) {
            char c = script.charAt(lineCountedTo);
            line += c == '\n' || (c == '\r' && !script.startsWith("\n", lineCountedTo + 1)) ? 1 : 0;
        }
        return line;
    }
}
