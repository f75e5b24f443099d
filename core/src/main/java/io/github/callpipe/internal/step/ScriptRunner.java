package io.github.callpipe.internal.step;

import io.github.callpipe.internal.dialect.PerConnection;

import static java.util.stream.Collectors.joining;

import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Hint;
import io.github.callpipe.internal.dialect.Hints;
import io.github.callpipe.internal.dialect.LoopProgram;
import io.github.callpipe.internal.dialect.LoopProgram.Node;
import io.github.callpipe.internal.dialect.LoopProgram.Operand;
import io.github.callpipe.internal.dialect.Scripts;
import io.github.callpipe.internal.dialect.Transactions;
import io.github.callpipe.internal.loop.LoopBuilder;
import io.github.callpipe.internal.loop.Obstacle;
import io.github.callpipe.internal.loop.Trace;
import io.github.callpipe.internal.row.ScriptCounts;
import io.github.callpipe.internal.row.StepFailure;
import io.github.callpipe.internal.shared.BadValue;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.sql.Command;
import io.github.callpipe.internal.sql.Syntax;
import io.github.callpipe.internal.sql.Verb;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.function.Predicate;

/** Runs scripts one statement at a time, and determines their hints. */
final class ScriptRunner {
    private static final int REMEMBERED = 1000;

    /**
     * The row counts of a script.
     *
     * @param last the update count of the last statement, or 0 if that statement is a SELECT
     */
    record Outcome(ScriptCounts counts, long last) {
        static final Outcome NOTHING = new Outcome(ScriptCounts.NONE, 0);

        Outcome plus(Command command, long count) {
            return new Outcome(counts.plus(command.verb(), count), command.verb() == Verb.SELECT ? 0 : count);
        }
    }

    /** Any thread may ask these scripts for the database's syntax and constants. Statements go through {@link #sender}. */
final Scripts scripts;

final PerConnection<Scripts> sender;
    private final PlanContext context;
    private final Transactions rules;

    /**
     * The cache is keyed by the outline of the statements, because thousands of scripts may differ only in their
     * values.
     */
    private final Map<String, Hints> known = new HashMap<>();

    ScriptRunner(PlanContext context) throws SQLException {
        this.context = context;
        this.sender = new PerConnection<>(context.link(), context.connection()::scripts);
this.scripts = sender.get();
        this.rules = context.dialect().transactions();
    }

    Hints hints(Script script) throws SQLException {
        List<Command> commands = script.commands();
        String key = key(commands);
        Hints hints = known.get(key);
        if (hints == null) {
            hints = read(commands);
            if (known.size() >= REMEMBERED) {
                known.clear();
            }
            known.put(key, hints);
        }
        return script.isWhole() ? hints.with(Hint.RUNS_ALONE, "the script is sent whole") : hints;
    }

    /** Returns the hints for a script that all runs of a job share, and caches them across those runs. */
    Hints plannedHints(Script script) throws SQLException {
        List<Command> commands = script.commands();
        known.put(key(commands), context.link().remember(List.of("script", key(commands)), () -> read(commands)));
        return hints(script);
    }

    private static String key(List<Command> commands) {
        return commands.size() == 1
                ? commands.get(0).outline()
                : commands.stream().map(Command::outline).distinct().collect(joining(";"));
    }

    private Hints read(List<Command> commands) throws SQLException {
        for (Command command : commands) {
            if (command.endsTransaction() && scripts.beginsUnasked()) {
                return Hints.NONE.with(Hint.COMMITS, "line " + command.line() + " of the script ends the transaction");
            } else if (command.beginsTransaction()
                    || command.endsTransaction()
                    || scripts.refusesTransaction(command)) {
                String head = command.outline().replaceFirst("(?s) .*", "").toUpperCase(Locale.ROOT);
                return Hints.NONE.with(
                        Hint.NEEDS_AUTO_COMMIT,
                        "the script has a " + head + " that cannot be part of another transaction");
            }
        }
        Set<String> seen = new HashSet<>();
        Hints hints = sender.get().hints(
                commands.stream().filter(command -> seen.add(command.outline())).toList());
        return commands.stream().allMatch(scripts::batches)
                ? hints
                : hints.with(Hint.RUNS_ALONE, "the script does more than read and change rows");
    }

