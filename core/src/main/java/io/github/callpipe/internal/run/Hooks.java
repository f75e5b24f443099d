package io.github.callpipe.internal.run;

import io.github.callpipe.internal.Problem;
import io.github.callpipe.internal.job.Hook;
import io.github.callpipe.internal.routine.Sign;
import io.github.callpipe.internal.step.Failed;
import io.github.callpipe.internal.step.HookScript;
import io.github.callpipe.internal.step.Setting;
import java.sql.SQLException;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Runs the hooks that belong to no row. A failing one throws {@link Failed}. */
final class Hooks {
    private final Map<Hook, String> texts;
    private final Map<Hook, HookScript> scripts = new EnumMap<>(Hook.class);
    private final Setting setting;
    private final Transaction transaction;
    private final Watchdog watchdog;
    private final Observer observer;

    Hooks(Map<Hook, String> texts, Setting setting, Transaction transaction, Watchdog watchdog, Observer observer) {
        this.texts = texts;
        this.setting = setting;
        this.transaction = transaction;
        this.watchdog = watchdog;
        this.observer = observer;
    }

    /** For a part of the rows, which the loop's hooks are not about. */
    Hooks withoutLoop() {
        Map<Hook, String> others = new HashMap<>(texts);
        others.keySet().removeAll(List.of(Hook.BEFORE_LOOP, Hook.AFTER_LOOP));
        return new Hooks(others, setting, transaction, watchdog, observer);
    }

    /** Whether the hook is there. */
    boolean has(Hook hook) {
        return texts.containsKey(hook);
    }

    /** Refuses a hook that cannot be read, or that would break the run's promise. */
    void check(Hook hook, @Nullable String needsRollback) throws SQLException {
        HookScript script = script(hook);
        String keeps = script == null ? null : script.signs().keepsWork();
        // The others are committed by themselves, which only a dry run forbids.
        if (keeps != null && (hook == Hook.BEFORE_COMMIT ? needsRollback != null : transaction.isNested())) {
            throw Problem.refused(
                    needsRollback + " cannot keep its promise, because in hook " + hook.word() + " " + keeps + ".");
        }
    }

    private @Nullable HookScript script(@Nullable Hook hook) throws SQLException {
        if (hook != null && texts.containsKey(hook) && !scripts.containsKey(hook)) {
            scripts.put(hook, new HookScript(hook, texts.get(hook), setting));
        }
        return scripts.get(hook);
    }

    /** Whether a rollback would undo all that the hook does. */
    boolean canBeUndone(Hook hook) throws SQLException {
        HookScript script = script(hook);
        return script != null
                && script.signs().keepsWork() == null
                && !script.signs().has(Sign.USES_SCRATCH_TABLE);
    }

    /** In the open transaction. */
    void run(@Nullable Hook hook) throws SQLException {
        HookScript script = script(hook);
        if (script != null) {
            watchdog.arm(null);
            try {
                script.run(text -> observer.notice(0, text));
            } finally {
                watchdog.disarm();
            }
        }
    }

    /** Whether the hook can run only outside a transaction. */
    boolean needsAutoCommit(Hook hook) throws SQLException {
        HookScript script = script(hook);
        return script != null
                && (script.signs().has(Sign.NEEDS_AUTO_COMMIT)
                        || (script.signs().keepsWork() != null
                                && setting.dialect().transactions().innerCommitNeedsAutoCommit()));
    }

    void runAndCommit(Hook hook) throws SQLException {
        if (texts.containsKey(hook)) {
            transaction.begin(needsAutoCommit(hook));
            run(hook);
            transaction.commit();
            if (transaction.droppedTables() && (hook == Hook.AFTER_OPEN || hook == Hook.BEFORE_LOOP)) {
                observer.note("Behind a pooler, the temporary tables of hook " + hook.word()
                        + " were dropped at its commit.");
            }
        }
    }
}
