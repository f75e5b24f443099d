package io.github.callpipe.internal.plan.step;

import io.github.callpipe.Job.Hook;
import io.github.callpipe.internal.dialect.LoopProgram.LoopNode;
import io.github.callpipe.internal.dialect.hint.RoutineHints;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.plan.loop.LoopBuilder;
import io.github.callpipe.internal.plan.loop.RowTrace;
import io.github.callpipe.internal.plan.loop.StepInputs;
import io.github.callpipe.internal.value.BadValueException;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Consumer;

/** The SQL of a hook, ready to run. */
public final class HookScript {
    private final ScriptRunner runner;
    private final ParsedScript parsedScript;
    private final RoutineHints routineHints;

    public HookScript(Hook hook, String sql, PlanContext context) throws SQLException {
        this.runner = new ScriptRunner(context);
        try {
            this.parsedScript = ParsedScript.parse(sql, false, runner.scripts.syntax(), "hook " + hook.word());
        } catch (BadValueException e) {
            throw JobErrors.refused("Hook " + hook.word() + " cannot run: " + e.getMessage() + ".");
        }
        this.routineHints = runner.plannedHints(parsedScript);
    }

    public RoutineHints hints() {
        return routineHints;
    }

    /** Returns whether the hook creates database objects, which later SQL may refer to. */
    public boolean createsObjects() {
        return parsedScript.commands().stream()
                .anyMatch(command -> command.startsWithAny("CREATE", "ALTER")
                        || (command.startsWithAny("SELECT") && command.containsPhrase("INTO")));
    }

    public void validateOnServer() {
        runner.validateOnServer(parsedScript);
    }

    public List<LoopNode> toLoopNodes(LoopBuilder loop) {
        return runner.toLoopNodes(
                parsedScript,
                routineHints,
                loop,
                loop.addAction(this, StepInputs.ofFirstStep(List.of(), false)),
                parsedScript::plainOperands,
                sqlVerb -> false);
    }

    public void replay(RowTrace rowTrace) {
        ScriptRunner.replay(parsedScript, rowTrace, this);
    }

    /**
     * Runs the hook.
     *
     * @throws StepFailure if a statement fails
     */
    public void run(Consumer<String> notices) throws SQLException {
        runner.run(parsedScript, notices);
    }
}