    /**
     * Runs a script.
     *
     * @throws StepFailure if a statement fails, or if the script is not allowed to run in this transaction mode
     */
    Outcome run(Script script, Consumer<String> notices) throws SQLException {
        Hints hints = hints(script);
        boolean autoCommit = context.link().connection().getAutoCommit();
        if ((hints.keepsWork() != null && !context.mayCommit()) || (hints.has(Hint.NEEDS_AUTO_COMMIT) && !autoCommit)) {
            throw new StepFailure(
                    new Failure(Failure.INVALID_ENDING, 0, String.valueOf(hints.keepsWork())),
                    StepFailure.Progress.NONE);
        }
        Outcome outcome = Outcome.NOTHING;
        boolean inOwnTransaction = false;
        boolean kept = false;
        for (int i = 0; i < script.sent().size(); i++) {
            Command command = script.commands().get(i);
            try {
                outcome = counted(
                        outcome,
                        script,
                        i,
                        sender.get().run(script.sent().get(i), script.bound().get(i), notices));
            } catch (SQLException | BadValue e) {
                Failure failure = e instanceof SQLException error ? rules.failure(error) : Failure.of((BadValue) e);
                boolean beganOne = inOwnTransaction
                        || (script.isWhole() && script.commands().stream().anyMatch(Command::beginsTransaction));
                if (beganOne && !context.link().isBroken(failure)) {
                    context.connection().transaction().rollBackScripts();
                }
                boolean hasParts = command.calls() || scripts.syntax().contains(Syntax.NO_SEMICOLONS);
                boolean unsure = script.isWhole() || (hasParts && !inOwnTransaction);
                throw new StepFailure(
                        script.failure(failure, i),
                        kept || (unsure && hints.has(Hint.NEEDS_AUTO_COMMIT))
                                ? StepFailure.Progress.SOME
                                : unsure || (i > 0 && !autoCommit)
                                        ? StepFailure.Progress.UNKNOWN
                                        : StepFailure.Progress.NONE);
            } finally {
                if (command.verb() == Verb.OTHER && !command.calls()) {
                    // The statement may have changed the tables, triggers and routines from which the cached hints were
                    // read.
                    known.keySet().removeIf(key -> !key.equals(command.outline()));
                }
            }
            kept |= autoCommit
                    && (inOwnTransaction ? command.commits() : !command.beginsTransaction() && !command.starts("SET"));
            inOwnTransaction = command.beginsTransaction() || (inOwnTransaction && !command.endsTransaction());
        }
        return outcome;
    }

    /**
     * Translates the script into the nodes of a server loop.
     *
     * @param pieces returns the pieces of each statement
     * @param counted whether to keep the count of a statement with the given verb
     */
    List<Node> inLoop(
            Script script,
            Hints hints,
            LoopBuilder loop,
            LoopBuilder.Operands operands,
            IntFunction<List<Operand>> pieces,
            Predicate<Verb> counted) {
        if (script.isWhole()) {
            throw new Obstacle("its script is sent whole");
        }
        script.commands().forEach(loop::require);
        if (hints.has(Hint.SENDS_ROWS)) {
            throw new Obstacle("it may send rows");
        }
        List<Node> nodes = new ArrayList<>(List.of(new LoopProgram.Reset(operands.number(), true)));
        for (int i = 0; i < script.sent().size(); i++) {
            Verb verb = script.commands().get(i).verb();
            nodes.add(new LoopProgram.Change(
                    operands.number(), pieces.apply(i), counted.test(verb) ? ScriptCounts.place(verb) : -1));
        }
        return operands.admitting(nodes);
    }

    /** Works like {@link #run}, but takes the counts from the trace. */
    static Outcome replay(Script script, Trace trace, Object owner) {
        Outcome outcome = Outcome.NOTHING;
        for (int i = 0; i < script.sent().size(); i++) {
            try {
                outcome = outcome.plus(script.commands().get(i), trace.count(owner));
            } catch (StepFailure e) {
                throw new StepFailure(script.failure(e.failure(), i), e.progress());
            }
        }
        return outcome;
    }

    /** A script that was sent whole has a result for each statement. */
    private static Outcome counted(Outcome before, Script script, int index, List<Long> results) {
        if (!script.isWhole()) {
            long count = results.isEmpty()
                    ? 0
                    : results.get(script.commands().get(index).verb() == Verb.OTHER ? results.size() - 1 : 0);
            return before.plus(script.commands().get(index), count);
        }
        Outcome outcome = before;
        for (int i = 0; i < Math.min(results.size(), script.commands().size()); i++) {
            outcome = outcome.plus(script.commands().get(i), results.get(i));
        }
        return outcome;
    }

    /**
     * Has the database validate the statements, up to the first statement that might change what later statements refer
     * to.
     */
    void prepare(Script script) {
        for (int i = 0; i < script.sent().size() && !script.isWhole(); i++) {
            Command command = script.commands().get(i);
            boolean isLast = command.verb() == Verb.OTHER && !command.starts("CALL");
            try {
                scripts.prepare(script.sent().get(i));
            } catch (SQLException e) {
                // Not every such statement can be prepared, so only a syntax error or an unknown name counts for it.
                if (!isLast || String.valueOf(e.getSQLState()).startsWith("42")) {
                    throw Problem.refused("The database refuses "
                            + script.failure(rules.failure(e), i).describe() + ".");
                }
            }
            if (isLast) {
                return;
            }
        }
    }
}
