package io.github.callpipe.internal.step;

import static java.util.stream.Collectors.joining;

import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.LoopProgram;
import io.github.callpipe.internal.dialect.LoopProgram.Operand;
import io.github.callpipe.internal.dialect.Scripts;
import io.github.callpipe.internal.shared.BadValue;
import io.github.callpipe.internal.sql.Command;
import io.github.callpipe.internal.sql.Splitter;
import io.github.callpipe.internal.sql.Syntax;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * SQL that is ready to run.
 *
 * @param sent the text to send for each statement, or a single text if the script is sent whole
 * @param bound the values of the bind parameters for each text
 * @param place how messages refer to the script; may be empty
 */
record Script(List<Command> commands, List<String> sent, List<List<Scripts.Bound>> bound, String place) {
    /** The limit is in characters. */
    static final int MAX_LENGTH = 256 << 20;

    static Script of(List<Command> commands, String place) {
        return new Script(
                commands,
                commands.stream().map(Command::text).toList(),
                Collections.nCopies(commands.size(), List.of()),
                place);
    }

    /**
     * Splits a script into statements.
     *
     * @throws BadValue if the script cannot be split, or begins a transaction that it does not end
     */
    static Script parse(String text, boolean single, Set<Syntax> syntax, String place) {
        if (text.indexOf(0) >= 0 && syntax.contains(Syntax.DOLLAR_QUOTES)) {
            throw BadValue.of("the script holds a NUL character");
        }
        List<Command> commands = Splitter.split(text, syntax);
        Command open = null;
        for (Command command : commands) {
            boolean ends = command.endsTransaction()
                    || (syntax.contains(Syntax.NO_SEMICOLONS) && (command.has("COMMIT") || command.has("ROLLBACK")));
            open = command.beginsTransaction() ? command : ends ? null : open;
        }
        if (open != null) {
            throw BadValue.of(
                    "the transaction that begins on line " + open.line() + " of the script is never committed");
        }
        return single && !commands.isEmpty()
                ? new Script(commands, List.of(text), List.of(List.of()), place)
                : of(commands, place);
    }

    /** Returns the loop operands for a statement that has no placeholders. */
    List<Operand> plain(int statement) {
        return List.of(new LoopProgram.Sql(sent.get(statement)));
    }

    boolean hasBoundValues() {
        return bound.stream().anyMatch(values -> !values.isEmpty());
    }

    boolean isWhole() {
        return sent.size() < commands.size();
    }

    Failure failure(Failure cause, int index) {
        String statement = isWhole() || index >= commands.size()
                ? ""
                : "statement " + (index + 1) + ", line " + commands.get(index).line();
        String where =
                Stream.of(place, statement).filter(part -> !part.isEmpty()).collect(joining(", "));
        return where.isEmpty() ? cause : cause.at(where);
    }
}
