package io.github.callpipe.internal.sql;

import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.value.BadValueException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Splits a script into statements in one pass, as the database's own client would. */
public final class ScriptSplitter {
    private static final Pattern SET_TERM = Pattern.compile("(?is)SET\\s+TERM\\s+(\\S+)");
    private static final Pattern TERMINATOR = Pattern.compile("(?i)--#SET\\s+TERMINATOR\\s+(\\S+)\\s*");
    private static final Pattern BLANK_OR_COMMENT = Pattern.compile("\\s*(?:--.*)?");
    private static final Pattern AFTER_GO = Pattern.compile("\\s*+(\\d{1,4})?\\s*(?:--.*)?");
    private static final Pattern SLASH_LINE = Pattern.compile("(?m)^\\h*+/\\h*+$");

    private final String script;
    private final Set<LexicalRule> syntax;
    private final SqlLexer sqlLexer;
    private final List<SqlStatement> commands = new ArrayList<>();
    private SqlStatementBuilder reader;
    private String delimiter = ";";
    private int start = -1;
    private int end;
    private int lastTokenEnd;
    private int line = 1;
    private int lineCountedTo;

    private ScriptSplitter(String script, Set<LexicalRule> syntax) {
        this.script = script;
        this.syntax = syntax;
        this.sqlLexer = new SqlLexer(script, syntax);
        this.reader = new SqlStatementBuilder(syntax);
        sqlLexer.setDelimiter(delimiter);
    }

    /**
     * @throws BadValueException if a quote or comment is not closed, or if the script has a command that only the database's
     *     client understands
     */
    public static List<SqlStatement> split(String script, Set<LexicalRule> syntax) {
        ScriptSplitter scriptSplitter = new ScriptSplitter(script, syntax);
        for (SqlToken sqlToken = scriptSplitter.sqlLexer.next();
                sqlToken != null;
                sqlToken = scriptSplitter.sqlLexer.next()) {
            scriptSplitter.processToken(sqlToken);
            scriptSplitter.lastTokenEnd = sqlToken.end();
        }
        scriptSplitter.finishStatement();
        return scriptSplitter.commands;
    }

    private void processToken(SqlToken sqlToken) {
        if (sqlToken.kind() == SqlToken.SqlTokenKind.UNCLOSED) {
            throw BadValueException.of("the " + (sqlToken.text().startsWith("/*") ? "comment" : "quote")
                    + " that opens on line " + lineAt(sqlToken.start()) + " of the script is never closed");
        } else if (sqlToken.kind() == SqlToken.SqlTokenKind.COMMENT) {
            // An optimizer hint, or a marker of an executable comment, belongs to the statement.
            if (script.startsWith("/*+", sqlToken.start())
                    || (script.startsWith("*/", sqlToken.start())
                            || sqlToken.text().matches("/\\*M?!\\d*"))) {
                extendStatement(sqlToken);
            } else if (syntax.contains(LexicalRule.TERMINATOR_COMMENTS)) {
                TERMINATOR.matcher(sqlToken.text()).results().forEach(found -> setDelimiter(found.group(1), sqlToken));
            }
        } else if (sqlToken.kind() == SqlToken.SqlTokenKind.DELIMITER && syntax.contains(LexicalRule.NO_SEMICOLONS)) {
            end = sqlToken.end();
        } else if (sqlToken.kind() == SqlToken.SqlTokenKind.DELIMITER
                && !(delimiter.equals(";") && reader.isInsideBody())) {
            finishStatement();
        } else if (sqlToken.is("\\")
                && syntax.contains(LexicalRule.CLIENT_COMMANDS)
                && !script.startsWith("N", sqlToken.end())) {
            processClientCommand(sqlToken);
        } else if (sqlToken.is("DELIMITER") && reader.isEmpty() && syntax.contains(LexicalRule.DELIMITER_LINES)) {
            setDelimiter(
                    sqlLexer.consumeRestOfLine()
                            .strip()
                            .replaceFirst("\\s.*", "")
                            .replaceFirst("^(['\"`])(.+)\\1$", "$2"),
                    sqlToken);
        } else if (sqlToken.is("/")
                && syntax.contains(LexicalRule.SLASH_LINES)
                && isAloneOnLine(sqlToken, BLANK_OR_COMMENT)) {
            finishStatement();
        } else if (sqlToken.is("GO") && syntax.contains(LexicalRule.GO_LINES) && isAloneOnLine(sqlToken, AFTER_GO)) {
            processGoLine();
        } else {
            extendStatement(sqlToken);
            reader.add(sqlToken);
            if (syntax.contains(LexicalRule.BLOCKS_TO_SLASH) && reader.opensBlock()) {
                consumeBlock(sqlToken);
            }
        }
    }

