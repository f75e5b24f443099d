package io.github.callpipe.internal.job;

import java.util.Map;

/** @param call written out, without its keyword: {@code staging.load('orders')} */
public record ExecuteSpec(String call) implements StepSpec {
    @Override
    public Map<String, Object> keys() {
        return Map.of("execute", call);
    }
}
