package io.github.callpipe.internal.workbench;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.message.Words;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How an attempt of a run ended, and how the run can continue.
 *
 * @param otherRunId the id of another run that the message refers to, or null
 */
record AttemptOutcome(
        AttemptEndState state,
        String message,
        List<ResumeOption> offers,
        @Nullable String otherRunId) {
    enum AttemptEndState {
        /** No further row will run until the user has answered. */
        ASKING,
        REFUSED,
        STOPPED,
        FAILED,
        DONE
    }

    AttemptOutcome(AttemptEndState attemptEndState, String message, ResumeOption... offers) {
        this(attemptEndState, message, List.of(offers), null);
    }

    boolean hasOffer(ResumeOption.ResumeKind resumeKind) {
        return offers.stream().anyMatch(resumeOption -> resumeOption.kind() == resumeKind);
    }

    Map<String, @Nullable Object> asJson() {
        Map<String, @Nullable Object> json = new HashMap<>();
        json.put("state", Words.lower(state.name()));
        json.put("message", message);
        json.put(
                "offers",
                offers.stream()
                        .map(resumeOption ->
                                Map.of("kind", resumeOption.kind().jsonName(), "label", resumeOption.label()))
                        .toList());
        json.put("other_run", otherRunId);
        return json;
    }

    static AttemptOutcome of(JsonObjectView json) {
        return new AttemptOutcome(
                AttemptEndState.valueOf(String.valueOf(json.text("state")).toUpperCase(Locale.ROOT)),
                String.valueOf(json.text("message")),
                json.objects("offers").stream()
                        .map(offer -> new ResumeOption(
                                requireNonNull(ResumeOption.ResumeKind.of(offer.text("kind"))),
                                String.valueOf(offer.text("label"))))
                        .toList(),
                json.text("other_run"));
    }
}
