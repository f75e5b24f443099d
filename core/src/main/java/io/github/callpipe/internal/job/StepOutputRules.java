package io.github.callpipe.internal.job;

import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Setting;
import org.jspecify.annotations.Nullable;

/**
 * What is done with each output row of a step, in the order of these components.
 *
 * @param say a message for the listener, in which {@code {field}} stands for a value
 * @param failIf the condition under which the output row fails its input row
 * @param failMessage the message for that failure, with the same placeholders
 * @param keepIf the condition under which the output row is kept
 */
public record StepOutputRules(
        @Nullable String say,
        @Nullable String failIf,
        @Nullable String failMessage,
        @Nullable String keepIf) {
    public static final StepOutputRules NONE = new StepOutputRules(null, null, null, null);

    public StepOutputRules validated() {
        JobErrors.require(failMessage == null || failIf != null, Setting.FAIL_MESSAGE, " needs ", Setting.FAIL_IF, ".");
        return this;
    }
}
