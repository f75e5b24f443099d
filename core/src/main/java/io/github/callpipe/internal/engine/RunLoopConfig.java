package io.github.callpipe.internal.engine;

import io.github.callpipe.internal.engine.policy.RunMode;
import io.github.callpipe.internal.engine.policy.TransactionRules;
import io.github.callpipe.internal.plan.step.RowProgram;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Everything that a run loop needs to know about the work it carries out.
 *
 * @param mode the mode in which the loop starts
 * @param reconnectTimeout how long to try to replace a lost connection, or null to never reconnect
 */
public record RunLoopConfig(
        TransactionRules rules,
        RowProgram program,
        RunMode mode,
        RejectLimit rejectLimit,
        Throttle throttle,
        @Nullable Duration reconnectTimeout,
        KnownOutcomes knownOutcomes) {}
