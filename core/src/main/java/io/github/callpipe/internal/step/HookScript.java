package io.github.callpipe.internal.step;

import io.github.callpipe.internal.Problem;
import io.github.callpipe.internal.job.Hook;
import io.github.callpipe.internal.routine.Signs;
import io.github.callpipe.internal.value.BadValue;
import java.sql.SQLException;
import java.util.function.Consumer;

/** The SQL of a hook, ready to run. */
public final class HookScript {
    private final ScriptRunner runner;
    private final Script script;
    private final Signs signs;

    public HookScript(Hook hook, String sql, Setting setting) throws SQLException {
        this.runner = new ScriptRunner(setting);
        try {
            this.script = Script.parse(sql, false, runner.scripts.syntax(), "hook " + hook.word());
        } catch (BadValue e) {
            throw Problem.refused("Hook " + hook.word() + " cannot run: " + e.getMessage() + ".");
        }
        this.signs = runner.signs(script);
    }

    public Signs signs() {
        return signs;
    }

    /** Whether it makes something, which later SQL may refer to. */
    public boolean defines() {
        return script.commands().stream()
                .anyMatch(command ->
                        command.starts("CREATE", "ALTER") || (command.starts("SELECT") && command.has("INTO")));
    }

    public void prepare() {
        runner.prepare(script);
    }

    /** @throws Failed if a statement fails */
    public void run(Consumer<String> notices) throws SQLException {
        runner.run(script, notices);
    }
}
