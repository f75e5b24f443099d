package io.github.callpipe.internal.engine;

import io.github.callpipe.internal.policy.RunMode;
import io.github.callpipe.internal.policy.RunRules;
import io.github.callpipe.internal.step.RowProgram;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * What a run loop carries out.
 *
 * @param mode the way in which it begins
 * @param reconnect how long to try to replace a lost connection; null for not at all
 */
public record RunPlan(
        RunRules rules,
        RowProgram program,
        RunMode mode,
        RejectLimit rejectLimit,
        Throttle throttle,
        @Nullable Duration reconnect,
        KnownOutcomes known) {}
