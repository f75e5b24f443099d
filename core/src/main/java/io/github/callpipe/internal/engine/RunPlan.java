package io.github.callpipe.internal.engine;

import io.github.callpipe.internal.policy.RunMode;
import io.github.callpipe.internal.policy.RunRules;
import io.github.callpipe.internal.step.RowProgram;

/**
 * What a run loop carries out.
 *
 * @param mode the way in which it begins
 */
public record RunPlan(RunRules rules, RowProgram program, RunMode mode, RejectLimit rejectLimit) {}
