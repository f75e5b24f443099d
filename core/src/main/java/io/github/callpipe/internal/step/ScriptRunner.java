package io.github.callpipe.internal.step;

import static java.util.stream.Collectors.joining;

import io.github.callpipe.internal.Problem;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Scripts;
import io.github.callpipe.internal.dialect.Transactions;
import io.github.callpipe.internal.routine.Sign;
import io.github.callpipe.internal.routine.Signs;
import io.github.callpipe.internal.sql.Command;
import io.github.callpipe.internal.sql.Verb;
import io.github.callpipe.internal.value.BadValue;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/** Runs scripts a statement at a time, and knows their signs. */
final class ScriptRunner {
    private static final int REMEMBERED = 1000;

    /** @param last the count of the last statement that has one */
    record Outcome(Counts counts, long last) {
        static final Outcome NOTHING = new Outcome(Counts.NONE, 0);

        Outcome plus(Command command, long count) {
            return new Outcome(counts.plus(command.verb(), count), command.verb() == Verb.SELECT ? 0 : count);
        }
    }

    final Scripts scripts;
    private final Setting setting;
    private final Transactions rules;

    /** By the outline of the statements, since scripts that differ only in their values come in thousands. */
    private final Map<String, Signs> known = new HashMap<>();

    ScriptRunner(Setting setting) throws SQLException {
        this.setting = setting;
        this.scripts = setting.dialect().scripts(setting.link());
        this.rules = setting.dialect().transactions();
    }

    Signs signs(Script script) throws SQLException {
        List<Command> commands = script.commands();
        String key = commands.size() == 1
                ? commands.get(0).outline()
                : commands.stream().map(Command::outline).distinct().collect(joining(";"));
        Signs signs = known.get(key);
        if (signs == null) {
            signs = read(commands);
            if (known.size() >= REMEMBERED) {
                known.clear();
            }
            known.put(key, signs);
        }
        return script.isWhole() ? signs.with(Sign.RUNS_ALONE, "the script is sent whole") : signs;
    }

    private Signs read(List<Command> commands) throws SQLException {
        for (Command command : commands) {
            if (command.endsTransaction() && scripts.beginsUnasked()) {
                return Signs.NONE.with(Sign.COMMITS, "line " + command.line() + " of the script ends the transaction");
            } else if (command.beginsTransaction()
                    || command.endsTransaction()
                    || scripts.refusesTransaction(command)) {
                String head = command.outline().replaceFirst("(?s) .*", "").toUpperCase(Locale.ROOT);
                return Signs.NONE.with(
                        Sign.NEEDS_AUTO_COMMIT,
                        "the script has a " + head + " that cannot be part of another transaction");
            }
        }
        Set<String> seen = new HashSet<>();
        Signs signs = scripts.signs(
                commands.stream().filter(command -> seen.add(command.outline())).toList());
        return commands.stream().allMatch(scripts::batches)
                ? signs
                : signs.with(Sign.RUNS_ALONE, "the script does more than read and change rows");
    }

    /** @throws Failed if a statement fails, or the script may not run here */
    Outcome run(Script script, Consumer<String> notices) throws SQLException {
        Signs signs = signs(script);
        boolean autoCommit = setting.link().connection().getAutoCommit();
        if ((signs.keepsWork() != null && !setting.mayCommit()) || (signs.has(Sign.NEEDS_AUTO_COMMIT) && !autoCommit)) {
            throw new Failed(
                    new Failure(Failure.INVALID_ENDING, 0, String.valueOf(signs.keepsWork())), Failed.Progress.NONE);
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
                        scripts.run(script.sent().get(i), script.bound().get(i), notices));
            } catch (SQLException | BadValue e) {
                Failure failure = e instanceof SQLException error ? rules.failure(error) : Failure.of((BadValue) e);
                boolean beganOne = inOwnTransaction
                        || (script.isWhole() && script.commands().stream().anyMatch(Command::beginsTransaction));
                if (beganOne && !setting.link().isBroken(failure)) {
                    setting.link().execute("ROLLBACK");
                }
                boolean unsure = script.isWhole() || (command.calls() && !inOwnTransaction);
                throw new Failed(
                        script.failure(failure, i),
                        kept || (unsure && signs.has(Sign.NEEDS_AUTO_COMMIT))
                                ? Failed.Progress.SOME
                                : unsure || (i > 0 && !autoCommit) ? Failed.Progress.UNKNOWN : Failed.Progress.NONE);
            } finally {
                if (command.verb() == Verb.OTHER && !command.calls()) {
                    // It may have changed the tables, triggers and routines that the signs were read from.
                    known.keySet().removeIf(key -> !key.equals(command.outline()));
                }
            }
            kept |= autoCommit
                    && (inOwnTransaction ? command.commits() : !command.beginsTransaction() && !command.starts("SET"));
            inOwnTransaction = command.beginsTransaction() || (inOwnTransaction && !command.endsTransaction());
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

    /** Has the database look at the statements, up to the first that might change what later ones refer to. */
    void prepare(Script script) {
        for (int i = 0; i < script.sent().size() && !script.isWhole(); i++) {
            Command command = script.commands().get(i);
            boolean isLast = command.verb() == Verb.OTHER && !command.starts("CALL");
            try {
                scripts.prepare(script.sent().get(i));
            } catch (SQLException e) {
                // Not every statement can be prepared, so of those only a fault of syntax or name counts.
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
