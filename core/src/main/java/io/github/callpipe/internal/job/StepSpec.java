package io.github.callpipe.internal.job;

import java.util.Map;

/** A step as the user specified it. */
public sealed interface StepSpec permits CallSpec, SelectSpec, ScriptSpec, ExecuteSpec, FieldsSpec {
    /**
     * Returns the step's settings as job keys, omitting settings that have their default. Stored checkpoints hold a
     * checksum of the result.
     */
    Map<String, Object> toJobKeys();
}