    private void processGoLine() {
        int before = commands.size();
        finishStatement();
        Matcher rest = AFTER_GO.matcher(sqlLexer.consumeRestOfLine());
        if (rest.matches() && rest.group(1) != null && commands.size() > before) {
            commands.addAll(Collections.nCopies(Integer.parseInt(rest.group(1)), commands.remove(before)));
        }
    }

    /** The databases' own clients do not parse a block as SQL, and the block may be in another language. */
    private void consumeBlock(SqlToken last) {
        Matcher slash = SLASH_LINE.matcher(script);
        boolean closed = slash.find(last.end());
        String body = script.substring(last.end(), closed ? slash.start() : script.length())
                .stripTrailing();
        SqlLexer.tokenizeWithoutComments(body, syntax).forEach(reader::add);
        end = last.end() + body.length();
        sqlLexer.skipTo(closed ? slash.end() : script.length());
        finishStatement();
    }

    private void extendStatement(SqlToken sqlToken) {
        start = start < 0 ? sqlToken.start() : start;
        end = sqlToken.end();
    }

    private boolean isAloneOnLine(SqlToken sqlToken, Pattern rest) {
        boolean first = lastTokenEnd == 0
                || script.substring(lastTokenEnd, sqlToken.start()).chars().anyMatch(c -> c == '\n' || c == '\r');
        if (!first) {
            return false;
        }
        int lineEnd = sqlToken.end();
        while (lineEnd < script.length() && script.charAt(lineEnd) != '\n' && script.charAt(lineEnd) != '\r') {
            lineEnd++;
        }
        return rest.matcher(script).region(sqlToken.end(), lineEnd).matches();
    }

    private void processClientCommand(SqlToken backslash) {
        String command = "\\" + sqlLexer.consumeRestOfLine().replaceFirst("(?s)\\s.*", "");
        // These two commands are ignored. A dump has them only to protect the client from commands within the dump.
        if (!command.equals("\\restrict") && !command.equals("\\unrestrict")) {
            throw BadValueException.of("line " + lineAt(backslash.start()) + " of the script has "
                    + Words.quoted(command) + ", a command of the database's own client, which is not SQL");
        }
    }

    private void setDelimiter(String text, SqlToken at) {
        if (text.isEmpty() || text.length() > 16) {
            throw BadValueException.of(
                    "line " + lineAt(at.start()) + " of the script sets no delimiter of 1 to 16 characters");
        }
        delimiter = text;
        sqlLexer.setDelimiter(text);
    }

    private void finishStatement() {
        if (!reader.isEmpty()) {
            SqlStatement command = reader.build(script.substring(start, end), lineAt(start));
            Matcher term = SET_TERM.matcher(command.text());
            if (syntax.contains(LexicalRule.SET_TERM) && term.matches()) {
                setDelimiter(term.group(1), new SqlToken(SqlToken.SqlTokenKind.WORD, script, start, end));
            } else if (command.startsWithAny("COPY")
                    && (command.containsPhrase("STDIN") || command.containsPhrase("STDOUT"))) {
                throw BadValueException.of(
                        "line " + command.line()
                                + " of the script has a COPY with the client, whose rows are not SQL; make the dump with pg_dump's --inserts");
            } else {
                commands.add(command);
            }
            reader = new SqlStatementBuilder(syntax);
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
