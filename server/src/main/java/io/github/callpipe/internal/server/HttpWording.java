package io.github.callpipe.internal.server;

import io.github.callpipe.Remedy;
import io.github.callpipe.Wording;
import io.github.callpipe.internal.jobfile.settings.JobKey;
import io.javalin.http.Context;
import java.util.List;

/**
 * Names settings as a request supplies them, and omits the remedies that a request cannot follow.
 *
 * @param keys the settings that the route accepts
 */
record HttpWording(List<JobKey> keys) implements Wording {
    static HttpWording of(Context context) {
        return new HttpWording(
                context.path().startsWith("/jobs/") ? CallRoutes.JOB_QUERY_KEYS : CallRoutes.ROUTINE_QUERY_KEYS);
    }

    @Override
    public String name(String setting) {
        return setting.equals("idempotency-key") ? "Idempotency-Key" : setting;
    }

    @Override
    public String advice(Remedy remedy) {
        boolean taken = keys.stream().anyMatch(key -> key.keyName().equals(remedy.setting()));
        String setting = "the query parameter " + remedy.setting();
        String how = switch (remedy.action()) {
            case SET ->
                taken
                        ? "pass " + setting
                                + (remedy.values().isEmpty() ? "" : " as " + String.join(", ", remedy.values()))
                        : "";
            case REMOVE -> taken ? "leave out " + setting : "";
            case LIST_ROUTINES -> "ask GET /routines";
            case RUN_AGAIN, CHECK_DATABASE -> "";
        };
        return how.isEmpty() ? "" : "To " + remedy.purpose() + ", " + how + ".";
    }
}
