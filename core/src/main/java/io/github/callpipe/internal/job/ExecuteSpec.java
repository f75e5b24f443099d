package io.github.callpipe.internal.job;

import java.util.Map;

/**
 * An {@code execute} step as the user specified it.
 *
 * @param call the call, written out without its keyword, such as {@code staging.load('orders')}
 */
public record ExecuteSpec(String call) implements StepSpec {
    @Override
    public Map<String, Object> toJobKeys() {
        return Map.of("execute", call);
    }
}
