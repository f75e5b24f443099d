package io.github.callpipe.internal.job;

import java.util.Map;

/** A step as the user gave it. */
public sealed interface StepSpec permits CallSpec, SelectSpec, ScriptSpec, ExecuteSpec, FieldsSpec {
    /** The step by its job keys, without those left at their default. Stored checkpoints hold a digest of this. */
    Map<String, Object> keys();
}
