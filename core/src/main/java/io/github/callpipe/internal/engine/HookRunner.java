package io.github.callpipe.internal.engine;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.Job.Hook;
import io.github.callpipe.internal.connection.Watchdog;
import io.github.callpipe.internal.dialect.CatalogCache;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.hint.RoutineHint;
import io.github.callpipe.internal.dialect.hint.RoutineHints;
import io.github.callpipe.internal.engine.policy.TransactionRules;
import io.github.callpipe.internal.plan.row.StepFailure;
import io.github.callpipe.internal.plan.step.HookScript;
import io.github.callpipe.internal.plan.step.PlanContext;
import io.github.callpipe.io.Listener;
import java.sql.SQLException;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Runs the hooks that do not belong to a row. A hook that fails throws {@link StepFailure}. */
public final class HookRunner {
    private final Map<Hook, String> sqlByHook;
    private final Map<Hook, HookScript> scripts = new EnumMap<>(Hook.class);
    private final Set<Hook> committedHooks = EnumSet.noneOf(Hook.class);
    private final PlanContext context;
    private final CatalogCache catalogCache;
    private final Watchdog watchdog;
    private final Listener listener;

    public HookRunner(
            Map<Hook, String> sqlByHook,
            PlanContext context,
            CatalogCache catalogCache,
            Watchdog watchdog,
            Listener listener) {
        this.sqlByHook = sqlByHook;
        this.context = context;
        this.catalogCache = catalogCache;
        this.watchdog = watchdog;
        this.listener = listener;
    }

    /**
     * Returns a copy without the before-loop and after-loop hooks, for a connection that runs only a share of the rows.
     */
    HookRunner withoutLoopHooks() {
        Map<Hook, String> others = new HashMap<>(sqlByHook);
        others.keySet().removeAll(List.of(Hook.BEFORE_LOOP, Hook.AFTER_LOOP));
        return new HookRunner(others, context, catalogCache, watchdog, listener);
    }

    public boolean has(Hook hook) {
        return sqlByHook.containsKey(hook);
    }

    /** Returns the hints of the hooks that have been checked or run. */
    public RoutineHints hints() {
        return scripts.values().stream().map(HookScript::hints).reduce(RoutineHints.NONE, RoutineHints::merge);
    }

    /** Refuses a hook that cannot be parsed, or that would break the run's transaction guarantee. */
    public void check(Hook hook, TransactionRules rules) throws SQLException {
        HookScript script = script(hook);
        String keeps = script == null ? null : script.hints().evidenceOfSurvivingRollback();
        // Every other hook is committed separately, which is a problem only if the run is nested in an outer
        // transaction.
        if (keeps != null
                && (hook == Hook.BEFORE_COMMIT
                        ? rules.needsRollback() || rules.policy().checkpoint() != null
                        : rules.isNested())) {
            throw rules.rollbackGuaranteeError("in hook " + hook.word() + " " + keeps);
        }
    }

    private @Nullable HookScript script(@Nullable Hook hook) throws SQLException {
        if (hook != null && sqlByHook.containsKey(hook) && !scripts.containsKey(hook)) {
            String sql = sqlByHook.get(hook);
            scripts.put(
                    hook,
                    context.connection()
                            .link()
                            .withCatalogCache(catalogCache.forPhase(hook), () -> new HookScript(hook, sql, context)));
        }
        return scripts.get(hook);
    }

    /**
     * Runs the before-loop hook. If its work can be rolled back, the work stays in the open transaction, to be
     * committed with the run's checkpoint record or with the first rows.
     *
     * @return whether the hook's work is still uncommitted
     */
    public boolean runBeforeLoop() throws SQLException {
        HookScript script = script(Hook.BEFORE_LOOP);
        if (script == null || script.hints().evidenceOfSurvivingRollback() != null) {
            runAndCommit(Hook.BEFORE_LOOP);
            return false;
        }
        context.connection().transaction().beginWithPrologue(() -> run(Hook.BEFORE_LOOP));
        return true;
    }

    /**
     * Returns whether a hook prevents a journal in the database from committing atomically with the rows, because the
     * hook commits the rows itself or changes the session's role.
     */
    public boolean preventsDatabaseJournal() throws SQLException {
        for (Hook hook : List.of(Hook.BEFORE_LOOP, Hook.BEFORE_COMMIT, Hook.AFTER_COMMIT, Hook.AFTER_LOOP)) {
            HookScript script = script(hook);
            if (script != null
                    && (script.hints().has(RoutineHint.PREVENTS_JOURNAL_WRITE)
                            || (hook == Hook.BEFORE_COMMIT && script.hints().evidenceOfSurvivingRollback() != null))) {
                return true;
            }
        }
        return false;
    }

    /**
     * Returns whether the before-loop hook leaves something that survives a rollback and would make the hook fail the
     * second time.
     */
    public boolean isBeforeLoopUnrepeatable() throws SQLException {
        HookScript script = script(Hook.BEFORE_LOOP);
        return script != null && script.hints().has(RoutineHint.USES_NON_TRANSACTIONAL_TEMP_TABLE);
    }

    /** Returns the hooks whose work is committed, or may be partly committed. */
    public Set<Hook> committedHooks() {
        return committedHooks;
    }

    /** Runs the hook, if the job has it, in the open transaction. */
    void run(@Nullable Hook hook) throws SQLException {
        HookScript script = script(hook);
        if (script != null) {
            watchdog.arm(null);
            try {
                script.run(text -> listener.notice(0, text));
            } finally {
                watchdog.disarm();
            }
        }
    }

    /** Returns whether the hook can run only outside a transaction. */
    boolean needsAutoCommit(Hook hook) throws SQLException {
        HookScript script = script(hook);
        return script != null
                && (script.hints().has(RoutineHint.NEEDS_AUTO_COMMIT)
                        || (script.hints().evidenceOfSurvivingRollback() != null
                                && context.connection().dialect().transactions().innerCommitNeedsAutoCommit()));
    }

    /** Runs the hook, if the job has it, and commits it together with the further work. */
    public void runAndCommitWith(Hook hook, TrackedConnection.SqlRunnable further) throws SQLException {
        context.connection().transaction().runInOwnTransaction(needsAutoCommit(hook), () -> {
            run(hook);
            further.run();
        });
    }

    public void runAndCommit(Hook hook) throws SQLException {
        if (sqlByHook.containsKey(hook)) {
            if (requireNonNull(script(hook)).hints().evidenceOfSurvivingRollback() != null) {
                committedHooks.add(hook);
            }
            context.connection().transaction().runInOwnTransaction(needsAutoCommit(hook), () -> run(hook));
            committedHooks.add(hook);
            if (context.connection().pollDroppedTempTables() && (hook == Hook.AFTER_OPEN || hook == Hook.BEFORE_LOOP)) {
                context.notes()
                        .accept("Behind a pooler, the temporary tables of hook " + hook.word()
                                + " were dropped at its commit.");
            }
        }
    }
}
