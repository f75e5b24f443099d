package io.github.callpipe.internal.step;

import io.github.callpipe.Job.Hook;
import io.github.callpipe.internal.dialect.Hints;
import io.github.callpipe.internal.dialect.LoopProgram.Node;
import io.github.callpipe.internal.loop.Inputs;
import io.github.callpipe.internal.loop.LoopBuilder;
import io.github.callpipe.internal.loop.Trace;
import io.github.callpipe.internal.shared.BadValue;
import io.github.callpipe.internal.shared.Problem;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Consumer;

/** The SQL of a hook, ready to run. */
public final class HookScript {
    private final ScriptRunner runner;
    private final Script script;
    private final Hints hints;

    public HookScript(Hook hook, String sql, PlanContext context) throws SQLException {
        this.runner = new ScriptRunner(context);
        try {
            this.script = Script.parse(sql, false, runner.scripts.syntax(), "hook " + hook.word());
        } catch (BadValue e) {
            throw Problem.refused("Hook " + hook.word() + " cannot run: " + e.getMessage() + ".");
        }
        this.hints = runner.plannedHints(script);
    }

    public Hints hints() {
        return hints;
    }

    /** Returns whether the hook creates database objects, which later SQL may refer to. */
    public boolean defines() {
        return script.commands().stream()
                .anyMatch(command ->
                        command.starts("CREATE", "ALTER") || (command.starts("SELECT") && command.has("INTO")));
    }

    public void prepare() {
        runner.prepare(script);
    }

    public List<Node> inLoop(LoopBuilder loop) {
        return runner.inLoop(
                script, hints, loop, loop.action(this, Inputs.of(List.of(), false)), script::plain, verb -> false);
    }

    public void replay(Trace trace) {
        ScriptRunner.replay(script, trace, this);
    }

    /**
     * Runs the hook.
     *
     * @throws StepFailure if a statement fails
     */
    public void run(Consumer<String> notices) throws SQLException {
        runner.run(script, notices);
    }
}
